"""Line numbers for a stretch of a file, at eight bytes of memory per 64 KiB."""

from array import array
from bisect import bisect_left
from itertools import accumulate

from wrought_tui.dashboard.log.file import LogFile

BLOCK_BYTES = 64 * 1024


class LineIndex:
    """The lines from byte `start` to byte `end`. It never changes, so threads can share it."""

    def __init__(self, file: LogFile, start: int = 0) -> None:
        self.file = file
        self.start = self.end = start
        self.line_count = 0
        self._newlines_before = array("Q", [0])  # one for each block, the unfinished last included
        self._recent_blocks: dict[int, list[int]] = {}

    def extended(self, end: int) -> "LineIndex":
        """A copy that reaches to `end`. Only the added bytes are read."""
        longer = LineIndex(self.file, self.start)
        counts = longer._newlines_before = self._newlines_before[:]
        offset = self._block_start(len(counts) - 1)
        while offset + BLOCK_BYTES <= end and not self.file.closed:
            counts.append(counts[-1] + self.file.read(offset, offset + BLOCK_BYTES).count(b"\n"))
            offset += BLOCK_BYTES
        unfinished_line = end > self.start and self.file.read(end - 1, end) != b"\n"
        longer.line_count = counts[-1] + self.file.read(offset, end).count(b"\n") + unfinished_line
        longer.end = end
        return longer

    def covers(self, offset: int) -> bool:
        return self.start <= offset < self.end

    def line_at(self, offset: int) -> int:
        """The number of the line that holds this byte."""
        offset = max(self.start, min(offset, self.end - 1))
        block = (offset - self.start) // BLOCK_BYTES
        before = self.file.read(self._block_start(block), offset)
        return self._newlines_before[block] + before.count(b"\n")

    def line_start(self, line: int) -> int:
        """The offset of a line, or `end` for a line past the last."""
        if line <= 0:
            return self.start
        block = bisect_left(self._newlines_before, line) - 1
        starts = self._starts_in(block)
        position = line - self._newlines_before[block] - 1
        return starts[position] if position < len(starts) else self.end

    def _block_start(self, block: int) -> int:
        return self.start + block * BLOCK_BYTES

    def _starts_in(self, block: int) -> list[int]:
        """The offset after each newline of a block."""
        if block not in self._recent_blocks:
            if len(self._recent_blocks) >= 4:
                self._recent_blocks.clear()
            offset = self._block_start(block)
            lines = self.file.read(offset, min(offset + BLOCK_BYTES, self.end)).split(b"\n")[:-1]
            starts = accumulate((len(line) + 1 for line in lines), initial=offset)
            self._recent_blocks[block] = list(starts)[1:]
        return self._recent_blocks[block]
