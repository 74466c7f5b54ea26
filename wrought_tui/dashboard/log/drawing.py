from typing import NamedTuple

from rich import get_console
from rich.filesize import decimal
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from wrought_tui.dashboard.log.ansi import AnsiStyle, LogLine
from wrought_tui.dashboard.log.colours import LogColours
from wrought_tui.dashboard.log.search import Query

_QUIET = AnsiStyle(effects=frozenset({"dim"}))


class DrawnLine(NamedTuple):
    """A whole line, ready to be cropped to the pane."""

    strip: Strip
    fill: Style
    overflow_sign: Strip
    first_match: list[int]
    """The first search match starts and ends at these columns."""

    def crop(self, left: int, width: int) -> Strip:
        if self.strip.cell_length <= left + width:
            return self.strip.crop_extend(left, left + width, self.fill)
        room = max(0, width - self.overflow_sign.cell_length)
        return Strip.join([self.strip.crop(left, left + room), self.overflow_sign]).crop(0, width)


def describe_cut(line: LogLine) -> str:
    return f" … cut: the line is {decimal(line.cut_from)}" if line.cut_from else ""


def draw_line(
    line: LogLine, colours: LogColours, query: Query | None, *, marked: bool
) -> DrawnLine:
    text = Text(end="")
    for piece, ansi in line.spans:
        text.append(piece, colours.get_style(ansi, marked=marked))
    matches = query.find_all(text.plain) if query else []
    for start, end in matches:
        text.stylize(colours.match, start, end)
    first_match = [_find_column(text, position) for position in matches[0]] if matches else []
    quiet = colours.get_style(_QUIET._replace(tint=line.tint), marked=marked)
    text.append(describe_cut(line), quiet)
    text.expand_tabs(8)
    fill = colours.get_style(AnsiStyle(tint=line.tint), marked=marked)
    sign = Strip([Segment(describe_cut(line) or "›", quiet)])
    return DrawnLine(Strip(text.render(get_console())).apply_style(fill), fill, sign, first_match)


def draw_placeholder(message: str, colours: LogColours, width: int) -> list[Strip]:
    lines = Text(message).wrap(get_console(), max(1, width))
    quiet = colours.get_style(_QUIET)
    return [Strip([Segment(line.plain, quiet)]).crop_extend(0, width, quiet) for line in lines]


def _find_column(text: Text, position: int) -> int:
    before = text[:position]
    before.expand_tabs(8)
    return before.cell_len
