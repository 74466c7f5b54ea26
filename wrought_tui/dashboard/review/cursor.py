"""Draws the rows of a stream that are on screen, and moves a cursor through them."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import chain

from textual import events
from textual.cache import LRUCache
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from wrought_tui.dashboard.log.colours import LogColours
from wrought_tui.dashboard.log.drawing import DrawnLine, draw_line, draw_placeholder
from wrought_tui.dashboard.log.search import Query
from wrought_tui.dashboard.review.painter import Painter
from wrought_tui.dashboard.review.patch import Kind, Row
from wrought_tui.dashboard.review.source import Reading
from wrought_tui.dashboard.review.stream import Stream
from wrought_tui.dashboard.widgets.rows import Rows
from wrought_tui.text import one_line

_ROOM_FOR_BOTH_NUMBERS = 100
_MARGIN = 3
_SIDEWAYS = 8


class StreamView(ScrollView, can_focus=True):
    ALLOW_SELECT = False

    class Changed(Message):
        """The list of files or the pane's border may be out of date."""

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id)
        self.stream = Stream(Reading())
        self.cursor = self.current_file = 0
        self.range_start: int | None = None
        """A range of rows is being chosen, from here to the cursor."""
        self.filter = self.placeholder = self._remark = ""
        self._is_missing = False
        self._last_stop = "", 0
        self._painter = Painter(self.stream, both_sides=False)
        self._drawn: LRUCache[tuple[int, bool], tuple[Strip, DrawnLine]] = LRUCache(300)

    @property
    def mode(self) -> str:
        search = self.filter and f"/{one_line(self.filter, 40)}{': no match' * self._is_missing}"
        return " · ".join(filter(None, (search, self._remark)))

    @property
    def row(self) -> Row:
        return self.stream.rows[self.cursor] if self.stream.rows else Row(Kind.REMARK)

    @property
    def chosen(self) -> range:
        ends = self.cursor, self.cursor if self.range_start is None else self.range_start
        return range(min(ends), max(ends) + 1)

    def show_stream(self, stream: Stream, cursor: int) -> None:
        """The cursor keeps its place on the screen."""
        top = self.scroll_offset.y + cursor - self.cursor
        self.stream, self.range_start = stream, None
        self._painter = Painter(stream, both_sides=self._room.width >= _ROOM_FOR_BOTH_NUMBERS)
        self._drawn.clear()
        self.virtual_size = Size(0, len(stream.rows))
        self._scroll(top)
        self.move_to(cursor, self._remark)
        self.post_message(self.Changed())

    def move_to(self, row: int, remark: str = "", *, to_top: bool = False) -> None:
        self.cursor = row = max(0, min(row, len(self.stream.rows) - 1))
        height = self._room.height
        margin = min(_MARGIN, height // 4)
        top = max(row + margin + 1 - height, min(self.scroll_offset.y, row - margin))
        if height:
            self._scroll(row if to_top else top)
        before = self.current_file, self._remark
        self.current_file, self._remark = max(0, self.stream.find_file(row)), remark
        if before != (self.current_file, remark) or self.filter:
            self.post_message(self.Changed())
        self.refresh()

    def show_file(self, number: int) -> None:
        if number < len(self.stream.files):
            self.move_to(self.stream.file_rows[number], to_top=True)

    def go_to_file(self, direction: int) -> None:
        self._step(self.stream.file_rows, direction, "file")

    def go_to_hunk(self, direction: int) -> None:
        self._step(self.stream.hunk_rows, direction, "hunk")

    def go_to_comment(self) -> None:
        rows = [n for n, row in enumerate(self.stream.rows) if row.label and row.key]
        firsts = {self.stream.rows[n].key: n for n in reversed(rows)}
        self.cycle(sorted(firsts.values()), "comment")

    def cycle(self, rows: list[int], noun: str) -> None:
        if not rows:
            self.move_to(self.cursor, f"no {noun}s")
            return
        is_there = self._last_stop == (noun, self.cursor)
        found = bisect_right(rows, self.cursor) % len(rows) if is_there else 0
        self._last_stop = noun, rows[found]
        self.move_to(rows[found], f"{noun} {found + 1} of {len(rows)}")

    def toggle_range(self) -> None:
        self.range_start = self.cursor if self.range_start is None else None
        self.refresh()

    def search(self, text: str) -> None:
        self.filter, self._is_missing = text, False
        self._drawn.clear()
        self.go_to_match(0)
        self.post_message(self.Changed())
        self.refresh()

    def go_to_match(self, direction: int) -> None:
        """With no direction, the cursor's own row may match."""
        if not self.filter:
            return
        rows, query, at = self.stream.rows, Query(self.filter), self.cursor + (direction > 0)
        order = [*chain(range(at, len(rows)), range(min(at, len(rows))))][:: direction or 1]
        found = next((n for n in order if query.find_first(rows[n].text) >= 0), None)
        self._is_missing = found is None
        self.move_to(self.cursor if found is None else found)
        if found is not None:
            gutter, drawn = self._draw(found, marked=True)
            start, end = drawn.first_match or (0, 0)
            room = self._room.width - gutter.cell_length
            self._scroll_sideways(0 if end < room else start - room // 3)

    def read_visible_text(self) -> str:
        return "\n".join(self.stream.rows[n].text for n in self._page) or self.placeholder

    def render_line(self, y: int) -> Strip:
        (left, top), width, count = self.scroll_offset, self._room.width, len(self.stream.rows)
        if (number := top + y) < count:
            gutter, drawn = self._draw(number, marked=number in self.chosen)
            return Strip.join([gutter, drawn.crop(left, max(0, width - gutter.cell_length))])
        below = number - count - bool(count)
        if not self.stream.files and below >= 0:
            for strip in draw_placeholder(self.placeholder, self._colours, width)[below:]:
                return strip
        return Strip.blank(width, self.rich_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        vars(self).pop("_colours", None)
        self._drawn.clear()

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (row := self._find_row(event)) is not None:
            self.range_start = self.cursor if event.shift else None
            self._point_at(row)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        row = self._find_row(event)
        if event.button == 1 and row is not None and row != self.cursor:
            self.range_start = self.cursor if self.range_start is None else self.range_start
            self._point_at(row)

    def on_click(self, event: events.Click) -> None:
        if self._find_row(event) is not None and (event.chain == 2 or self.row.kind is Kind.FOLD):
            self.post_message(Rows.Opened())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self.call_later(self._keep_cursor_in_view)

    def action_scroll_up(self) -> None:
        self.move_to(self.cursor - 1)

    def action_scroll_down(self) -> None:
        self.move_to(self.cursor + 1)

    def action_scroll_home(self) -> None:
        self.move_to(0)

    def action_scroll_end(self) -> None:
        self.move_to(len(self.stream.rows))

    def action_page_up(self) -> None:
        self._turn_page(-self._room.height)

    def action_page_down(self) -> None:
        self._turn_page(self._room.height)

    def action_scroll_left(self) -> None:
        self._scroll_sideways(self.scroll_offset.x - _SIDEWAYS)

    def action_scroll_right(self) -> None:
        self._scroll_sideways(self.scroll_offset.x + _SIDEWAYS)

    @property
    def _room(self) -> Size:
        return self.scrollable_content_region.size

    @property
    def _page(self) -> range:
        top = self.scroll_offset.y
        return range(top, min(len(self.stream.rows), top + self._room.height))

    @cached_property
    def _colours(self) -> LogColours:
        _, _, background, foreground = self.colors
        theme = self.app.current_theme
        return LogColours(theme, background, foreground, coloured=not self.app.no_color)

    def _draw(self, number: int, *, marked: bool) -> tuple[Strip, DrawnLine]:
        if (key := (number, marked)) not in self._drawn:
            query = Query(self.filter) if self.filter else None
            gutter = self._painter.paint_gutter(number, has_cursor=marked)
            self._drawn[key] = (
                draw_line(gutter, self._colours, None, marked=marked).strip,
                draw_line(self._painter.paint(number), self._colours, query, marked=marked),
            )
        return self._drawn[key]

    def _step(self, rows: list[int], direction: int, noun: str) -> None:
        at = self.cursor
        found = bisect_right(rows, at) if direction > 0 else bisect_left(rows, at) - 1
        if found == 0 and rows and rows[0] in self._page:
            self.move_to(rows[0])  # The verdict above it stays in sight.
        elif 0 <= found < len(rows):
            self.move_to(row := rows[found], to_top=True)
            if row - 1 in self.stream.file_rows:  # A file's first hunk brings its name along.
                self._scroll(row - 1)
        else:
            self.move_to(at, f"no {noun} {'below' if direction > 0 else 'above'}")

    def _turn_page(self, rows: int) -> None:
        self._scroll(self.scroll_offset.y + rows)
        self.move_to(self.cursor + rows)

    def _scroll(self, top: int) -> None:
        self.scroll_to(y=max(0, top), animate=False, force=True, immediate=True)

    def _scroll_sideways(self, left: int) -> None:
        # Only rows on screen are ever measured.
        drawn = (self._draw(number, marked=False) for number in (*self._page, self.cursor))
        widths = (gutter.cell_length + line.strip.cell_length for gutter, line in drawn)
        self.virtual_size = Size(max(widths) if self.stream.rows else 0, len(self.stream.rows))
        self.scroll_to(x=max(0, left), animate=False, force=True, immediate=True)

    def _find_row(self, event: events.MouseEvent) -> int | None:
        offset = event.get_content_offset(self)
        row = None if offset is None else self.scroll_offset.y + offset.y
        return row if row in self._page else None

    def _point_at(self, row: int) -> None:
        """Move the cursor, but leave the page still under the mouse."""
        top = self.scroll_offset.y
        self.move_to(row)
        self._scroll(top)

    def _keep_cursor_in_view(self) -> None:
        """The wheel moves the page, and a comment must never go on a line out of sight."""
        if (page := self._page) and self.cursor not in page:
            self._point_at(max(page[0], min(self.cursor, page[-1])))
