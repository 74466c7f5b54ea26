"""The pane that holds the tabs. Only the one on show is kept up to date."""

from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard.keys import TABS
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.looks import KEY, MUTED, clickable, dotted, line
from wrought_tui.dashboard.tabs.diff import DiffView
from wrought_tui.dashboard.tabs.grid import Grid
from wrought_tui.dashboard.tabs.redline import redline
from wrought_tui.dashboard.tabs.summary import summary
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.dashboard.widgets.page import Page
from wrought_tui.store import capsules

_KINDS = {"baseline": "baseline", "generalize": "gate after Generalize"}


class Detail(Container):
    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self.summary, self.redline = Page(id="Summary"), Page(id="Redline")
        self.output, self.diff, self.grid = LogView(id="Log"), DiffView(), Grid()
        tabs = (self.summary, self.output, self.diff, self.grid, self.redline)
        self._tabs: dict[str, Widget] = dict(zip(TABS, tabs, strict=True))
        self.tab = TABS[0]
        self.with_about = True
        self._selection = Selection()

    def compose(self) -> ComposeResult:
        for name, tab in self._tabs.items():
            tab.display = name == self.tab
            yield tab

    @property
    def current(self) -> Widget:
        return self._tabs[self.tab]

    @property
    def file(self) -> Path | None:
        """The one on show, if any."""
        if self.current is self.output:
            return self._selection.file(capsules.LOG)
        return self.diff.file if self.current is self.diff else None

    @property
    def is_being_read(self) -> bool:
        """The operator has scrolled, searched or picked a cell, and would lose the place."""
        if self.current is self.output:
            return self.output.is_detached
        return self.grid.has_focus or bool(self.searched) or self.current.scroll_offset.y > 0

    @property
    def searched(self) -> str:
        tab = self.current
        return tab.filter if isinstance(tab, Grid | LogView) else ""

    def switch(self, name: str) -> None:
        previous, self.tab = self.current, name
        self.current.display = True
        if previous.has_focus:
            self.screen.set_focus(self.current)
        previous.display = previous is self.current
        self.show(self._selection)

    def search(self, text: str) -> None:
        if isinstance(self.current, Grid | LogView):
            self.current.search(text)
        self._entitle()

    def show(self, selection: Selection) -> None:
        if _place(selection) != _place(self._selection):
            for page in (self.summary, self.redline):
                page.scroll_home(animate=False)
        self._selection, tab = selection, self.current
        if tab is self.summary:
            self.summary.show(summary(selection, with_about=self.with_about))
        elif tab is self.output:
            self.output.show(self.file, _why_no_log(selection))
        elif tab is self.diff:
            self.diff.select(selection)
        elif tab is self.grid:
            self.grid.show(selection)
        else:
            self.redline.show(redline(selection.view))
        self._entitle()

    def on_log_view_mode_changed(self) -> None:
        self._entitle()

    def _entitle(self) -> None:
        view, slot = self._selection.view, self._selection.slot
        labels = []
        for number, name in enumerate(TABS, 1):
            word = "Citations" if name == "Tests" and view and view.loop.kind.cites else name
            label = Content.assemble((f" {number} ", KEY), (f"{word} ", MUTED))
            if name == self.tab:
                label = Content.styled(label.plain, "bold reverse")
            labels.append(clickable(label, f"tab('{name}')"))
        title = Content("").join(labels)
        where = _KINDS.get(slot.kind, f"{slot.kind} {slot.label.lstrip('r')}") if slot else ""
        tab, mode = self.current, ""
        if isinstance(tab, LogView):
            mode = tab.mode
            if tab is self.diff and self.diff.since_start and slot:
                where = f"start to {where}"
        elif tab is self.grid:
            mode = self.grid.filter and f"/{self.grid.filter}"
        elif tab is self.redline:
            where = ""
        self.border_title = title if view else None
        self.border_subtitle = dotted(line(where), line(mode)) or None


def _place(selection: Selection) -> object:
    return selection.entry and selection.entry.key, selection.slot and selection.slot.folder


def _why_no_log(selection: Selection) -> str:
    slot = selection.slot
    if slot is None:
        return "No run yet. Its output will appear here as it is written."
    if slot.row is None:
        return "Waiting for output…"
    if slot.row.result == "cancelled":
        return "Cancelled before this run began. Press [ for the run before."
    return "This run's log is gone from its capsule. Press 1 for what is still known."
