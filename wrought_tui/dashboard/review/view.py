"""The diff view shows one run's changes, or all since the start, and moves through them."""

import asyncio
import tempfile
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.strip import Strip
from textual.worker import WorkType

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.log.ansi import LogLine
from wrought_tui.dashboard.log.drawing import draw_line
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.review.painter import Painter
from wrought_tui.dashboard.review.patch import Kind, Patch
from wrought_tui.dashboard.review.source import Reading, Source, choose_source, read_source
from wrought_tui.system.faults import explain_error

_ROOM_FOR_BOTH_NUMBERS = 100
_CONTEXT_ROWS = 3


class DiffView(LogView):
    """The rows are written to a temporary file, so that they page and search as a log does."""

    def __init__(self) -> None:
        super().__init__(follows=False, id="Diff")
        self.since_start = False
        self.is_whole = False
        """The change since the start is on screen, which takes git's checkpoints."""
        self.patch = Patch()
        self.current_file = 0
        self._painter = Painter(self.patch, self._read_text)
        self._selection, self._source = Selection(), Source()
        self._is_loading = self._sees_mark = False
        self._waiting: list[Callable[[], None]] = []
        self._temp_folder: tempfile.TemporaryDirectory[str] | None = None

    @property
    def capsule(self) -> Path | None:
        """Return the selected run's patch, which may still be being written."""
        return self._source.capsule

    @property
    def lacks_checkpoints(self) -> bool:
        return bool(self._source.tree) and not (self.is_whole or self._is_loading)

    def select(self, selection: Selection) -> None:
        self._selection, before = selection, self._source
        self._source = source = choose_source(selection, since_start=self.since_start)
        if source == before:
            return
        # A run that ends adds its proof to the patch, and the reader keeps their place.
        if (source.capsule, source.tree) != (before.capsule, before.tree):
            self._waiting.clear()
            self._show_reading(Reading(is_whole=bool(source.tree)), source.tree and "Asking git…")
        self._is_loading = True
        load: WorkType[None] = partial(self._load, selection, source)
        self.run_worker(load, group="diff", exclusive=True)

    def search(self, text: str) -> None:
        self._when_loaded(partial(super().search, text))

    def show_file(self, number: int) -> None:
        if number < len(self.patch.files):
            self._go_to_row(self.patch.file_rows[number])

    def go_to_file(self, direction: int) -> None:
        self._when_loaded(lambda: self._step(self.patch.file_rows, direction, "file"))

    def go_to_hunk(self, direction: int) -> None:
        self._when_loaded(lambda: self._step(self.patch.hunk_rows, direction, "hunk"))

    def go_to_doubt(self) -> None:
        if self._source.doubts:
            self.since_start = True  # The line may be an earlier run's work.
            self.select(self._selection)
        self._when_loaded(self._go_to_doubt)

    def render_line(self, y: int) -> Strip:
        row, strip = self.scroll_offset.y + y, super().render_line(y)
        if row >= self._line_count:
            return strip
        spans = self._painter.paint_gutter(row, both_sides=self._shows_both_numbers)
        gutter = draw_line(LogLine(spans, 0), self._colours, None, marked=self._is_marked(row))
        return Strip.join([gutter.strip, strip])

    def on_resize(self) -> None:
        # The list of files takes its room only after a key has chosen the page.
        if self._sees_mark:
            self._destination = self._mark

    def on_unmount(self) -> None:
        if self._temp_folder:
            self._temp_folder.cleanup()

    async def _load(self, selection: Selection, source: Source) -> None:
        view, top = selection.view, 0
        try:
            reading = await asyncio.to_thread(read_source, view, source) if view else Reading()
            top = self.scroll_offset.y
            self._show_reading(reading, _explain_missing_diff(selection, reading.is_whole))
        except Exception as error:
            self._show_reading(Reading(is_whole=bool(source.tree)), explain_error(error))
        self._is_loading = False
        self._place(top)
        while self._waiting:
            self._waiting.pop(0)()

    def _show_reading(self, reading: Reading, placeholder: str) -> None:
        self.show(None, placeholder)
        self.patch, self.is_whole, self.current_file = reading.patch, reading.is_whole, 0
        self._painter = Painter(self.patch, self._read_text)
        if reading.text:
            self._temp_folder = self._temp_folder or tempfile.TemporaryDirectory(
                ".wrought-tui", ignore_cleanup_errors=True
            )
            path = Path(self._temp_folder.name, "review.diff")
            path.write_bytes(reading.text)
            self.show(path, placeholder)
        self.post_message(self.ModeChanged())

    def _when_loaded(self, move: Callable[[], None]) -> None:
        """A key that opens the tab arrives before its patch does."""
        if self._is_loading:
            self._waiting.append(move)
        else:
            move()

    def _step(self, rows: list[int], direction: int, noun: str) -> None:
        current = self._current_row
        found = bisect_right(rows, current) if direction > 0 else bisect_left(rows, current) - 1
        if 0 <= found < len(rows):
            self._go_to_row(rows[found])
        else:
            self._remark = f"no {noun} {'below' if direction > 0 else 'above'}"
            self._announce_mode()

    def _go_to_doubt(self) -> None:
        rows, view = self.patch.doubted_rows, self._selection.view
        if rows:
            current = self._current_row
            is_there = current in rows and self._is_marked(current)
            found = bisect_right(rows, current) % len(rows) if is_there else 0
            self._go_to_row(rows[found], f"doubt {found + 1} of {len(rows)}")
        elif self._source.doubts:
            key = name_key("show_proof")
            show_toast(self.app, f"No doubt names a line of this diff. Press {key} to read them.")
        elif view and view.loop.doubts:
            key = name_key("next_run")
            show_toast(self.app, f"The doubts are about a later run. Press {key} to select it.")
        else:
            show_toast(self.app, "This run has no doubts.")

    def _go_to_row(self, row: int, remark: str = "") -> None:
        self._cancel_jumps()
        self._remark = remark
        self._destination = self.patch.offsets[row]
        self._set_mark(self._destination)
        self._place()

    @property
    def _current_row(self) -> int:
        """Return the row that the last jump reached if it is in view, or else the page's first."""
        if self._mark is not None:
            row = bisect_right(self.patch.offsets, self._mark) - 1
            if row in self._page or self._destination == self._mark:
                return row
        return self.scroll_offset.y

    @property
    def _shows_both_numbers(self) -> bool:
        return self.scrollable_content_region.width >= _ROOM_FOR_BOTH_NUMBERS

    @property
    def _gutter_width(self) -> int:
        return self._painter.measure_gutter(both_sides=self._shows_both_numbers)

    def _find_top(self, arrival: int, height: int) -> int:
        kinds = self.patch.kinds
        if arrival in self.patch.doubted_rows and kinds[arrival] != Kind.FILE:
            return max(0, arrival - min(_CONTEXT_ROWS, height // 2))
        if kinds[arrival] not in (Kind.FILE, Kind.HUNK):
            return super()._find_top(arrival, height)
        # A file's first hunk brings the file's name along.
        return arrival - (arrival > 0 and kinds[arrival - 1] == Kind.FILE)

    def _handle_new_page(self) -> None:
        super()._handle_new_page()
        row = self._current_row
        self._sees_mark = row < self._line_count and self._is_marked(row)
        current = max(0, bisect_right(self.patch.file_rows, row) - 1)
        if current != self.current_file:
            self.current_file = current
            self.post_message(self.ModeChanged())

    def _find_span(self, line: int) -> range:
        # The painter reads ahead, perhaps of an index that is still being built.
        return range(self.patch.offsets[line], self.patch.offsets[line + 1])

    def _read_text(self, row: int) -> str:
        return super()._read_line(row).text

    def _read_line(self, line: int) -> LogLine:
        tint = self._painter.get_style(line).tint
        return super()._read_line(line)._replace(spans=self._painter.paint(line), tint=tint)


def _explain_missing_diff(selection: Selection, is_whole: bool) -> str:
    item = selection.item
    if item is None:
        return "No run yet, so nothing has changed."
    if is_whole:
        return "Nothing has changed since the start."
    hint = f"{name_key('toggle_diff_range')} switches between a run and the whole change."
    if item.row and (item.row.added or item.row.removed) and item.kind == "iteration":
        return f"This diff's capsule is gone. {hint}"
    return f"Nothing changed for this run. {hint}"
