"""A log file is read by position and indexed by line, while it may grow or be replaced."""

import errno
import os
import stat
import threading
from array import array
from bisect import bisect_left
from itertools import accumulate
from pathlib import Path

_SAMPLE_BYTES = 512
BLOCK_BYTES = 64 * 1024
"""The index takes eight bytes of memory for each block."""


class LogFile:
    """A LogFile is one generation of a file. Any thread may read it, even once closed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # Non-blocking, so that a pipe in the file's place can't hang the dashboard.
        self._descriptor: int | None = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        # Without the lock, a thread could read a descriptor that was closed and given out again.
        self._lock = threading.Lock()
        self._status = os.fstat(self._descriptor)
        if not stat.S_ISREG(self._status.st_mode):
            self.close()
            raise OSError(errno.EINVAL, "Not a regular file")
        self._sample = self._read_ends(self.size)

    @property
    def size(self) -> int:
        """Return the size at the last `catch_up`."""
        return self._status.st_size

    @property
    def closed(self) -> bool:
        return self._descriptor is None

    def read(self, start: int, end: int) -> bytes:
        """Return these bytes, or fewer if they are gone, which `catch_up` will notice."""
        with self._lock:
            if self._descriptor is None or end <= start:
                return b""
            try:
                return os.pread(self._descriptor, end - start, start)
            except OSError:
                return b""

    def catch_up(self) -> bool:
        """Note any growth. Return False if the path no longer holds what was read from it."""
        try:
            status = self._path.stat()
        except OSError:
            return False
        if not os.path.samestat(status, self._status) or status.st_size < self.size:
            return False
        if (status.st_size, status.st_mtime_ns) == (self.size, self._status.st_mtime_ns):
            return True
        # By its size alone, a file that was emptied and refilled looks like one that grew.
        if self._read_ends(self.size) != self._sample:
            return False
        self._status, self._sample = status, self._read_ends(status.st_size)
        return True

    def close(self) -> None:
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None

    def _read_ends(self, size: int) -> bytes:
        length = min(size, _SAMPLE_BYTES)
        return self.read(0, length) + self.read(size - length, size)


class LineIndex:
    """A LineIndex covers bytes `start` to `end`. It never changes, so threads can share it."""

    def __init__(self, file: LogFile, start: int = 0) -> None:
        self.file = file
        self.start = self.end = start
        self.line_count = 0
        self._newlines_before = array("Q", [0])  # one for each block, the unfinished last included
        self._recent_blocks: dict[int, list[int]] = {}

    def extend_to(self, end: int) -> "LineIndex":
        """Return a copy that reaches to `end`. Only the added bytes are read."""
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
        """Return the number of the line that holds this byte."""
        offset = max(self.start, min(offset, self.end - 1))
        block = (offset - self.start) // BLOCK_BYTES
        before = self.file.read(self._block_start(block), offset)
        return self._newlines_before[block] + before.count(b"\n")

    def line_start(self, line: int) -> int:
        """Return the offset of a line, or `end` for a line past the last."""
        if line <= 0:
            return self.start
        block = bisect_left(self._newlines_before, line) - 1
        starts = self._find_starts_in(block)
        position = line - self._newlines_before[block] - 1
        return starts[position] if position < len(starts) else self.end

    def _block_start(self, block: int) -> int:
        return self.start + block * BLOCK_BYTES

    def _find_starts_in(self, block: int) -> list[int]:
        """Return the offset after each newline of a block."""
        if block not in self._recent_blocks:
            if len(self._recent_blocks) >= 4:
                self._recent_blocks.clear()
            offset = self._block_start(block)
            lines = self.file.read(offset, min(offset + BLOCK_BYTES, self.end)).split(b"\n")[:-1]
            starts = accumulate((len(line) + 1 for line in lines), initial=offset)
            self._recent_blocks[block] = list(starts)[1:]
        return self._recent_blocks[block]
