"""Syntax colours. They load Pygments, so this is imported on use."""

import re
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from posixpath import basename
from typing import ClassVar

from textual.highlight import HighlightTheme, guess_language, highlight

from wrought_tui.dashboard.log.ansi import BLUE, CYAN, MAGENTA, YELLOW, AnsiStyle, Spans

_LONGEST_LINE = 400
"""Some lexers take far more than linear time, so a longer line stays plain."""
# Red and green are left to mean removed and added.
_STYLES = {
    "Comment": AnsiStyle(effects=frozenset({"dim", "italic"})),
    "Keyword": AnsiStyle(MAGENTA),
    "Operator.Word": AnsiStyle(MAGENTA),
    "Literal.String": AnsiStyle(YELLOW),
    "Literal.Number": AnsiStyle(CYAN),
    "Name.Builtin": AnsiStyle(CYAN),
    "Name.Attribute": AnsiStyle(CYAN),
    **dict.fromkeys(("Name.Function", "Name.Class", "Name.Decorator", "Name.Tag"), AnsiStyle(BLUE)),
    "Generic.Heading": AnsiStyle(BLUE),
    "Generic.Subheading": AnsiStyle(BLUE),
}
# Pygments knows these by file name only, and searching that way would load every lexer.
_SUFFIXES = {"yml": "yaml", "h": "c", "cc": "cpp", "mjs": "js", "cjs": "js", "kt": "kotlin"}


class _TokenNames(HighlightTheme):
    STYLES: ClassVar = {tuple(name.split(".")): name for name in _STYLES}  # type: ignore[misc]


def colour_code(path: str, lines: list[str]) -> list[Spans]:
    """Split each of a file's consecutive lines into pieces of one colour."""
    language = _find_language(basename(path).rpartition(".")[2].lower())
    code = "\n".join(line if len(line) <= _LONGEST_LINE else "" for line in lines)
    if language == "default":
        return [[(line, AnsiStyle())] for line in lines]
    opening = '"""' if language == "python" and _begins_in_docstring(code) else ""
    content = highlight(opening + code, language=language, theme=_TokenNames, tab_size=0)
    styles = [AnsiStyle()] * (len(opening + code) + 1)
    for start, end, name in content.spans:
        if name in _STYLES:
            styles[start:end] = [_STYLES[str(name)]] * (end - start)
    coloured, start = [], len(opening)
    for line, lexed in zip(lines, code.split("\n"), strict=True):
        coloured.append(
            _split(line, styles[start : start + len(line)]) if lexed else [(line, AnsiStyle())]
        )
        start += len(lexed) + 1
    return coloured


@lru_cache(100)
def _find_language(suffix: str) -> str:
    return guess_language("", f"file.{_SUFFIXES.get(suffix, suffix)}")


def _begins_in_docstring(code: str) -> bool:
    """A hunk often does, and its code would then be taken for the string."""
    before, quotes, after = code.partition('"""')
    ends_line = not after.partition("\n")[0].strip(" ,)")
    opens = re.search(r"(?:[:=(\[,]\s*|\b[rfb]{1,2})\Z", before[-200:])
    return bool(quotes and before and ends_line and not opens)


def _split(line: str, styles: list[AnsiStyle]) -> Spans:
    runs = groupby(zip(line, styles, strict=True), key=itemgetter(1))
    return [("".join(character for character, _ in run), style) for style, run in runs]
