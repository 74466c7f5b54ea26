"""The pager keeps a scroll position in a file that changes or is still being indexed."""

import asyncio
from pathlib import Path
from typing import Any

from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from wrought_tui.dashboard.log.file import LineIndex, LogFile
from wrought_tui.text import one_line, strip_controls

INSTANT_BYTES = 2_000_000
"""This much is indexed between two frames. More goes to a thread."""


class Pager(ScrollView):
    """A Pager knows which lines are on screen. A subclass draws them."""

    def __init__(self, *, follows: bool, id: str | None) -> None:
        super().__init__(id=id)
        self._follows = self._following = follows
        self.path: Path | None = None
        self._placeholder = self._unreadable = ""
        self._index: LineIndex | None = None
        self._indexing = False
        self._new_lines = 0
        # A byte to bring on screen as soon as the index reaches it and the pane has a size.
        self._destination: int | None = None
        self._placing = self._placed_while_hidden = False

    def show(self, path: Path | None, placeholder: str = "") -> None:
        """Show this file, or the placeholder while it is missing or empty."""
        if path != self.path:
            self.path = path
            self._close_file()
        if strip_controls(placeholder) != self._placeholder:
            self._placeholder = strip_controls(placeholder)
            self.refresh()
        self.poll()

    def poll(self) -> None:
        """Handle growth, truncation or replacement. It costs one `stat` if nothing changed."""
        if not self.is_attached:
            return
        if self._index and not self._index.file.catch_up():
            self._close_file()
        if self._index is None:
            self._open_file()
        elif not self._indexing and self._index.end < self._index.file.size:
            self._grow(self._index)

    def follow(self) -> None:
        """Go to the end, and stay there as the file grows."""
        self.poll()
        self._following = self._follows
        if self._index and not self._follows:
            self._destination = max(0, self._index.file.size - 1)
        else:
            self._destination = None
        self._place()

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

    def scroll_end(self, **options: Any) -> None:
        self.follow()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        pushed_by_layout = old_value > self.max_scroll_y
        if not (self._placing or pushed_by_layout):
            self._handle_user_scroll()

    def on_mount(self) -> None:
        self.poll()

    def on_unmount(self) -> None:
        if self._index:
            self._index.file.close()

    def on_show(self) -> None:
        self._place()

    def on_resize(self) -> None:
        self._place()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Show if anything asks for a region between the unhiding and the layout.
        if self._placed_while_hidden and self.scrollable_content_region.height:
            self.call_later(self._place)
        return super().render_lines(crop)

    def _handle_new_content(self, previous: LineIndex | None) -> None:
        """Tell the subclass that `_index` has replaced `previous`."""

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

    def _open_file(self) -> None:
        file, unreadable = None, ""
        try:
            file = LogFile(self.path) if self.path else None
        except OSError as error:
            if not isinstance(error, FileNotFoundError | NotADirectoryError):
                unreadable = one_line(f"{self.path} can't be read: {error.strerror}.", 500)
        if unreadable != self._unreadable:
            self._unreadable = unreadable
            self.refresh()
        if file:
            self._grow(LineIndex(file))

    def _close_file(self) -> None:
        if self._index:
            self._index.file.close()
        self._following, self._destination, self._indexing = self._follows, None, False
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
        self._handle_new_content(previous)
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
