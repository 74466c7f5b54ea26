"""Decoding turns a program's raw output into inert text, with the colours that ANSI gave it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.text import strip_controls

AnsiColour = int | tuple[int, int, int] | None
"""A colour is one of the terminal's 256, an RGB triple, or None for the default."""

RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = range(1, 7)

# Blinking and concealing are left out: a log may neither distract nor hide its text.
_SETS = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 9: "strike"}
_CLEARS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}, 27: {"reverse"}, 29: {"strike"}}


class AnsiStyle(NamedTuple):
    foreground: AnsiColour = None
    background: AnsiColour = None
    effects: frozenset[str] = frozenset()
    tint: AnsiColour = None
    """A trace of this colour lies behind the text. No escape sequence sets it."""
    is_stressed: bool = False
    """The tint is stronger, as behind a changed word."""

    def apply(self, parameters: str) -> "AnsiStyle":
        """Return the style after `ESC [ parameters m`."""
        ansi = self
        fields = iter(parameters.split(";"))
        for field in fields:
            name, *details = field.split(":")
            if len(details) > 4:
                del details[1]  # 38:2:space:r:g:b names a colour space
            code = _parse_number(name)
            ansi = ansi._apply_code(code, map(_parse_number, details or fields))
        return ansi

    def _apply_code(self, code: int, arguments: Iterator[int]) -> "AnsiStyle":
        if code == 0:
            return AnsiStyle()
        if code in _SETS:
            return self._replace(effects=self.effects | {_SETS[code]})
        if code in _CLEARS:
            return self._replace(effects=self.effects - _CLEARS[code])
        if 30 <= code <= 39 or 90 <= code <= 97:
            return self._replace(foreground=_parse_colour(code, arguments))
        if 40 <= code <= 49 or 100 <= code <= 107:
            return self._replace(background=_parse_colour(code, arguments))
        if code == 58:
            _parse_colour(code, arguments)  # An underline's colour: its arguments are not codes.
        return self


def _parse_number(digits: str) -> int:
    return min(int(digits[:9] or 0), 255)


def _parse_colour(code: int, arguments: Iterator[int]) -> AnsiColour:
    colour = code % 10
    if colour < 8:
        return colour + 8 if code >= 90 else colour
    if colour == 9:
        return None
    if next(arguments, None) == 5:
        return next(arguments, None)
    channels = list(islice(arguments, 3))
    return (channels[0], channels[1], channels[2]) if len(channels) == 3 else None


MAX_LINE_BYTES = 8192

_COLOUR = re.compile(rb"\x1b\[([0-9;:]*)m")
# No part matches a newline, so that removing escapes keeps the count of lines.
_ESCAPE = re.compile(
    rb"\x1b(?:\[[0-?]*[ -/]*[@-~]?"  # colour and cursor movement
    rb"|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)"  # title, link, clipboard, image
    rb"|[ -/]*[0-~])"
)
_CONTROLS = bytes(code for code in (*range(32), 127) if code not in b"\t\n")


Spans = list[tuple[str, AnsiStyle]]


class LogLine(NamedTuple):
    spans: Spans
    cut_from: int
    """The whole line's length in bytes if it was cut, else 0."""
    tint: AnsiColour = None
    """The rest of the row has this tint."""

    @property
    def text(self) -> str:
        return "".join(text for text, _ in self.spans)


def read_line(file: LogFile, start: int, end: int) -> LogLine:
    if end - start <= MAX_LINE_BYTES:
        return LogLine(_split_spans(file.read(start, end)), 0)
    # A progress bar is one long line, of which only the end was left on screen.
    tail = file.read(end - MAX_LINE_BYTES, end)
    if _find_last_frame(tail):
        return LogLine(_split_spans(tail), 0)
    return LogLine(_split_spans(file.read(start, start + MAX_LINE_BYTES)), end - start)


def strip_to_text(data: bytes) -> str:
    """Return the text of many lines without their colours, keeping the line count."""
    if b"\x1b" in data:
        data = _ESCAPE.sub(b"", data)
    if b"\r" in data:
        lines = data.split(b"\n")
        data = b"\n".join(line.rstrip(b"\r").rpartition(b"\r")[2] for line in lines)
    return data.translate(None, _CONTROLS).decode(errors="replace")


def _find_last_frame(line: bytes) -> int:
    """Return the offset after the last carriage return that some text follows."""
    start = len(line)
    for frame in reversed(line.split(b"\r")):
        start -= len(frame)
        if _ESCAPE.sub(b"", frame).rstrip(b"\n"):
            return start
        start -= 1
    return 0


def _split_spans(line: bytes) -> Spans:
    start = _find_last_frame(line)
    ansi = AnsiStyle()
    for parameters in _COLOUR.findall(line, 0, start):
        ansi = ansi.apply(parameters.decode())
    spans = []
    for position, piece in enumerate(_COLOUR.split(line[start:].rstrip(b"\n"))):
        if position % 2:
            ansi = ansi.apply(piece.decode())
        elif text := strip_controls(strip_to_text(piece)):
            spans.append((text, ansi))
    return spans
