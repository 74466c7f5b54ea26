"""Scanning a file for a line, a chunk at a time. Slow, so it belongs in a thread."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from threading import Event
from typing import NamedTuple

from wrought_tui.dashboard.log.decoding import searchable
from wrought_tui.dashboard.log.file import LogFile

CHUNK_BYTES = 256 * 1024
_OVERLAP_BYTES = 4096  # where a line is longer than a chunk, so that no hit falls in the seam


@dataclass(frozen=True)
class Query:
    """Literal text. Case matters only if it holds a capital."""

    text: str

    def first_in(self, text: str) -> int:
        return self._folded(text).find(self.text)

    def last_in(self, text: str) -> int:
        return self._folded(text).rfind(self.text)

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        return [hit.span() for hit in re.finditer(re.escape(self.text), self._folded(text))]

    def _folded(self, text: str) -> str:
        # İ is the one letter that gets longer in lower case, which would shift every position.
        return text.replace("İ", "i").lower() if self.text == self.text.lower() else text


class Chunk(NamedTuple):
    start: int
    data: bytes
    text: str

    def line_offset(self, position: int) -> int:
        """Where in the file the line begins that holds this position of `text`."""
        rest = self.data.split(b"\n", self.text.count("\n", 0, position))[-1]
        return self.start + len(self.data) - len(rest)


@dataclass(frozen=True)
class Scan:
    file: LogFile
    cancelled: Event

    def after(self, offset: int, locate: Callable[[str], int]) -> int | None:
        """The first line from `offset` on, wrapping, where `locate` gives a position and not -1."""
        return first_hit(chain(self.chunks(offset, self.file.size), self.chunks(0, offset)), locate)

    def before(self, offset: int, locate: Callable[[str], int]) -> int | None:
        chunks = chain(self._backwards(0, offset), self._backwards(offset, self.file.size))
        return first_hit(chunks, locate)

    def chunks(self, start: int, end: int) -> Iterator[Chunk]:
        """Whole lines, as far as they fit in a chunk."""
        while start < end and not self.cancelled.is_set():
            data = self.file.read(start, min(start + CHUNK_BYTES, end))
            step = CHUNK_BYTES
            if start + step < end:
                whole_lines = data.rfind(b"\n") + 1
                step = whole_lines or CHUNK_BYTES - _OVERLAP_BYTES
                data = data[:whole_lines] or data
            yield Chunk(start, data, searchable(data))
            start += step

    def _backwards(self, start: int, end: int) -> Iterator[Chunk]:
        while start < end and not self.cancelled.is_set():
            offset = max(start, end - CHUNK_BYTES)
            data = self.file.read(offset, end)
            end = offset
            if offset > start:
                partial_line = data.find(b"\n", 0, -1) + 1
                offset, data = offset + partial_line, data[partial_line:]
                end += partial_line or _OVERLAP_BYTES
            yield Chunk(offset, data, searchable(data))


def first_hit(chunks: Iterator[Chunk], locate: Callable[[str], int]) -> int | None:
    for chunk in chunks:
        if (position := locate(chunk.text)) >= 0:
            return chunk.line_offset(position)
    return None
