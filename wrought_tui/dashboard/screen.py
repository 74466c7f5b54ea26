"""The main screen lays out the panes and keeps them on one selection."""

from importlib import import_module
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Static

from wrought_tui.dashboard.actions import ACTIONS, ANYWHERE, CONTROLS, PANES, Action
from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.availability import (
    choose_extend_label,
    choose_pause_label,
    describe_restriction,
)
from wrought_tui.dashboard.context import ActionContext, DashboardOptions
from wrought_tui.dashboard.feed.board import Board
from wrought_tui.dashboard.feed.feed import Feed
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.styles import line
from wrought_tui.dashboard.tabs.about import build_about
from wrought_tui.dashboard.tabs.detail import Detail
from wrought_tui.dashboard.tabs.grid import Grid
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.dashboard.widgets.footer import Footer
from wrought_tui.dashboard.widgets.header import Header
from wrought_tui.dashboard.widgets.iterations import Iterations
from wrought_tui.dashboard.widgets.loops import Loops
from wrought_tui.dashboard.widgets.page import Page
from wrought_tui.loop.state import DEFAULT_BUDGET
from wrought_tui.views.status import LoopView

WIDE = 120
_VERY_WIDE = 170
_TABLE_FRAME = 3


class MainScreen(Screen[None]):
    # With priority, each key takes effect before the next is delivered, however fast they come.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding(a.keys, a.command, a.label, priority=True, id=a.name) for a in ACTIONS.values()
    ]
    AUTO_FOCUS = "Iterations, #Summary"

    def __init__(self, feed: Feed, options: DashboardOptions) -> None:
        super().__init__()
        self.feed, self.options = feed, options
        self.board = Board()
        self._controls_cache: tuple[LoopView | None, list[Action]] = None, []
        self.header, self.footer = Header(options), Footer()
        self.loops, self.iterations, self.detail = Loops(), Iterations(), Detail()
        self._about = Page(id="about")
        self._about.can_focus = False
        self._about.border_title = "About"
        self._panes = Container(
            Vertical(self.loops, self._about, id="side"), self.iterations, self.detail, id="panes"
        )

    def compose(self) -> ComposeResult:
        if self.options.banner:
            yield Static(line(self.options.banner), id="banner")
        yield self.header
        yield self._panes
        yield self.footer

    def on_mount(self) -> None:
        self.show(self.feed.board)
        self.set_interval(1, self.header.tick)

    @property
    def selection(self) -> Selection:
        return self.iterations.selection

    @property
    def pane(self) -> str:
        """Return the name of the pane that has the focus."""
        return (self.focused and self.focused.id) or ""

    def show(self, board: Board) -> None:
        if board is self.board:
            self.detail.poll()
            return
        # The most urgent loop is not known until every project has been read.
        self.loops.show(board.entries, from_top=not self.board.complete)
        self.board = board
        self._show_selection()
        if board.complete and len(self.app.screen_stack) > 1:
            self._update_dialogs()

    def _update_dialogs(self) -> None:
        from wrought_tui.dashboard.dialogs.base import Dialog

        for dialog in self.app.screen_stack:
            if isinstance(dialog, Dialog) and dialog.view:
                entry = self.board.find((dialog.view.project, dialog.view.loop.loop_id))
                dialog.update_loop(entry.view if entry else None)

    def _show_selection(self) -> None:
        entry = self.loops.selected
        self.iterations.show(entry, hold=self.detail.is_being_read)
        self._arrange()
        self.detail.choose_tab(self.selection)
        self.detail.show(self.selection)
        self._about.show(build_about(entry) if entry and self.board.complete else [])
        can_act = self.board.complete and not describe_restriction(self.options)
        self.header.show(self.board, entry, can_act=can_act)
        self._update_footer_and_feed()

    def _update_footer_and_feed(self) -> None:
        self.feed.follow(self.detail.file)
        # The controls are loaded after the first frame.
        ready, view = self.board.complete, self.selection.view
        controls = self._list_controls(view) if ready and view else []
        others = (*PANES.get(self.pane, ()), *ANYWHERE) if view else ()
        self.footer.show(controls, others, describe_restriction(self.options) if ready else "")

    def _list_controls(self, view: LoopView) -> list[Action]:
        if view is not self._controls_cache[0]:
            labels = {
                "pause": choose_pause_label(view.loop),
                "extend": choose_extend_label(view.loop),
            }
            controls = [a for a in CONTROLS if not a.why_unavailable(self.options, view)]
            self._controls_cache = (
                view,
                [a._replace(label=labels.get(a.name, a.label)) for a in controls],
            )
        return self._controls_cache[1]

    def _arrange(self) -> None:
        (width, height), view = self.app.size, self.selection.view
        several = self.loops.several
        self.set_class(width >= WIDE, "-wide")
        self.set_class(width >= _VERY_WIDE, "-very-wide")
        self.set_class(several, "-several")
        self.set_class(view is None, "-loopless")
        # About needs the clients, which are loaded after the first frame.
        narrow = width < WIDE or self.has_class("-zoomed")
        self.detail.with_about = narrow and self.board.complete
        # Room for the whole budget, so that the panes don't move as runs arrive.
        budget = view.loop.max_iterations + 1 if view and view.loop.active else 1
        rows = max(self.iterations.count, budget)
        if several:
            # One height for all loops, so that the panes don't move as the selection does.
            rows = max(rows, DEFAULT_BUDGET + 1) if width >= WIDE else height
        table = min(rows + _TABLE_FRAME, max(5, height * 3 // 8))
        bare = self.has_class("-zoomed") or (view is None and not several)
        self.set_class(bare, "-bare")
        self._panes.styles.grid_rows = "1fr" if bare else f"{table} 1fr"
        if view is None and self.detail.tab != "Summary":
            self.detail.switch("Summary")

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
        action = ACTIONS[name]
        module, _, function = action.handler.partition(".")
        if reason := action.why_unavailable(self.options, self.selection.view):
            show_toast(self.app, reason, "warning")
        elif function and module != "app":
            # Imported on use, so that the first frame doesn't wait for the dialogs.
            handler = getattr(import_module(f"wrought_tui.dashboard.handlers.{module}"), function)
            tab, reload = self.detail.current, self.feed.check_now
            context = ActionContext(self.app, self.options, self.selection, self.pane, tab, reload)
            if (dialog := handler(context)) is not None:
                await self.app.push_screen(dialog)
        else:
            await self.run_action(action.handler)

    async def action_move(self, how: str) -> None:
        if self.focused:
            await self.focused.run_action(how)

    def action_select_run(self, by: int) -> None:
        self.iterations.move_to(self.iterations.cursor + by)

    def action_select_loop(self, by: int) -> None:
        self.loops.move_to(self.loops.cursor + by)

    def action_show_tab(self, name: str) -> None:
        if why := self.detail.explain_hidden(name):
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
        self.detail.switch("Log")
        self.detail.chosen_check = folder
        self.action_show_tab("Log")

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.set_focus(self.detail.current)
        self._show_selection()

    async def action_open(self) -> None:
        if self.focused is self.loops:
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
        if self.loops.filter and self.focused is self.loops:
            self.loops.search("")
        elif self.detail.searched:
            self.detail.search("")
        elif self.detail.chosen_check:
            self.action_show_tab("Proof")
        elif self.has_class("-zoomed"):
            self.action_zoom()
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
        if not (isinstance(tab, LogView) and tab.filter):
            show_toast(self.app, "Search the log or the diff first, with /.")
        else:
            tab.go_to_match(direction)

    def action_next_failure(self) -> None:
        self.action_show_tab("Log")
        self.detail.output.go_to_failure()

    def action_follow(self) -> None:
        self.iterations.move_to(self.iterations.count - 1)
        self.detail.release_check()
        self.detail.output.follow()
        self.action_show_tab("Log")
        self.detail.output.follow()

    def action_toggle_diff_range(self) -> None:
        self.detail.diff.since_start = self.detail.tab != "Diff" or not self.detail.diff.since_start
        self.action_show_tab("Diff")
