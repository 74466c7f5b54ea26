"""How a scripted agent acts on a review: it writes each comment into the code, above its line."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wrought_tui.store.comments import OPENING

_COMMENT = re.compile(
    r"^On (?P<path>[^:\n]+)(?::(?P<line>\d{1,9})[^:\n]*)?:\n+"
    r"(?P<quote>(?:> (?:[-+ …].*)?\n+)*)(?P<text>.+(?:\n.+)*)",
    re.MULTILINE,
)
_WIDTH = 88


class Remark(NamedTuple):
    path: str
    line: int
    """It is 0 for a whole file, or the whole change."""
    code: str
    """That line's text, by which it is found if it has moved."""
    text: str


def read_remarks(prompt: str) -> list[Remark]:
    """Return each comment's first paragraph, since nothing marks where the last one ends."""
    remarks = []
    for found in _COMMENT.finditer(prompt.partition(OPENING)[2]):
        code = next(iter(re.findall(r"(?m)^> [+ ](.*)", found["quote"])), "")
        remarks.append(Remark(found["path"], int(found["line"] or 0), code, found["text"]))
    return remarks


def add_remarks(files: Mapping[str, str], remarks: Iterable[Remark]) -> dict[str, str]:
    """Return the files' new texts. A remark on none of them goes to the top of the first."""
    lines = {name: text.split("\n") for name, text in files.items()}
    # From the bottom up, so that the numbers still hold.
    for remark in sorted(remarks, key=lambda remark: -remark.line):
        own = lines.get(remark.path) or next(iter(lines.values()))
        at = _find_line(own, remark) if remark.path in lines else 0
        start = f"{own[at].removesuffix(own[at].lstrip())}# "
        # Near the top of a file, Python would take `coding: x` for its encoding.
        text = re.sub(r"(?<=coding)(?=[:=])", " ", f"Review: {' '.join(remark.text.split())}")
        own[at:at] = textwrap.wrap(text, _WIDTH, initial_indent=start, subsequent_indent=start)
    return {name: "\n".join(own) for name, own in lines.items()}


def _find_line(lines: list[str], remark: Remark) -> int:
    named = max(0, min(remark.line, len(lines)) - 1)
    same = (at for at, line in enumerate(lines) if remark.code and line == remark.code)
    return min(same, key=lambda at: abs(at - named), default=named)
