"""From a program's raw output to the inert text that a terminal would have left on screen."""

import re
from typing import NamedTuple

from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.dashboard.log.pen import Pen
from wrought_tui.text import strip_controls

MAX_LINE_BYTES = 8192

_COLOUR = re.compile(rb"\x1b\[([0-9;:]*)m")
# No part matches a newline, so that removing escapes keeps the count of lines.
_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]?"  # colour and cursor movement
    rb"|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # title, link, clipboard, image
    rb"|[ -/]*[0-~])"
)
_CONTROLS = bytes(code for code in (*range(32), 127) if code not in b"\t\n")


class Line(NamedTuple):
    runs: list[tuple[str, Pen]]
    cut_from: int
    """The line's whole length in bytes if only a part is here, else 0."""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.runs)


def read_line(file: LogFile, start: int, end: int) -> Line:
    if end - start <= MAX_LINE_BYTES:
        return Line(_runs(file.read(start, end)), 0)
    # A progress bar is one long line, of which only the end was left on screen.
    tail = file.read(end - MAX_LINE_BYTES, end)
    if _last_frame_start(tail):
        return Line(_runs(tail), 0)
    return Line(_runs(file.read(start, start + MAX_LINE_BYTES)), end - start)


def searchable(data: bytes) -> str:
    """The text of many lines, line for line, without the cost of their colours."""
    if b"\x1b" in data:
        data = _ESCAPE.sub(b"", data)
    if b"\r" in data:
        lines = data.split(b"\n")
        data = b"\n".join(line.rstrip(b"\r").rpartition(b"\r")[2] for line in lines)
    return data.translate(None, _CONTROLS).decode(errors="replace")


def _last_frame_start(line: bytes) -> int:
    """The offset after the last carriage return that some text follows."""
    start = len(line)
    for frame in reversed(line.split(b"\r")):
        start -= len(frame)
        if _ESCAPE.sub(b"", frame).rstrip(b"\n"):
            return start
        start -= 1
    return 0


def _runs(line: bytes) -> list[tuple[str, Pen]]:
    start = _last_frame_start(line)
    pen = Pen()
    for parameters in _COLOUR.findall(line, 0, start):
        pen = pen.after(parameters.decode())
    runs = []
    for position, piece in enumerate(_COLOUR.split(line[start:].rstrip(b"\n"))):
        if position % 2:
            pen = pen.after(piece.decode())
        elif text := strip_controls(searchable(piece)):
            runs.append((text, pen))
    return runs
