"""The Detail pane holds the tabs, and updates only the visible one."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.containers import Container
from textual.content import Content
from textual.widget import Widget
from textual.worker import WorkType

from wrought_tui.dashboard.keymap import TABS, format_command, name_key
from wrought_tui.dashboard.log.pager import Pager
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.model import changes, proofs
from wrought_tui.dashboard.model.timeline import Selection, TimelineItem
from wrought_tui.dashboard.review.pane import Review
from wrought_tui.dashboard.review.view import DiffView
from wrought_tui.dashboard.styles import KEY, MUTED, join_with_dots, line, link
from wrought_tui.dashboard.tabs.agent import AgentView
from wrought_tui.dashboard.tabs.grid import Grid
from wrought_tui.dashboard.tabs.proof import build_proof
from wrought_tui.dashboard.tabs.redline import build_redline
from wrought_tui.dashboard.tabs.summary import build_summary
from wrought_tui.dashboard.widgets.page import Page
from wrought_tui.git.checkpoints import FileChange
from wrought_tui.loop.phases import Redline
from wrought_tui.loop.proof import Proof
from wrought_tui.store import capsules
from wrought_tui.store.second_tests import SECOND_TESTS
from wrought_tui.text import pluralize
from wrought_tui.views.activity import find_source
from wrought_tui.views.second_tests import find_folder

_KINDS = {"baseline": "baseline", "reproduced": "reproduction"}
_KINDS |= {"generalize": "check after Generalize"}
_NO_PROOF = "This loop's passes are not checked: its proof is turned off, or it has no git."
_NO_TRANSCRIPT = "No transcript is known for this loop. A client names it at the agent's stop."


class Detail(Container):
    def __init__(self, select_run: Callable[[int], None]) -> None:
        self.summary, self.redline = Page(id="Summary"), Page(id="Redline")
        self.output, self.agent, review = LogView(id="Log"), AgentView(), Review()
        self.diff, self.grid, self.proof = review.diff, Grid(select_run), Page(id="Proof")
        tabs = self.summary, self.output, review, self.grid, self.redline, self.proof, self.agent
        super().__init__(*tabs)
        self.auto_links = self.proof.auto_links = False
        for tab in tabs[1:]:
            tab.display = False
        self._tabs: dict[str, Widget] = dict(zip(TABS, tabs, strict=True))
        self.tab = TABS[0]
        self.with_about = True
        self.chosen_check: str | None = None
        """The Log tab keeps to this check's folder. With None, it shows whatever is running."""
        self._shown_check = ""
        self._selection = Selection()
        self._compared: changes.TreePair | None = None
        self._changed: list[FileChange] | None = None
        self._last_shown: tuple[object, bool] = None, False

    @property
    def current(self) -> Widget:
        """Return the widget that takes the visible tab's keys."""
        return self.diff if self.tab == "Diff" else self._tabs[self.tab]

    @property
    def file(self) -> Path | None:
        """Return the file that the visible tab shows, if any."""
        if self.current is self.diff:
            return self.diff.capsule
        if self.current is self.agent:
            return self.agent.growing_path
        return self.current.path if isinstance(self.current, Pager) else None

    def poll(self) -> None:
        """Read what has been added to the visible tab's file."""
        if self.current is self.diff:
            self.diff.select(self._selection)
        elif self.current is self.agent:
            self.agent.poll_soon()
        elif self.current is self.output:
            self.output.poll()

    def explain_hidden(self, name: str) -> str:
        """Say why this tab can't apply to the selected loop, or return ""."""
        if (view := self._selection.view) is None:
            return "There is no loop to show here."
        loop = view.loop
        match name:
            case "Diff" if view.store.investigation or not loop.has_verifier:
                return "An investigation changes no files, so it has no diffs."
            case "Diff" if not loop.trees:
                return "This loop has no checkpoints, so it has no diffs. They need git."
            case "Redline" if not loop.has_redline:
                return f"The {loop.preset.name} preset has no Redline."
            case "Redline" if loop.redline is Redline.UNUSED:
                return (
                    "This loop has not reached its Redline. One pass by a stronger model is "
                    "offered when the budget is spent on a failure that was seen before."
                )
            case "Proof" if not loop.has_verifier:
                return "An investigation runs no tests, so it has no proof."
            case "Proof" if not (loop.can_prove or loop.doubts):
                return _NO_PROOF
            case "Agent" if find_source(view) is None:
                return _NO_TRANSCRIPT
        return ""

    def choose_tab(self, selection: Selection) -> None:
        """An unproven loop opens on its proof. A watched one only leaves an unread Summary."""
        view = selection.view
        key, unproven = selection.key, bool(view and view.loop.proof is Proof.UNPROVEN)
        (last_key, was_unproven), self._last_shown = self._last_shown, (key, unproven)
        idle = self.tab == "Summary" and not self.is_being_read
        if self.diff.in_review:
            self._display("Diff")
        elif unproven and (key != last_key or (idle and not was_unproven)):
            self._display("Proof")

    @property
    def is_being_read(self) -> bool:
        """Return True if the operator has scrolled, searched or picked a cell in this tab."""
        if self.current is self.output:
            return self.output.is_detached
        return self.grid.has_focus or bool(self.searched) or self.current.scroll_offset.y > 0

    @property
    def searched(self) -> str:
        tab = self.current
        return tab.filter if isinstance(tab, Grid | LogView | DiffView) else ""

    def switch(self, name: str) -> None:
        self._display(name)
        self.show(self._selection)

    def _display(self, name: str) -> None:
        if name == self.tab:
            return
        previous, had_focus, self.tab = self._tabs[self.tab], self.current.has_focus, name
        self.release_check()
        self._tabs[name].display = True
        if had_focus:
            self.screen.set_focus(self.current)
        previous.display = False

    def release_check(self) -> None:
        self.chosen_check, self._shown_check = None, ""

    def search(self, text: str) -> None:
        if isinstance(self.current, Grid | LogView | DiffView):
            self.current.search(text)
        self._update_title()

    def show(self, selection: Selection) -> None:
        if (selection.key, selection.folder) != (self._selection.key, self._selection.folder):
            for page in (self.summary, self.redline, self.proof):
                page.scroll_home(animate=False)
            self.release_check()
        self._choose_range(selection)
        self._selection = selection
        if self.explain_hidden(self.tab):
            self._display("Summary")
        tab = self.current
        if tab is self.summary:
            self._show_summary()
        elif tab is self.output:
            self._show_log(selection)
        elif tab is self.diff:
            self.diff.select(selection)
        elif tab is self.grid:
            self.grid.show(selection)
        elif tab is self.agent:
            self.agent.select(selection.view)
        elif tab is self.proof:
            self.proof.show(build_proof(selection))
        elif selection.view:
            self.redline.show(build_redline(selection.view))
        self._update_title()

    def _show_summary(self) -> None:
        pair = changes.name_whole_change(self._selection)
        if pair != self._compared:
            self._compared, self._changed = pair, None
            compare: WorkType[None] = partial(self._compare, pair)
            self.run_worker(compare, group="summary", exclusive=True)
        blocks = build_summary(self._selection, with_about=self.with_about, changed=self._changed)
        self.summary.show(blocks)

    async def _compare(self, pair: changes.TreePair | None) -> None:
        if pair and (changed := await asyncio.to_thread(changes.compare_trees, pair)) is not None:
            self._changed = changed
            self._show_summary()

    def _choose_range(self, selection: Selection) -> None:
        """An ended loop opens on its whole change, but a diff that is being read stays."""
        view, before = selection.view, self._selection.view
        if view is None:
            return
        is_other = before is None or selection.key != self._selection.key
        is_read = self.current is self.diff and self.is_being_read
        if is_other or (before and before.loop.active != view.loop.active and not is_read):
            self.diff.since_start = not view.loop.active

    def _show_log(self, selection: Selection) -> None:
        view, item = selection.view, selection.item
        loop = view.loop if view and item and item.row is None else None
        if self.chosen_check is not None:
            self._shown_check = self.chosen_check
        elif not self._is_reading_log_of(selection):
            self._shown_check = proofs.find_running_folder(loop) if loop else ""
        path = self._locate_log(selection)
        if view and loop and loop.activity and loop.activity.step == "baseline":
            path = view.capsules / "baseline" / capsules.LOG
        self.output.show(path, _explain_missing_log(selection, self._shown_check))

    def _locate_log(self, selection: Selection) -> Path | None:
        view = selection.view
        if view and self._shown_check == SECOND_TESTS and (folder := find_folder(view)):
            return folder / capsules.LOG
        return selection.file(str(Path(self._shown_check, capsules.LOG)))

    def _is_reading_log_of(self, selection: Selection) -> bool:
        """A log that is being read is not swapped for the next check's."""
        return self.output.is_detached and self.output.path == self._locate_log(selection)

    def on_pager_mode_changed(self) -> None:
        self._update_title()

    def on_stream_view_changed(self) -> None:
        self._update_title()

    def _update_title(self) -> None:
        view, item = self._selection.view, self._selection.item
        labels = []
        for name in TABS:
            if self.explain_hidden(name):
                continue
            action = f"show_{name.lower()}"
            word = view.loop.preset.grading.items if name == "Tests" and view else name
            label = Content.assemble((f" {name_key(action)} ", KEY), (f"{word} ", MUTED))
            if name == self.tab:
                label = Content.styled(label.plain, "bold reverse")
            labels.append(link(label, format_command(action)))
        title = Content("").join(labels)
        where = _KINDS.get(item.kind, f"{item.kind} {item.label.lstrip('r')}") if item else ""
        tab, mode = self.current, ""
        if isinstance(tab, LogView | DiffView):
            mode = tab.mode
            if tab is self.output and self._shown_check:
                where = f"{where} · check: {self._shown_check.replace('-', ' ')}"
            if tab is self.diff and item:
                where = self._describe_range(item, where)
        elif tab is self.grid:
            mode = self.grid.filter and f"/{self.grid.filter}"
        elif tab is self.redline:
            where = ""
        elif tab is self.agent:
            where, mode = "", self.agent.mode
        elif tab is self.proof and view and item and proofs.list_check_rows(view, item):
            mode = f"{name_key('choose_check')} shows a check's output"
        if self.diff.in_review and (entry := self._selection.entry):
            standing, count = entry.row.standing, len(self.diff.stream.comments)
            title = line(f"Review {entry.row.name} · {standing.glyph} {standing.word}")
            title += Content(f" · {pluralize(count, 'comment')} to send" if count else "")
        self.border_title = title if view else None
        self.border_subtitle = join_with_dots(line(where), line(mode)) or None

    def _describe_range(self, item: TimelineItem, where: str) -> str:
        view, diff = self._selection.view, self.diff
        if diff.lacks_checkpoints:
            where = f"only {where}: the checkpoints are gone"
        elif diff.since_review:
            where = "since the last review"
        elif diff.reading.tree:
            is_all = view and not view.loop.active and item == self._selection.items[-1]
            where = "whole change" if is_all else f"start to {where}"
        count = len(diff.stream.files)
        return f"{where} · file {diff.current_file + 1} of {count}" if count > 1 else where


def _explain_missing_log(selection: Selection, check: str) -> str:
    item = selection.item
    if item is None:
        return "No run yet. Its output will appear here as it is written."
    if item.row is None and check == SECOND_TESTS:
        return f"The second tests have not run yet. {name_key('show_agent')} shows their writer."
    if item.row is None:
        return "Waiting for output…"
    if item.row.result == "cancelled":
        key = name_key("previous_run")
        return f"Cancelled before this run began. Press {key} for the run before."
    key = name_key("show_summary")
    return f"This run's log is gone from its capsule. Press {key} for what is still known."
