import asyncio
from collections import deque
from collections.abc import Callable
from functools import cached_property
from threading import Event

from textual.cache import LRUCache
from textual.geometry import Size
from textual.strip import Strip

from wrought_tui.dashboard.log import drawing
from wrought_tui.dashboard.log.ansi import LogLine, read_line
from wrought_tui.dashboard.log.colours import LogColours
from wrought_tui.dashboard.log.failures import find_detail, find_failure
from wrought_tui.dashboard.log.file import LineIndex
from wrought_tui.dashboard.log.lines import INSTANT_BYTES, LinePager
from wrought_tui.dashboard.log.search import Query, Scanner, find_first_match
from wrought_tui.text import one_line

_Finder = Callable[[Scanner, int, int], int | None]
"""A finder returns a line's offset, given where the current line and the next one start."""


class LogView(LinePager):
    """It has no timers or keys of its own: the screen calls its methods."""

    def __init__(self, *, follows: bool = True, id: str | None = None) -> None:
        super().__init__(follows=follows, id=id)
        self._rows: LRUCache[int, drawing.DrawnLine] = LRUCache(300)
        self.filter = ""
        self._query: Query | None = None
        self._query_missing = False
        self._mark: int | None = None  # a byte of the line that the last jump landed on
        self._remark = ""
        self._jumps: deque[tuple[_Finder, str]] = deque(maxlen=20)
        self._cancelled = Event()

    @property
    def mode(self) -> str:
        parts = []
        if self._query:
            missing = ": no match" if self._query_missing else ""
            parts.append(f"/{one_line(self.filter, 40)}{missing}")
        if self._jumps and self._index and self._index.file.size > INSTANT_BYTES:
            parts.append("searching")
        elif self._remark:
            parts.append(self._remark)
        if not (self._follows and self._line_count):
            return " · ".join(parts)
        if self._new_lines:
            parts.append(f"{self._new_lines:,} new line{'s' if self._new_lines > 1 else ''}")
        return " · ".join(parts) or self._describe_position()

    @property
    def is_detached(self) -> bool:
        return bool(self._line_count) and not self._following

    def read_visible_text(self) -> str:
        """Return the lines on screen, uncropped and without colour, or the placeholder."""
        if not self._line_count:
            return self._unreadable or self._placeholder
        lines = map(self._read_line, self._page)
        return "\n".join(line.text + drawing.describe_cut(line) for line in lines)

    def search(self, text: str) -> None:
        """Highlight `text` and go to its next match. An empty text clears the search."""
        self._cancel_jumps()
        self.filter, self._query, self._query_missing = text, Query(text) if text else None, False
        if query := self._query:
            self._jump(lambda scanner, current, _: scanner.find_after(current, query.find_first))
        else:
            self._set_mark(None)
            if self._page and self.is_vertical_scroll_end:
                self.follow()
        self._rows.clear()
        self.refresh()
        self._announce_mode()

    def go_to_match(self, direction: int) -> None:
        if (query := self._query) and direction > 0:
            self._jump(lambda scanner, _, below: scanner.find_after(below, query.find_first))
        elif query:
            self._jump(lambda scanner, current, _: scanner.find_before(current, query.find_last))

    def go_to_failure(self) -> None:
        self._jump(lambda scan, _, below: scan.find_after(below, find_failure), "no failure found")

    def show_failure(self, name: str) -> None:
        """Go to where the runner explains this test's failure."""
        self._cancel_jumps()
        self._jump(lambda scanner, *_: find_detail(scanner, name), "test not in this log")

    def render_line(self, y: int) -> Strip:
        left, top = self.scroll_offset
        width = self.scrollable_content_region.width
        if top + y < self._line_count:
            return self._draw_line(top + y).crop(left, width)
        if not self._line_count:
            message = self.read_visible_text()
            strips = drawing.draw_placeholder(message, self._colours, width)
            if y < len(strips):
                return strips[y]
        return Strip.blank(width, self.rich_style)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        vars(self).pop("_colours", None)
        self._rows.clear()

    def on_unmount(self) -> None:
        self._cancel_jumps()

    def _set_index(self, index: LineIndex | None) -> None:
        self._rows.clear()
        if index is None:
            self._cancel_jumps()
            self._mark, self._query_missing = None, False
        elif self._index and self._query_missing:
            self.run_worker(self._search_new_output(self._index), group="search")
        super()._set_index(index)

    def _handle_new_page(self) -> None:
        # Only lines that were on screen are ever measured, so the width grows with scrolling.
        widest = max((self._draw_line(line).strip.cell_length for line in self._page), default=0)
        if widest > self.virtual_size.width:
            self.virtual_size = Size(widest, self.virtual_size.height)
        self._announce_mode()

    def _handle_arrival(self, line: int) -> None:
        start, end = self._draw_line(line).first_match or (0, 0)
        width = self.scrollable_content_region.width
        self.scroll_to(x=0 if end < width else start - width // 3, force=True)

    def _handle_user_scroll(self) -> None:
        self._remark = ""
        super()._handle_user_scroll()

    def _describe_position(self) -> str:
        if self._following:
            return "following"
        if self._index and self._index.start:
            return "counting lines"
        return f"line {self.scroll_offset.y + 1:,} of {self._line_count:,}"

    @cached_property
    def _colours(self) -> LogColours:
        _, _, background, foreground = self.colors
        theme = self.app.current_theme
        return LogColours(theme, background, foreground, coloured=not self.app.no_color)

    def _find_span(self, line: int) -> range:
        assert self._index
        return range(self._index.line_start(line), self._index.line_start(line + 1))

    def _read_line(self, line: int) -> LogLine:
        assert self._index
        span = self._find_span(line)
        return read_line(self._index.file, span.start, span.stop)

    def _is_marked(self, line: int) -> bool:
        return self._mark is not None and self._mark in self._find_span(line)

    def _draw_line(self, line: int) -> drawing.DrawnLine:
        if line not in self._rows:
            text, marked = self._read_line(line), self._is_marked(line)
            self._rows[line] = drawing.draw_line(text, self._colours, self._query, marked=marked)
        return self._rows[line]

    def _set_mark(self, offset: int | None) -> None:
        self._mark = offset
        self._rows.clear()
        self.refresh()

    def _find_current_line(self, index: LineIndex) -> tuple[int, int]:
        """Return the marked line's span if it is in view, else an empty one at the page's top."""
        if self._mark is not None and index.covers(self._mark):
            line = index.line_at(self._mark)
            if line in self._page or self._destination == self._mark:
                return index.line_start(line), index.line_start(line + 1)
        elif self._mark is not None and self._destination == self._mark:
            return self._mark, self._mark + 1
        top = index.line_start(self.scroll_offset.y)
        return top, top

    def _jump(self, find: _Finder, remark_if_none: str = "") -> None:
        """Queue a jump, so that three quick presses of a key go three matches on."""
        self.poll()
        self._remark = ""
        self._jumps.append((find, remark_if_none))
        if len(self._jumps) == 1:
            self.run_worker(self._run_jumps(self._cancelled), group="search")
        self._announce_mode()

    def _cancel_jumps(self) -> None:
        self._cancelled.set()
        self._cancelled, self._remark = Event(), ""
        self._jumps.clear()

    async def _run_jumps(self, cancelled: Event) -> None:
        while self._jumps and not cancelled.is_set():
            find, remark_if_none = self._jumps[0]
            offset = None
            if index := self._index:
                scanner = Scanner(index.file, cancelled)
                offset = await asyncio.to_thread(find, scanner, *self._find_current_line(index))
            if cancelled.is_set():
                return
            self._jumps.popleft()
            if not remark_if_none:
                self._query_missing = offset is None
            if offset is None:
                self._jumps.clear()
                self._remark = remark_if_none
            else:
                self._set_mark(offset)
                self._following, self._destination = False, offset
            self._place()

    async def _search_new_output(self, searched: LineIndex) -> None:
        """Withdraw "no match" once the text turns up in new output, without moving the view."""
        if query := self._query:
            file, start = searched.file, searched.line_start(searched.line_count - 1)
            chunks = Scanner(file, self._cancelled).read_chunks(start, file.size)
            match = await asyncio.to_thread(find_first_match, chunks, query.find_first)
            if match is not None and query is self._query:
                self._query_missing = False
                self._announce_mode()
