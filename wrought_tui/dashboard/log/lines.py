"""A scroll position in a file of lines, which may still be being indexed."""

import asyncio
from pathlib import Path
from typing import Any

from textual.geometry import Size

from wrought_tui.dashboard.log.file import LineIndex
from wrought_tui.dashboard.log.pager import Pager
from wrought_tui.text import strip_controls

INSTANT_BYTES = 2_000_000
"""This much is indexed between two frames. More goes to a thread."""


class LinePager(Pager):
    """It knows which lines are on screen. A subclass draws them."""

    def __init__(self, *, follows: bool, id: str | None) -> None:
        super().__init__(follows=follows, id=id)
        self._placeholder = ""
        self._index: LineIndex | None = None
        self._indexing = False
        self._new_lines = 0
        # A byte to bring on screen as soon as the index reaches it and the pane has a size.
        self._destination: int | None = None
        self._placing = False

    def show(self, path: Path | None, placeholder: str = "") -> None:
        """Show this file, or the placeholder while it is missing or empty."""
        if strip_controls(placeholder) != self._placeholder:
            self._placeholder = strip_controls(placeholder)
            self.refresh()
        self._set_path(path)

    def follow(self) -> None:
        self.poll()
        file = None if self._follows else self._file
        self._destination = max(0, file.size - 1) if file else None
        super().follow()

    # Scrolling is never animated, because each frame would read another page.
    def scroll_to(self, x: float | None = None, y: float | None = None, **options: Any) -> None:
        options["animate"] = False
        super().scroll_to(x, y, **options)
        if y is not None and y >= self.max_scroll_y and not self._placing:
            self._handle_user_scroll()

    def scroll_home(self, **options: Any) -> None:
        self._following = self._follows and not self.max_scroll_y
        self._destination = 0
        self._place()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        pushed_by_layout = old_value > self.max_scroll_y
        if not (self._placing or pushed_by_layout):
            self._handle_user_scroll()

    def _handle_new_page(self) -> None:
        """Tell the subclass that the page has moved, or that following began or ended."""

    def _handle_arrival(self, line: int) -> None:
        """Tell the subclass that the destination is on screen."""

    def _find_top(self, arrival: int, height: int) -> int:
        """A line near the bottom is moved up, because what follows it is what matters."""
        in_view = arrival in self._page[: max(1, height * 2 // 3)]
        return self.scroll_offset.y if in_view else max(0, arrival - height // 4)

    @property
    def _line_count(self) -> int:
        return self._index.line_count if self._index else 0

    @property
    def _page(self) -> range:
        """Return the lines on screen, which is none while the pane is hidden."""
        top = self.scroll_offset.y
        return range(top, min(top + self.scrollable_content_region.height, self._line_count))

    def _read_more(self) -> None:
        index = self._index
        if self._file and not self._indexing and (index is None or index.end < self._file.size):
            self._grow(index or LineIndex(self._file))

    def _close_file(self) -> None:
        super()._close_file()
        self._destination, self._indexing = None, False
        self._set_index(None)
        self.scroll_x = self.scroll_target_x = 0

    def _grow(self, index: LineIndex) -> None:
        file = index.file
        if file.size - index.end <= INSTANT_BYTES:
            self._set_index(index.extend_to(file.size))
            return
        self._indexing = True
        if not index.line_count:
            # The end that opens first stands in for the file until the whole is indexed.
            start = file.size - INSTANT_BYTES if self._following else 0
            self._set_index(LineIndex(file, start).extend_to(start + INSTANT_BYTES))
        self.run_worker(self._index_in_thread(index), group="index")

    async def _index_in_thread(self, index: LineIndex) -> None:
        whole = await asyncio.to_thread(index.extend_to, index.file.size)
        if not index.file.closed:
            self._indexing = False
            self._set_index(whole)
            self.poll()

    def _set_index(self, index: LineIndex | None) -> None:
        previous, self._index = self._index, index
        top = self.scroll_offset.y
        if not (index and previous):
            top = self._new_lines = 0
        elif index.start == previous.start:
            self._new_lines += index.line_count - previous.line_count
        else:
            top = index.line_at(previous.line_start(top))
        self.virtual_size = Size(self.virtual_size.width if index else 0, self._line_count)
        self._place(top)

    def _place(self, top: int | None = None) -> None:
        """Scroll to where the view belongs: its destination, the end, or else `top`."""
        if not self.is_attached:
            return
        height = self.scrollable_content_region.height
        self._placed_while_hidden = not height
        index, arrival = self._index, None
        if height and index and self._destination is not None and index.covers(self._destination):
            arrival, self._destination = index.line_at(self._destination), None
            top = self._find_top(arrival, height)
        if self._following:
            top, self._new_lines = self._line_count - max(1, height), 0
        self._placing = True
        self.scroll_to(y=top, force=True)
        self._placing = False
        self._handle_new_page()
        if arrival is not None:
            self._handle_arrival(arrival)
        self.refresh()

    def _handle_user_scroll(self) -> None:
        self._destination = None
        self._following = self._follows and self.scroll_offset.y >= self.max_scroll_y
        if self._following:
            self._new_lines = 0
        self._handle_new_page()
