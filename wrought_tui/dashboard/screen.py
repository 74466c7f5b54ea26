"""The main screen: lays out the panes, and keeps them on one selection."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Static

from wrought_tui.dashboard import keys
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.feed.board import Board
from wrought_tui.dashboard.feed.feed import Feed
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.looks import line
from wrought_tui.dashboard.settings import Settings
from wrought_tui.dashboard.tabs.about import about
from wrought_tui.dashboard.tabs.detail import Detail
from wrought_tui.dashboard.tabs.grid import Grid
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.dashboard.widgets.footer import Footer
from wrought_tui.dashboard.widgets.header import Header
from wrought_tui.dashboard.widgets.iterations import Iterations
from wrought_tui.dashboard.widgets.loops import Loops
from wrought_tui.dashboard.widgets.page import Page
from wrought_tui.loop.model import DEFAULT_BUDGET

if TYPE_CHECKING:
    from wrought_tui.dashboard.actions.operator import Operator

WIDE = 120
_VERY_WIDE = 170
_TABLE_FRAME = 3


class MainScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = keys.bindings(keys.SCREEN_KEYS)
    AUTO_FOCUS = "Iterations, #Summary"

    def __init__(self, feed: Feed, settings: Settings) -> None:
        super().__init__()
        self.feed, self.settings = feed, settings
        self.board = Board()
        self.header, self.footer = Header(settings), Footer()
        self.loops, self.iterations, self.detail = Loops(), Iterations(), Detail()
        self._about = Page(id="about")
        self._about.can_focus = False
        self._about.border_title = "About"
        self._panes = Container(
            Vertical(self.loops, self._about, id="side"), self.iterations, self.detail, id="panes"
        )

    def compose(self) -> ComposeResult:
        if self.settings.banner:
            yield Static(line(self.settings.banner), id="banner")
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
        """The name of the one with the focus."""
        return (self.focused and self.focused.id) or ""

    @cached_property
    def operator(self) -> "Operator":
        from wrought_tui.dashboard.actions.operator import Operator

        return Operator(self.app, self.settings, self.feed.check_now)

    def show(self, board: Board) -> None:
        if board is self.board:
            if isinstance(self.detail.current, LogView):
                self.detail.current.poll()
            return
        # The most urgent loop is not known until every project has been read.
        self.loops.show(board.entries, from_top=not self.board.complete)
        self.board = board
        self._select()
        if board.complete:
            self.operator.keep_dialogs_informed(board)

    def _select(self) -> None:
        entry = self.loops.selected
        self.iterations.show(entry, hold=self.detail.is_being_read)
        self._arrange()
        self.detail.show(self.selection)
        self._about.show(about(entry) if entry and self.board.complete else [])
        self.header.show(
            self.board, entry, can_act=self.board.complete and not self.operator.barred
        )
        self._attend()

    def _attend(self) -> None:
        """Points the footer and the feed at what is on show."""
        self.feed.follow(self.detail.file)
        # The controls are loaded after the first frame.
        ready, view = self.board.complete, self.selection.view
        controls = self.operator.offered(view) if ready and view else []
        others = (*keys.PANES.get(self.pane, ()), *keys.ANYWHERE) if view else ()
        self.footer.show(controls, others, self.operator.barred if ready else "")

    def _arrange(self) -> None:
        (width, height), view = self.app.size, self.selection.view
        several = self.loops.several
        self.set_class(width >= WIDE, "-wide")
        self.set_class(width >= _VERY_WIDE, "-very-wide")
        self.set_class(several, "-several")
        self.set_class(view is None, "-loopless")
        # About needs the clients, which are loaded after the first frame.
        cramped = width < WIDE or self.has_class("-zoomed")
        self.detail.with_about = cramped and self.board.complete
        # Room for the whole budget, so that the panes don't move as runs arrive.
        budget = view.loop.max_iterations + 1 if view and view.loop.active else 1
        rows = max(self.iterations.count, budget)
        if several:
            # Nor as the operator goes through the list, which in a narrow window is as high.
            rows = max(rows, DEFAULT_BUDGET + 1) if width >= WIDE else height
        table = min(rows + _TABLE_FRAME, max(5, height * 3 // 8))
        bare = self.has_class("-zoomed") or (view is None and not several)
        self.set_class(bare, "-bare")
        self._panes.styles.grid_rows = "1fr" if bare else f"{table} 1fr"
        if view is None and self.detail.tab != "Summary":
            self.detail.switch("Summary")

    def on_resize(self) -> None:
        self._select()

    def on_rows_moved(self) -> None:
        self._select()

    def on_rows_opened(self) -> None:
        self.action_open()

    def on_descendant_focus(self) -> None:
        self._attend()

    def on_grid_column_chosen(self, message: Grid.ColumnChosen) -> None:
        self.iterations.move_to(message.index)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """While a search is being typed, the keys are the prompt's."""
        return self.pane != "search"

    async def action_control(self, name: str) -> None:
        await self.operator.begin(name, self.selection)

    async def action_errand(self, name: str) -> None:
        from wrought_tui.dashboard.actions.errands import ERRANDS

        if opening := ERRANDS[name](self):
            await opening

    async def action_move(self, how: str) -> None:
        if self.focused:
            await self.focused.run_action(how)

    def action_step(self, by: int) -> None:
        self.iterations.move_to(self.iterations.cursor + by)

    def action_next_loop(self, by: int) -> None:
        self.loops.move_to(self.loops.cursor + by)

    def action_tab(self, name: str) -> None:
        if self.selection.view is None:
            toast(self.app, "There is no loop to show here.")
            return
        self.detail.switch(name)
        self.set_focus(self.detail.current)
        self._select()

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.set_focus(self.detail.current)
        self._select()

    def action_open(self) -> None:
        if self.focused is self.loops:
            self.set_focus(self.iterations)
        elif self.focused is self.iterations:
            self.action_tab("Log")
        elif self.focused is self.detail.grid and (test := self.detail.grid.selected):
            self.iterations.move_to(test.failure_near(self.iterations.cursor))
            self.action_tab("Log")
            self.detail.output.show_failure(test.name)

    def action_back(self) -> None:
        if self.loops.filter and self.focused is self.loops:
            self.loops.search("")
        elif self.detail.searched:
            self.detail.search("")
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
            self.action_tab(self.detail.tab if self.detail.tab in keys.PANES else "Log")
            if self.selection.view is None:
                return
            purpose = "filter the tests" if self.detail.tab == "Tests" else "search"
            prompt = Prompt(purpose, self.detail.search, self.detail.current)
        await self.mount(prompt)
        self.set_focus(prompt.input)

    def action_hit(self, direction: int) -> None:
        tab = self.detail.current
        if not (isinstance(tab, LogView) and tab.filter):
            toast(self.app, "Search the log or the diff first, with /.")
        elif direction > 0:
            tab.next_match()
        else:
            tab.previous_match()

    def action_next_failure(self) -> None:
        self.action_tab("Log")
        self.detail.output.next_failure()

    def action_follow(self) -> None:
        self.iterations.move_to(self.iterations.count - 1)
        self.action_tab("Log")
        self.detail.output.follow()

    def action_diff_range(self) -> None:
        self.detail.diff.since_start = self.detail.tab != "Diff" or not self.detail.diff.since_start
        self.action_tab("Diff")
