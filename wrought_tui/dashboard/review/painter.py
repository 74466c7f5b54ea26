"""A painter colours a patch's rows. It reads only the rows near those that are asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

from textual.cache import LRUCache

from wrought_tui.dashboard.log.ansi import BLUE, CYAN, GREEN, RED, YELLOW, AnsiStyle, Spans
from wrought_tui.dashboard.review.patch import CODE, Kind, Patch

_BLOCK_ROWS = 120
"""A hunk is lexed this many rows at a time."""
_BOLD, _DIM = frozenset({"bold"}), frozenset({"dim"})
_ROW_STYLES = {
    Kind.REMARK: AnsiStyle(effects=_DIM),
    Kind.FILE: AnsiStyle(effects=_BOLD, tint=BLUE),
    Kind.HUNK: AnsiStyle(CYAN, effects=_DIM),
    Kind.KEPT: AnsiStyle(),
    Kind.ADDED: AnsiStyle(GREEN, tint=GREEN),
    Kind.REMOVED: AnsiStyle(RED, tint=RED),
    Kind.DOUBT: AnsiStyle(YELLOW, effects=_BOLD, tint=YELLOW),
}


class Painter:
    def __init__(self, patch: Patch, read_row: Callable[[int], str]) -> None:
        self._patch, self._read_row = patch, read_row
        self._blocks: LRUCache[int, dict[int, Spans]] = LRUCache(60)

    def get_style(self, row: int) -> AnsiStyle:
        return _ROW_STYLES[Kind(self._patch.kinds[row])]

    def paint(self, row: int) -> Spans:
        text, style = self._read_row(row), self.get_style(row)
        if self._patch.kinds[row] not in CODE:
            return [(text, style)]
        code = self._find_block(row)[row]
        return [(text[:1], style), *((piece, s._replace(tint=style.tint)) for piece, s in code)]

    def measure_gutter(self, *, both_sides: bool) -> int:
        digits = max(3, len(str(self._patch.last_number)))
        return max(7, 2 + (digits + 1) * (1 + both_sides))

    def paint_gutter(self, row: int, *, both_sides: bool) -> Spans:
        """A gutter has a sign for a doubt, and then the line's numbers or the file's role."""
        patch, style = self._patch, self.get_style(row)
        room = self.measure_gutter(both_sides=both_sides) - 2
        old, new = patch.old_numbers[row] or "", patch.new_numbers[row] or ""
        if patch.kinds[row] == Kind.FILE:
            is_test = patch.files[bisect_left(patch.file_rows, row)].is_test
            role = style._replace(foreground=CYAN if is_test else BLUE)
            label = ("tests " if is_test else "code  ").rjust(room + 1), role
        else:
            half = room // 2 - 1
            numbers = f"{old:>{half}} {new:>{half}}" if both_sides else f"{new or old}"
            label = f"{numbers} ".rjust(room + 1), style._replace(effects=_DIM)
        if row in patch.doubted_rows:
            return [("?", AnsiStyle(background=YELLOW, effects=_BOLD)), label]
        return [(" ", style), label]

    def _find_block(self, row: int) -> dict[int, Spans]:
        hunks = self._patch.hunk_rows
        following = bisect_right(hunks, row)
        start = row - (row - hunks[following - 1]) % _BLOCK_ROWS
        if start not in self._blocks:
            end = hunks[following] if following < len(hunks) else len(self._patch.kinds)
            self._blocks[start] = self._lex(range(start, min(end, start + _BLOCK_ROWS)))
        return self._blocks[start]

    def _lex(self, block: range) -> dict[int, Spans]:
        from wrought_tui.dashboard.review.syntax import colour_code

        patch = self._patch
        coloured: dict[int, Spans] = {}
        path = patch.files[bisect_right(patch.file_rows, block.start) - 1].path
        # Mixed together, the old and the new lines would be no valid code.
        for side in (Kind.REMOVED, Kind.ADDED):
            rows = [row for row in block if patch.kinds[row] in (Kind.KEPT, side)]
            if rows and (side is Kind.ADDED or any(patch.kinds[row] == side for row in rows)):
                lines = [self._read_row(row)[1:] for row in rows]
                coloured.update(zip(rows, colour_code(path, lines), strict=True))
        return coloured
