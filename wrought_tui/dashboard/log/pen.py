"""What ANSI's colour sequences (SGR) say about the text that follows them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

Ink = int | tuple[int, int, int] | None
"""One of the terminal's 256 colours, an RGB colour, or the default."""

# Blinking and concealing are left out: a log may neither distract nor hide its text.
_SETS = {1: "bold", 2: "dim", 3: "italic", 4: "underline", 7: "reverse", 9: "strike"}
_CLEARS = {22: {"bold", "dim"}, 23: {"italic"}, 24: {"underline"}, 27: {"reverse"}, 29: {"strike"}}


@dataclass(frozen=True)
class Pen:
    foreground: Ink = None
    background: Ink = None
    effects: frozenset[str] = frozenset()

    def after(self, parameters: str) -> "Pen":
        """The pen after `ESC [ parameters m`."""
        pen = self
        fields = iter(parameters.split(";"))
        for field in fields:
            name, *details = field.split(":")
            if len(details) > 4:
                del details[1]  # 38:2:space:r:g:b names a colour space
            code = _number(name)
            pen = pen._with(code, map(_number, details or fields))
        return pen

    def _with(self, code: int, arguments: Iterator[int]) -> "Pen":
        if code == 0:
            return Pen()
        if code in _SETS:
            return replace(self, effects=self.effects | {_SETS[code]})
        if code in _CLEARS:
            return replace(self, effects=self.effects - _CLEARS[code])
        if 30 <= code <= 39 or 90 <= code <= 97:
            return replace(self, foreground=_ink(code, arguments))
        if 40 <= code <= 49 or 100 <= code <= 107:
            return replace(self, background=_ink(code, arguments))
        if code == 58:
            _ink(code, arguments)  # An underline's colour: its arguments are not codes.
        return self


def _number(digits: str) -> int:
    return min(int(digits[:9] or 0), 255)


def _ink(code: int, arguments: Iterator[int]) -> Ink:
    colour = code % 10
    if colour < 8:
        return colour + 8 if code >= 90 else colour
    if colour == 9:
        return None
    if next(arguments, None) == 5:
        return next(arguments, None)
    channels = list(islice(arguments, 3))
    return (channels[0], channels[1], channels[2]) if len(channels) == 3 else None
