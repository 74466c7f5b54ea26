"""From a decoded line to the cells of one row."""

import re
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console
from rich.filesize import decimal
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from wrought_tui.dashboard.log.decoding import Line
from wrought_tui.dashboard.log.palette import Palette
from wrought_tui.dashboard.log.pen import Pen
from wrought_tui.dashboard.log.search import Query

_QUIET = Pen(effects=frozenset({"dim"}))
_DIFF_PENS = (
    (re.compile(r"diff "), Pen(foreground=4, effects=frozenset({"bold"}))),
    (re.compile(r'(?:---|\+\+\+) (?:"?[ab]/|/dev/null)|index |\\ '), _QUIET),
    (re.compile(r"@@"), Pen(foreground=6)),
    (re.compile(r"\+"), Pen(foreground=2)),
    (re.compile(r"-"), Pen(foreground=1)),
)


@dataclass(frozen=True)
class Row:
    """A whole line, ready to be cropped to the pane."""

    strip: Strip
    fill: Style
    overflow_sign: Strip
    first_hit: tuple[int, int] | None
    """The columns where the first search hit starts and ends."""

    def cropped(self, left: int, width: int) -> Strip:
        if self.strip.cell_length <= left + width:
            return self.strip.crop_extend(left, left + width, self.fill)
        room = max(0, width - self.overflow_sign.cell_length)
        return Strip.join([self.strip.crop(left, left + room), self.overflow_sign]).crop(0, width)


def cut_notice(line: Line) -> str:
    return f" … cut: the line is {decimal(line.cut_from)}" if line.cut_from else ""


def in_diff_colours(line: Line) -> Line:
    text = line.text
    pen = next((pen for start, pen in _DIFF_PENS if start.match(text)), Pen())
    return line._replace(runs=[(text, pen)])


def draw_line(
    line: Line, palette: Palette, console: Console, query: Query | None, *, marked: bool
) -> Row:
    text = Text(end="")
    for piece, pen in line.runs:
        text.append(piece, palette.style(pen, marked=marked))
    hits = query.spans_in(text.plain) if query else []
    for start, end in hits:
        text.stylize(palette.hit, start, end)
    first_hit = (_column(text, hits[0][0]), _column(text, hits[0][1])) if hits else None
    quiet = palette.style(_QUIET, marked=marked)
    text.append(cut_notice(line), quiet)
    text.expand_tabs(8)
    fill = palette.style(Pen(), marked=marked)
    sign = Strip([Segment(cut_notice(line) or "›", quiet)])
    return Row(Strip(text.render(console)).apply_style(fill), fill, sign, first_hit)


def draw_placeholder(message: str, palette: Palette, console: Console, width: int) -> list[Strip]:
    lines = Text(message).wrap(console, max(1, width))
    quiet = palette.style(_QUIET)
    return [Strip([Segment(line.plain, quiet)]).crop_extend(0, width, quiet) for line in lines]


def _column(text: Text, position: int) -> int:
    column = 0
    *before_tabs, rest = text.plain[:position].split("\t")
    for piece in before_tabs:
        column = (column + cell_len(piece)) // 8 * 8 + 8
    return column + cell_len(rest)
