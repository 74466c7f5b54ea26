"""A painter colours a stream's rows. It reads only the rows near those that are asked for."""

from bisect import bisect_right
from itertools import groupby

from textual.cache import LRUCache

from wrought_tui.dashboard.log.ansi import (
    BLUE,
    CYAN,
    GREEN,
    MAGENTA,
    RED,
    YELLOW,
    AnsiStyle,
    LogLine,
    Spans,
)
from wrought_tui.dashboard.review.patch import CODE, Kind
from wrought_tui.dashboard.review.stream import Stream
from wrought_tui.dashboard.review.words import compare_lines, stress

HEADING_GUTTER = 11
_BLOCK_ROWS = 60
"""A hunk is lexed this many rows at a time."""
_LONGEST_LINE = 4000
_BOLD, _DIM = frozenset({"bold"}), frozenset({"dim"})
_ROW_STYLES = {
    Kind.REMARK: AnsiStyle(effects=_DIM),
    Kind.FILE: AnsiStyle(effects=_BOLD, tint=BLUE),
    Kind.HUNK: AnsiStyle(CYAN, effects=_DIM),
    Kind.KEPT: AnsiStyle(),
    Kind.ADDED: AnsiStyle(GREEN, tint=GREEN),
    Kind.REMOVED: AnsiStyle(RED, tint=RED),
    Kind.DOUBT: AnsiStyle(YELLOW, effects=_BOLD, tint=YELLOW),
    Kind.COMMENT: AnsiStyle(tint=MAGENTA),
    Kind.FOLD: AnsiStyle(CYAN, effects=_DIM),
    Kind.TEXT: AnsiStyle(),
    Kind.GOOD: AnsiStyle(GREEN, effects=_BOLD),
    Kind.BAD: AnsiStyle(RED),
}


class Painter:
    def __init__(self, stream: Stream, *, both_sides: bool) -> None:
        self._stream, self._both_sides = stream, both_sides
        self._blocks: LRUCache[int, dict[int, Spans]] = LRUCache(120)
        digits = max(3, len(str(max((file.last_number for file in stream.files), default=0))))
        self.gutter_width = max(7, 2 + (digits + 1) * (1 + both_sides))

    def paint(self, number: int) -> LogLine:
        row = self._stream.rows[number]
        style = _ROW_STYLES[row.kind]
        cut_from = len(row.text) if len(row.text) > _LONGEST_LINE else 0
        if row.kind not in CODE:
            return LogLine([(row.text[:_LONGEST_LINE], style)], cut_from, style.tint)
        code = [
            (piece, s._replace(tint=style.tint)) for piece, s in self._find_block(number)[number]
        ]
        return LogLine([(row.text[:1], style), *code], cut_from, style.tint)

    def paint_gutter(self, number: int, *, has_cursor: bool) -> LogLine:
        """A gutter has a sign for a doubt or the cursor, and then line numbers or a label."""
        stream = self._stream
        row = stream.rows[number]
        style = _ROW_STYLES[row.kind]
        room = (self.gutter_width if stream.find_file(number) >= 0 else HEADING_GUTTER) - 2
        old, new, half = row.old or "", row.new or "", room // 2 - 1
        numbers = f"{old:>{half}} {new:>{half}}" if self._both_sides else f"{new or old}"
        label_style = style._replace(effects=_DIM)
        if row.kind is Kind.FILE:
            is_test = stream.files[stream.find_file(number)].is_test
            label_style = style._replace(foreground=CYAN if is_test else BLUE)
        elif row.kind is Kind.COMMENT:
            label_style = style._replace(foreground=MAGENTA, effects=_BOLD)
        sign = "▸" if has_cursor else " ", style._replace(foreground=BLUE)
        if number in stream.doubted_rows:
            sign = "?", AnsiStyle(background=YELLOW, effects=_BOLD)
        return LogLine([sign, (f"{row.label or numbers} ".rjust(room + 1), label_style)], 0)

    def _find_block(self, number: int) -> dict[int, Spans]:
        stream = self._stream
        following = bisect_right(stream.hunk_rows, number)
        start = number - (number - stream.hunk_rows[following - 1]) % _BLOCK_ROWS
        if start not in self._blocks:
            end = min([*stream.hunk_rows[following : following + 1], len(stream.rows)])
            block = range(start, min(end, start + _BLOCK_ROWS))
            self._blocks[start] = self._lex([n for n in block if stream.rows[n].kind in CODE])
        return self._blocks[start]

    def _lex(self, block: list[int]) -> dict[int, Spans]:
        from wrought_tui.dashboard.review.syntax import colour_code

        rows = self._stream.rows
        code = {number: rows[number].text[1:_LONGEST_LINE] for number in block}
        path = self._stream.files[self._stream.find_file(block[0])].path
        coloured: dict[int, Spans] = {}
        # Mixed together, the old and the new lines would be no valid code.
        for side in (Kind.REMOVED, Kind.ADDED):
            own = [n for n in block if rows[n].kind in (Kind.KEPT, side)]
            if own and (side is Kind.ADDED or any(rows[n].kind is side for n in own)):
                coloured.update(zip(own, colour_code(path, [code[n] for n in own]), strict=True))
        for _, group in groupby(block, lambda number: rows[number].kind is Kind.KEPT):
            run = list(group)
            old, new = ([n for n in run if rows[n].kind is k] for k in (Kind.REMOVED, Kind.ADDED))
            in_old, in_new = compare_lines([code[n] for n in old], [code[n] for n in new])
            for number, ranges in zip(old + new, in_old + in_new, strict=True):
                if ranges:
                    coloured[number] = stress(coloured[number], ranges)
        return coloured
