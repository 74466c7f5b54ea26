"""Whole lines from any place in a file, forwards or backwards."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

MAX_LINE_BYTES = 16_000_000
_BLOCK_BYTES = 32_768

Read = Callable[[int, int], bytes]
"""Returns the bytes from one offset to another, or fewer if the file has shrunk."""


class Line(NamedTuple):
    start: int
    end: int
    data: bytes | None
    """None for a line that is too long to hold."""


def read_lines_after(read: Read, start: int, size: int) -> Iterator[Line]:
    """Yield the lines from `start` on. A last line with no newline is still being written."""
    for offset in range(start, size, _BLOCK_BYTES):
        block, found = read(offset, min(offset + _BLOCK_BYTES, size)), -1
        while (found := block.find(b"\n", found + 1)) >= 0:
            yield _read_line(read, start, offset + found + 1)
            start = offset + found + 1


def read_lines_before(read: Read, end: int, floor: int = 0) -> Iterator[Line]:
    """Yield the whole lines between `floor` and `end`, last first."""
    line_end = None
    for start in find_line_starts(read, end, floor):
        if line_end is not None:
            yield _read_line(read, start, line_end)
        line_end = start


def find_line_starts(read: Read, end: int, floor: int = 0) -> Iterator[int]:
    """Yield each offset up to `end` at which a line starts, last first."""
    for block_end in range(end, floor, -_BLOCK_BYTES):
        offset = max(floor, block_end - _BLOCK_BYTES)
        block, found = read(offset, block_end), None
        while (found := block.rfind(b"\n", 0, found)) >= 0:
            yield offset + found + 1
    if not floor:
        yield 0


def _read_line(read: Read, start: int, end: int) -> Line:
    return Line(start, end, read(start, end) if end - start <= MAX_LINE_BYTES else None)
