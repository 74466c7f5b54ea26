"""The list of loops and tasks fills the overview, and stands beside an open loop."""

from collections import Counter
from collections.abc import Callable

from textual import events
from textual.content import Content

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.model.feed.board import Board, LoopEntry
from wrought_tui.dashboard.model.listing import GroupHeading, Listing
from wrought_tui.dashboard.styles import GROUP_COLOURS, KEY, MUTED, join_with_dots, justify, line
from wrought_tui.dashboard.widgets.columns import Columns
from wrought_tui.dashboard.widgets.rows import Rows


class Loops(Rows):
    LINES_ABOVE_CURSOR = 1

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__(id="Loops")
        self.listing = Listing()
        self._clock = clock
        self._board = Board()
        self._lines: list[GroupHeading | LoopEntry] = []
        self._columns: Columns | None = None
        self._minute = 0

    @property
    def selected(self) -> LoopEntry | None:
        return self.listing.selected

    @property
    def several(self) -> bool:
        return self.listing.has_several

    def show(self, board: Board, *, from_top: bool) -> None:
        self._board = board
        self.listing.update(board.entries, from_top=from_top)
        self._rebuild()

    def tick(self) -> None:
        """Redraw once a minute, for the ages."""
        if (minute := int(self._clock() // 60)) != self._minute:
            self._minute = minute
            self.refresh()

    def search(self, text: str) -> None:
        self.listing.search(text)
        self._announce_move()

    def step(self, by: int) -> None:
        self.listing.step(by)
        self._announce_move()

    def toggle_finished(self) -> None:
        self.listing.shows_finished = not self.listing.shows_finished
        self._announce_move()

    def move_to(self, index: int) -> None:
        """Select the nearest entry, since a heading can't be selected."""
        entries = {n: shown for n, shown in enumerate(self._lines) if isinstance(shown, LoopEntry)}
        onwards = 1 if index > self.cursor else -1
        if entries:
            nearest = min(entries, key=lambda n: (abs(n - index), (index - n) * onwards))
            self.listing.selected = entries[nearest]
            self._announce_move()

    def on_click(self, event: events.Click) -> None:
        index = self.find_row(event)
        if index is not None and isinstance(heading := self._lines[index], GroupHeading):
            event.prevent_default()
            if heading.is_folded or self.listing.shows_finished:
                self.toggle_finished()

    def _announce_move(self) -> None:
        self._rebuild()
        self.post_message(self.Moved())

    def _rebuild(self) -> None:
        text = self.listing.filter
        self._lines, self._columns = self.listing.build_lines(), None
        self.placeholder = f"No match. {name_key('back')} clears." if text else ""
        self.border_title = line(f"Loops /{text}" if text else "Loops")
        places = (n for n, shown in enumerate(self._lines) if shown is self.selected)
        self.set_rows(len(self._lines), next(places, 0))

    def draw_row(self, index: int, width: int) -> Content:
        if self._columns is None or self._columns.width != width:
            entries = [shown for shown in self._lines if isinstance(shown, LoopEntry)]
            self._columns = Columns(entries, width)
        shown = self._lines[index]
        if isinstance(shown, LoopEntry):
            return self._columns.draw(shown, self._board.latest.get(shown.key, ""), self._clock())
        title = Content.styled(shown.group.upper(), f"bold {GROUP_COLOURS[shown.group]}")
        if not shown.is_folded:
            return justify(title, Content() if index else self._columns.draw_titles(), width)
        counts = Counter(entry.row.standing.word.lower() for entry in shown.entries)
        outcomes = join_with_dots(*(line(f"{n} {word}", MUTED) for word, n in counts.items()))
        hint = Content.assemble((name_key("toggle_finished"), KEY), (" show", MUTED))
        return justify(Content.assemble(title, "  ", outcomes), hint, width)
