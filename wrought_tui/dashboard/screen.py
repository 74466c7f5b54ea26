"""The main screen shows the overview or one loop's panes, and keeps them on one selection."""

from importlib import import_module
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.screen import Screen
from textual.widgets import Static

from wrought_tui.dashboard.actions import ACTIONS, CONTROLS, Action, name_key
from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.availability import describe_restriction
from wrought_tui.dashboard.context import ActionContext, DashboardOptions
from wrought_tui.dashboard.feed.board import Board, LoopEntry
from wrought_tui.dashboard.feed.feed import Feed
from wrought_tui.dashboard.hints import (
    choose_loop_keys,
    choose_overview_keys,
    list_controls,
    list_next_steps,
)
from wrought_tui.dashboard.listing import calls_for_overview
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.panes import Panes
from wrought_tui.dashboard.styles import line
from wrought_tui.dashboard.tabs.grid import Grid
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.dashboard.widgets.footer import Footer
from wrought_tui.dashboard.widgets.header import Header
from wrought_tui.dashboard.widgets.totals import Totals

_TOTALS_AND_FOOTER = 2
_NO_ROW = "No row is selected."


class MainScreen(Screen[None]):
    # With priority, each key takes effect before the next is delivered, however fast they come.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(a.keys, a.command, a.label, priority=True, id=a.name) for a in ACTIONS.values()
    ]
    AUTO_FOCUS = ""

    def __init__(self, feed: Feed, options: DashboardOptions) -> None:
        super().__init__()
        self.feed, self.options = feed, options
        self.board = Board()
        self._controls_cache: tuple[LoopEntry | None, list[Action]] = None, []
        self.in_overview = self._has_acted = False
        self.header, self.totals, self.footer = Header(options), Totals(), Footer()
        self._banner = Static(line(options.banner), id="banner")
        self._panes = panes = Panes(options)
        self.loops, self.iterations, self.detail = panes.loops, panes.iterations, panes.detail

    def compose(self) -> ComposeResult:
        if self.options.banner:
            yield self._banner
        yield self.header
        yield self.totals
        yield self._panes
        yield self.footer

    def on_mount(self) -> None:
        self.show(self.feed.board)
        self.set_interval(1, self._tick)

    def _tick(self) -> None:
        (self.loops if self.in_overview else self.header).tick()

    @property
    def selection(self) -> Selection:
        return self.iterations.selection

    @property
    def pane(self) -> str:
        """Return the name of the pane that has the focus."""
        return (self.focused and self.focused.id) or ""

    def show(self, board: Board) -> None:
        if board is self.board:
            if not self.in_overview:
                self.detail.poll()
            return
        # The most urgent loop is not known until every project has been read.
        is_opening = not (self.board.complete or self._has_acted)
        was_empty = all(entry.is_placeholder and not entry.problem for entry in self.board.entries)
        self.loops.show(board, from_top=is_opening)
        self.board = board
        if is_opening:
            self._switch(overview=calls_for_overview(board.entries))
        elif was_empty and (self.loops.several or any(entry.task for entry in board.entries)):
            self._switch(overview=True)
        else:
            self._show_selection()
        if board.complete and len(self.app.screen_stack) > 1:
            self._update_dialogs()

    def _switch(self, *, overview: bool) -> None:
        """Show the overview, or the selected loop."""
        self.in_overview = overview
        self._panes.is_zoomed &= not overview
        self._show_selection()
        loop_pane = self.iterations if self.selection.view else self.detail.current
        self.set_focus(self.loops if overview else loop_pane)

    def _update_dialogs(self) -> None:
        from wrought_tui.dashboard.dialogs.base import Dialog

        for dialog in self.app.screen_stack:
            if isinstance(dialog, Dialog) and dialog.view:
                dialog.update_loop(self.board.find_again(dialog.view))

    def _show_selection(self) -> None:
        can_act = self.board.complete and not describe_restriction(self.options)
        self.totals.display, self.header.display = self.in_overview, not self.in_overview
        if self.in_overview:
            height = self.app.size.height - self._banner.size.height - _TOTALS_AND_FOOTER
            self._panes.show_overview(self.board, height, can_act=can_act)
            self.totals.show(self.board.entries)
        else:
            self._panes.show_loop(self.board)
            self.header.show(self.board, self.loops.selected, can_act=can_act)
        self._update_footer_and_feed()

    def _update_footer_and_feed(self) -> None:
        self.feed.follow(None if self.in_overview else self.detail.file)
        # The controls are loaded after the first frame.
        ready, entry = self.board.complete, self.selection.entry
        restriction = describe_restriction(self.options) if ready else ""
        controls = self._list_controls(entry) if ready and entry else []
        if self.in_overview:
            can_land = ready and bool(self.board.ready_tasks) and not restriction
            shown = choose_overview_keys(controls, can_land=can_land)
        else:
            shown = choose_loop_keys(entry, controls, self.pane, several=self.loops.several)
        self.footer.show(shown, restriction)

    def _list_controls(self, entry: LoopEntry) -> list[Action]:
        if entry is not self._controls_cache[0]:
            self._controls_cache = entry, list_controls(self.options, entry)
        return self._controls_cache[1]

    def on_resize(self) -> None:
        self._show_selection()

    def on_rows_moved(self) -> None:
        self._show_selection()

    async def on_rows_opened(self) -> None:
        await self.action_open()

    def on_descendant_focus(self) -> None:
        self._update_footer_and_feed()

    def on_grid_column_chosen(self, message: Grid.ColumnChosen) -> None:
        self.iterations.move_to(message.index)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Leave all keys to the prompt while a search is being typed."""
        return self.pane != "search"

    async def action_run(self, name: str) -> None:
        """Run an action of the table, or say why it is unavailable."""
        action, self._has_acted = ACTIONS[name], True
        module, _, function = action.handler.partition(".")
        if self.selection.entry is not self.loops.selected:
            self._show_selection()  # The key came before the move's own message.
        if reason := action.why_unavailable(self.options, self.selection.entry):
            show_toast(self.app, self._add_next_steps(action, reason), "warning")
        elif function and module != "app":
            # Imported on use, so that the first frame doesn't wait for the dialogs.
            handler = getattr(import_module(f"wrought_tui.dashboard.handlers.{module}"), function)
            tab = self.loops if self.in_overview else self.detail.current
            context = ActionContext(
                self.app,
                self.options,
                self.board,
                self.selection,
                self.pane,
                tab,
                self.feed.check_now,
            )
            if (dialog := handler(context)) is not None:
                await self.app.push_screen(dialog)
        else:
            await self.run_action(action.handler)

    def _add_next_steps(self, action: Action, refusal: str) -> str:
        """The rules' own advice names commands, but here there are keys."""
        entry = self.selection.entry
        is_withheld = action not in CONTROLS or describe_restriction(self.options)
        steps = list_next_steps(entry) if entry and not is_withheld else []
        keys = ", ".join(f"{step.key_name} {step.label}" for step in steps)
        return f"{refusal.partition('. ')[0].rstrip('.')}. Next: {keys}." if keys else refusal

    async def action_move(self, how: str) -> None:
        if self.focused:
            await self.focused.run_action(how)

    def action_select_run(self, by: int) -> None:
        self._leave_overview()
        self.iterations.move_to(self.iterations.cursor + by)

    def action_select_loop(self, by: int) -> None:
        self.loops.step(by)

    def action_toggle_finished(self) -> None:
        self.loops.toggle_finished()

    def _leave_overview(self) -> None:
        if self.in_overview and self.loops.selected:
            self._switch(overview=False)

    def action_show_tab(self, name: str) -> None:
        self._leave_overview()
        if why := _NO_ROW if self.in_overview else self.detail.explain_hidden(name):
            show_toast(self.app, why)
            return
        self.detail.switch(name)
        self.set_focus(self.detail.current)
        self._show_selection()

    async def action_in_tab(self, name: str, action: str) -> None:
        self.action_show_tab(name)
        if self.detail.tab == name:
            await self.detail.current.run_action(action)

    def action_show_check(self, folder: str) -> None:
        self._leave_overview()
        self.detail.switch("Log")
        self.detail.chosen_check = folder
        self.action_show_tab("Log")

    def action_zoom(self) -> None:
        self._leave_overview()
        if self.in_overview:
            return
        self._panes.is_zoomed = not self._panes.is_zoomed
        self.set_focus(self.detail.current)
        self._show_selection()

    async def action_open(self) -> None:
        if self.in_overview:
            self._leave_overview()
        elif self.focused is self.loops:
            self.set_focus(self.iterations)
        elif self.focused is self.iterations:
            self.detail.release_check()
            self.action_show_tab("Log")
        elif self.focused is self.detail.proof:
            await self.action_run("choose_check")
        elif self.focused is self.detail.grid and (test := self.detail.grid.selected):
            self.iterations.move_to(test.failure_near(self.iterations.cursor))
            self.action_show_tab("Log")
            self.detail.output.show_failure(test.name)

    def action_back(self) -> None:
        if self.in_overview or (self.loops.listing.filter and self.focused is self.loops):
            self.loops.search("")
        elif self.detail.searched:
            self.detail.search("")
        elif self.detail.chosen_check:
            self.action_show_tab("Proof")
        elif self._panes.is_zoomed:
            self.action_zoom()
        elif self.loops.several:
            self._switch(overview=True)
        elif self.focused is not self.loops:
            outer = self.loops if self.focused is self.iterations else self.iterations
            if outer.is_on_screen:
                self.set_focus(outer)

    async def action_search(self) -> None:
        from wrought_tui.dashboard.widgets.prompt import Prompt

        if self.focused is self.loops:
            prompt = Prompt("filter the loops", self.loops.search, self.loops)
        else:
            searchable = isinstance(self.detail.current, Grid | LogView)
            self.action_show_tab(self.detail.tab if searchable else "Log")
            if self.selection.view is None:
                return
            purpose = "filter the tests" if self.detail.tab == "Tests" else "search"
            prompt = Prompt(purpose, self.detail.search, self.detail.current)
        await self.mount(prompt)
        self.set_focus(prompt.input)

    def action_go_to_match(self, direction: int) -> None:
        tab = self.detail.current
        if self.in_overview or not (isinstance(tab, LogView) and tab.filter):
            show_toast(self.app, f"Search the log or the diff first, with {name_key('search')}.")
        else:
            tab.go_to_match(direction)

    def action_next_failure(self) -> None:
        self.action_show_tab("Log")
        self.detail.output.go_to_failure()

    def action_follow(self) -> None:
        if self.focused is self.detail.agent:
            self.detail.agent.action_scroll_end()
            return
        self.iterations.move_to(self.iterations.count - 1)
        self.detail.release_check()
        self.detail.output.follow()
        self.action_show_tab("Log")
        self.detail.output.follow()

    def action_toggle_diff_range(self) -> None:
        self._leave_overview()
        self.detail.diff.since_start = self.detail.tab != "Diff" or not self.detail.diff.since_start
        self.action_show_tab("Diff")
