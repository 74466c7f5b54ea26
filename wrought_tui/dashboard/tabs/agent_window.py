"""The window holds the steps in one stretch of an agent's file, which is all that gets read."""

from bisect import bisect_right
from collections.abc import Iterator

from wrought_tui.clients.lines import Line, find_line_starts, read_lines_after, read_lines_before
from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.dashboard.log.merged import MergedLog
from wrought_tui.views.agent_steps import Step, StepReader, join_steps

Place = tuple[int, int]

_BATCH_EVENTS = 100
_BATCH_BYTES = 1_000_000
"""This much is read between two frames."""
_FAR_BYTES = 256_000
"""The window jumps to an end that is further off than this, and skips what lies between."""
_SPARE_STEPS = 3 * _BATCH_EVENTS


class Window:
    def __init__(self, file: LogFile, reader: StepReader) -> None:
        self.file, self._reader = file, reader
        self.steps: list[Step] = []
        self._events: list[Step] = []
        self._start = self._end = 0
        self._size_read = -1
        self._budget = 0

    @property
    def is_at_end(self) -> bool:
        # The size may lie beyond `_end`, in a line that is half written.
        return self._size_read == self.file.size

    def find_step(self, place: Place) -> int:
        """Return the index of the step at this place, or else of the one before."""
        return max(0, bisect_right(self.steps, place, key=lambda step: step.place) - 1)

    def move_to_start(self) -> None:
        if self._start:
            self._move_to(0)

    def cover_end(self, reach: int) -> bool:
        """Read the file's last `reach` steps. Return False if that needs another call."""
        is_unread = not self._end
        if not self.is_at_end and (is_unread or self.file.size - self._end > _FAR_BYTES):
            self._move_to(next(find_line_starts(self.file.read, self.file.size)))
            self._size_read = self.file.size
        return self.cover((self.file.size, 0), reach)

    def cover(self, place: Place, reach: int) -> bool:
        """Read `reach` steps on each side of a place. Return False if that needs another call."""
        self._budget = _BATCH_BYTES
        while self._budget > 0:
            index = self.find_step(place)
            if not self.is_at_end and len(self.steps) - index < reach:
                self._read_later()
            elif self._start and index < reach:
                self._read_earlier()
            else:
                break
        self._trim(self.find_step(place), reach)
        return self._budget > 0

    def _move_to(self, offset: int) -> None:
        self._start = self._end = offset
        self._size_read = -1
        self._set_events([])

    def _read_later(self) -> None:
        lines = read_lines_after(self.file.read, self._end, self.file.size)
        events, last = self._read_batch(lines)
        if last:
            self._end = last.end
        if not last or last.end == self.file.size:
            self._size_read = self.file.size
        self._set_events(self._events + events)

    def _read_earlier(self) -> None:
        events, last = self._read_batch(read_lines_before(self.file.read, self._start))
        self._start = last.start if last else 0
        self._set_events(sorted(events, key=lambda step: step.place) + self._events)

    def _read_batch(self, lines: Iterator[Line]) -> tuple[list[Step], Line | None]:
        events, line = [], None
        for line in lines:
            events += self._read_line(line)
            # A short line costs more than its bytes.
            self._budget -= max(line.end - line.start, 500)
            if len(events) >= _BATCH_EVENTS or self._budget <= 0:
                break
        return events, line

    def _read_line(self, line: Line) -> list[Step]:
        steps = self._reader.read_line(line)
        if isinstance(self.file, MergedLog) and self.file.is_writers(line.start):
            return [step._replace(is_writers=True) for step in steps]
        return steps

    def _trim(self, index: int, reach: int) -> None:
        """Forget what is far from this step, so that memory doesn't grow with the file."""
        first, last = index - reach - _SPARE_STEPS, index + reach + _SPARE_STEPS
        if first <= 0 and last >= len(self.steps):
            return
        if first > 0:
            self._start = self.steps[first].place[0]
        if last < len(self.steps) and self.steps[last].place[0] > self.steps[index].place[0]:
            self._end, self._size_read = self.steps[last].place[0], -1
        self._set_events([e for e in self._events if self._start <= e.place[0] < self._end])

    def _set_events(self, events: list[Step]) -> None:
        self._events, self.steps = events, join_steps(events)
