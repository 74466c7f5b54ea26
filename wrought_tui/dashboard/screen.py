"""The main screen shows the overview or one loop's panes, and keeps them on one selection."""

from functools import partial
from inspect import isawaitable

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Static

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input import hints, navigation
from wrought_tui.dashboard.input.actions import ACTIONS, CONTROLS, get_actions
from wrought_tui.dashboard.input.availability import describe_restriction
from wrought_tui.dashboard.input.context import Action, ActionContext, DashboardOptions
from wrought_tui.dashboard.keymap import Hints, bind_keys, format_command, name_key
from wrought_tui.dashboard.model.feed.board import Board, LoopEntry
from wrought_tui.dashboard.model.feed.feed import Feed
from wrought_tui.dashboard.model.listing import calls_for_overview
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.panes import Panes
from wrought_tui.dashboard.styles import line
from wrought_tui.dashboard.widgets.footer import Footer
from wrought_tui.dashboard.widgets.header import Header
from wrought_tui.dashboard.widgets.totals import OverviewHeader

_TOTALS_AND_FOOTER = 2
_VERDICTS = ("land", "accept", "discard", "extend", "send_comments")


class MainScreen(Screen[None]):
    # With priority, each key takes effect before the next is delivered, however fast they come.
    BINDINGS = bind_keys({name: format_command(name) for name in ACTIONS}, priority=True)
    AUTO_FOCUS = ""

    def __init__(self, feed: Feed, options: DashboardOptions) -> None:
        super().__init__()
        self.feed, self.options = feed, options
        self.board = Board()
        self._controls_cache: tuple[LoopEntry | None, Hints] = None, {}
        self._has_acted = False
        self.header, self.totals, self.footer = Header(options.clock), OverviewHeader(), Footer()
        self._banner = Static(line(options.banner), id="banner")
        self.panes = panes = Panes(options.clock, self._show_selection)
        self.loops, self.iterations, self.detail = panes.loops, panes.iterations, panes.detail

    def compose(self) -> ComposeResult:
        if self.options.banner:
            yield self._banner
        yield from (self.header, self.totals, self.panes, self.footer)

    def on_mount(self) -> None:
        self.show(self.feed.board)
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        (self.loops if self.panes.in_overview else self.header).tick()

    @property
    def selection(self) -> Selection:
        return self.iterations.selection

    def show(self, board: Board) -> None:
        if board is self.board:
            if not self.panes.in_overview:
                self.detail.poll()
            return
        # The most urgent loop is not known until every project has been read.
        is_opening = not (self.board.complete or self._has_acted)
        was_empty = all(entry.is_placeholder and not entry.problem for entry in self.board.entries)
        self.loops.show(board, from_top=is_opening)
        self.board = board
        if is_opening:
            self.panes.switch(overview=calls_for_overview(board.entries))
        elif was_empty and (self.loops.several or any(entry.task for entry in board.entries)):
            self.panes.switch(overview=True)
        else:
            self._show_selection()
        if board.complete and len(self.app.screen_stack) > 1:
            self._update_dialogs()

    def _update_dialogs(self) -> None:
        from wrought_tui.dashboard.input.dialogs.base import Dialog

        for dialog in self.app.screen_stack:
            if isinstance(dialog, Dialog) and dialog.view:
                dialog.update_loop(self.board.find_again(dialog.view))

    def _show_selection(self) -> None:
        entry = self.loops.selected
        steps = self._list_next_steps(entry) if self.board.complete else {}
        self.totals.display = self.panes.in_overview
        if self.panes.in_overview:
            height = self.app.size.height - self._banner.size.height - _TOTALS_AND_FOOTER
            self.panes.show_overview(self.board, height, steps)
            self.totals.entries = self.board.entries
        else:
            self.panes.show_loop(self.board)
            self.header.show(self.board, entry, steps)
        self.header.display = not (self.panes.in_overview or self.panes.in_review)
        self._update_footer_and_feed()

    def _update_footer_and_feed(self) -> None:
        self.feed.follow(None if self.panes.in_overview else self.detail.file)
        # The controls are loaded after the first frame.
        ready, entry = self.board.complete, self.selection.entry
        restriction = describe_restriction(self.options) if ready else ""
        controls = self._list_controls(entry) if ready and entry else {}
        if self.panes.in_overview:
            can_land = ready and bool(self.board.ready_tasks) and not restriction
            shown = hints.choose_overview_keys(controls, can_land=can_land)
        elif self.panes.in_review and entry:
            shown = hints.choose_review_keys(self.options, entry)
        else:
            pane = self.panes.focus_name
            shown = hints.choose_loop_keys(entry, controls, pane, several=self.loops.several)
        self.footer.hints, self.footer.remark = tuple(shown.items()), restriction

    def _list_controls(self, entry: LoopEntry) -> Hints:
        if entry is not self._controls_cache[0]:
            self._controls_cache = entry, hints.list_controls(self.options, entry)
        return self._controls_cache[1]

    def _list_next_steps(self, entry: LoopEntry | None) -> Hints:
        can_act = not describe_restriction(self.options)
        return hints.name_next_steps(entry) if entry and can_act else {}

    def on_resize(self) -> None:
        self._show_selection()

    def on_rows_moved(self) -> None:
        self._show_selection()

    async def on_rows_opened(self) -> None:
        await self.run_action(format_command("open"))

    def on_descendant_focus(self) -> None:
        self._update_footer_and_feed()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Leave all keys to the prompt while a search is being typed, and some to a review."""
        if action == "run" and parameters[0] not in get_actions(in_review=self.panes.in_review):
            return False
        return self.panes.focus_name != "search"

    async def action_run(self, name: str) -> None:
        """Run an action of the table, or say why it is unavailable."""
        if name == "extend" and self.panes.in_review and self.detail.diff.stream.comments:
            name = "send_comments"  # Or the pass would go back without them.
        action, self._has_acted = get_actions(in_review=self.panes.in_review)[name], True
        if self.selection.entry is not self.loops.selected:
            self._show_selection()  # The key came before the move's own message.
        if self.panes.in_review and name not in ("quit", "back"):
            await self.detail.diff.wait_until_loaded()
        if reason := action.why_unavailable(self.options, self.selection.entry):
            show_toast(self.app, self._add_next_steps(action, reason), "warning")
            return
        context = ActionContext(self.app, self.options, self.feed, self.panes, self.selection)
        outcome = action.handler(context)
        if isawaitable(outcome):
            outcome = await outcome
        if isinstance(outcome, Screen):
            await self.app.push_screen(outcome, partial(self._follow_dialog, context, name))

    def _follow_dialog(self, context: ActionContext, name: str, is_done: object) -> None:
        if is_done and self.panes.in_review:
            self.detail.diff.reread_comments()
            if name in _VERDICTS and not navigation.review_next(context):
                navigation.leave_review(context)

    def action_show_check(self, folder: str) -> None:
        self.panes.show_check(folder)

    def _add_next_steps(self, action: Action, refusal: str) -> str:
        """The rules' own advice names commands, but here there are keys."""
        steps = self._list_next_steps(self.selection.entry) if action in CONTROLS else {}
        keys = ", ".join(f"{name_key(name)} {label}" for name, label in steps.items())
        return f"{refusal.partition('. ')[0].rstrip('.')}. Next: {keys}." if keys else refusal
