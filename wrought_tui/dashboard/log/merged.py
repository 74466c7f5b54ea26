"""A task's two agent logs, read as one file in the order of time."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.fields import parse_object, text
from wrought_tui.clients.lines import find_line_starts, read_lines_after
from wrought_tui.dashboard.log.file import LogFile

_MOST_TURNS = 50
"""The agents take turns, and rarely more than one. Any beyond these are not put in order."""


class _Piece(NamedTuple):
    file: LogFile
    start: int
    end: int


class MergedLog(LogFile):
    """The fixer's lines come first within a second, since the writer begins as it stops."""

    def __init__(self, path: Path, writers_path: Path) -> None:
        self._fixer, self._writers_path = LogFile(path), writers_path
        self._writer: LogFile | None = None
        self._pieces: list[_Piece] = []
        self._sizes = -1, -1
        self.catch_up()

    @property
    def size(self) -> int:
        return sum(piece.end - piece.start for piece in self._pieces)

    @property
    def closed(self) -> bool:
        return self._fixer.closed

    def read(self, start: int, end: int) -> bytes:
        parts = []
        for file, first, last in self._pieces:
            parts.append(file.read(first + max(0, start), min(last, first + end)))
            start, end = start - (last - first), end - (last - first)
        return b"".join(parts)

    def is_writers(self, offset: int) -> bool:
        for file, first, last in self._pieces:
            if (offset := offset - (last - first)) < 0:
                return file is self._writer
        return False

    def catch_up(self) -> bool:
        with suppress(OSError):
            self._writer = self._writer or LogFile(self._writers_path)
        if not (self._fixer.catch_up() and (not self._writer or self._writer.catch_up())):
            return False
        sizes = self._fixer.size, self._writer.size if self._writer else 0
        if sizes == self._sizes:
            return True
        before, self._pieces, self._sizes = self._pieces, self._merge(), sizes
        # What was read keeps its place only if nothing but the last piece has grown.
        starts = [(piece.file, piece.start) for piece in self._pieces[: len(before)]]
        ends_agree = before[:-1] == self._pieces[: max(0, len(before) - 1)]
        return ends_agree and starts == [(piece.file, piece.start) for piece in before]

    def close(self) -> None:
        for file in filter(None, (self._fixer, self._writer)):
            file.close()

    def _merge(self) -> list[_Piece]:
        fixer = _list_whole_lines(self._fixer)
        if not self._writer:
            return [fixer] if fixer.end else []
        writer, pieces = _list_whole_lines(self._writer), []
        for _ in range(_MOST_TURNS):
            if writer.start == writer.end:
                break
            cut = _find_cut(fixer, _read_time(writer.file, writer.start), takes_ties=True)
            pieces.append(fixer._replace(end=cut))
            fixer = fixer._replace(start=cut)
            if fixer.start == fixer.end:
                break
            cut = _find_cut(writer, _read_time(fixer.file, fixer.start), takes_ties=False)
            pieces.append(writer._replace(end=cut))
            writer = writer._replace(start=cut)
        return [piece for piece in (*pieces, fixer, writer) if piece.start < piece.end]


def _list_whole_lines(file: LogFile) -> _Piece:
    return _Piece(file, 0, _find_line_start(file, file.size))


def _find_line_start(file: LogFile, offset: int) -> int:
    return next(find_line_starts(file.read, offset))


def _read_time(file: LogFile, offset: int) -> str:
    """Return the time of the line that holds this byte. Ours sort as text."""
    line = next(read_lines_after(file.read, _find_line_start(file, offset), file.size), None)
    return text(parse_object(line.data or b""), "at") if line else ""


def _find_cut(piece: _Piece, time: str, *, takes_ties: bool) -> int:
    """Return the offset at which the piece's lines up to this time end."""
    search = bisect_right if takes_ties else bisect_left
    return search(range(piece.end), time, piece.start, key=partial(_read_time, piece.file))
