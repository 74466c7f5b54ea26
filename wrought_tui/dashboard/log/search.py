"""A search scans a file a chunk at a time. It is slow, so it belongs in a thread."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from threading import Event
from typing import NamedTuple

from wrought_tui.dashboard.log.ansi import strip_to_text
from wrought_tui.dashboard.log.file import LogFile

CHUNK_BYTES = 256 * 1024
_OVERLAP_BYTES = 4096  # where a line is longer than a chunk, so that no match falls in the seam


class Query(NamedTuple):
    """A Query is literal text. Case matters only if it holds a capital."""

    text: str

    def find_first(self, text: str) -> int:
        return self._fold_case(text).find(self.text)

    def find_last(self, text: str) -> int:
        return self._fold_case(text).rfind(self.text)

    def find_all(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for match in re.finditer(re.escape(self.text), self._fold_case(text))]

    def _fold_case(self, text: str) -> str:
        # İ is the one letter that gets longer in lower case, which would shift every position.
        return text.replace("İ", "i").lower() if self.text == self.text.lower() else text


class Chunk(NamedTuple):
    start: int
    data: bytes
    text: str

    def find_line_offset(self, position: int) -> int:
        """Return the file offset of the line that holds this position of `text`."""
        rest = self.data.split(b"\n", self.text.count("\n", 0, position))[-1]
        return self.start + len(self.data) - len(rest)


class Scanner(NamedTuple):
    file: LogFile
    cancelled: Event

    def find_after(self, offset: int, locate: Callable[[str], int]) -> int | None:
        """Return the first line from `offset` on, wrapping round, where `locate` finds a match."""
        chunks = chain(self.read_chunks(offset, self.file.size), self.read_chunks(0, offset))
        return find_first_match(chunks, locate)

    def find_before(self, offset: int, locate: Callable[[str], int]) -> int | None:
        chunks = chain(self._read_back(0, offset), self._read_back(offset, self.file.size))
        return find_first_match(chunks, locate)

    def read_chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Yield chunks that end at a line's end, unless one line is longer than a chunk."""
        while start < end and not self.cancelled.is_set():
            data = self.file.read(start, min(start + CHUNK_BYTES, end))
            step = CHUNK_BYTES
            if start + step < end:
                whole_lines = data.rfind(b"\n") + 1
                step = whole_lines or CHUNK_BYTES - _OVERLAP_BYTES
                data = data[:whole_lines] or data
            yield Chunk(start, data, strip_to_text(data))
            start += step

    def _read_back(self, start: int, end: int) -> Iterator[Chunk]:
        while start < end and not self.cancelled.is_set():
            offset = max(start, end - CHUNK_BYTES)
            data = self.file.read(offset, end)
            end = offset
            if offset > start:
                partial_line = data.find(b"\n", 0, -1) + 1
                offset, data = offset + partial_line, data[partial_line:]
                end += partial_line or _OVERLAP_BYTES
            yield Chunk(offset, data, strip_to_text(data))


def find_first_match(chunks: Iterator[Chunk], locate: Callable[[str], int]) -> int | None:
    for chunk in chunks:
        if (position := locate(chunk.text)) >= 0:
            return chunk.find_line_offset(position)
    return None
