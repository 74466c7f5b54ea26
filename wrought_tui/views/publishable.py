"""Makes an agent's words fit for a project's history, where some words act and none are unsaid."""

import re
import textwrap
from collections.abc import Iterable

from wrought_tui.system.masking import mask
from wrought_tui.text import strip_controls

WIDTH = 72
_CODE = r"(?ms)(^[ \t]*(?:```|~~~)[^\n]*\n.*?(?:^[ \t]*(?:```|~~~)+[ \t]*$|\Z))"
_INVISIBLE = "[\u00ad\u200b\u200e\u200f\u2028\u2029\u2060\ufeff\U000e0000-\U000e007f]"
# The keywords of GitHub and of GitLab.
_CLOSES = r"\b(?:clos(?:e[sd]?|ing)|fix(?:e[sd]|ing)?|resolv(?:e[sd]?|ing)|implement(?:s|ed|ing)?)"
_ISSUE = r"(?:[\w./-]*#\d|GH-\d|https?://\S+/(?:issues|pull|work_items)/\d)"
_CLAIM = (
    r"\b(?:wrought-(?:task|proof|assignment|passed-on)|change-id|on-behalf-of|skip-checks|(?:signed"
    r"-off|co-\w+|authored|reviewed|acked|tested|approved|reported|suggested|helped)-by)"
)
# Git reads no trailer below its scissors.
_DROPPED_LINE = rf"(?im)^(?:[^\w\n]*(?:{_CLAIM}[*_ \t]*:|Generated with \[)|.*-- >8 --).*\n?"
_SKIPS_CI = r"(?i) ?\[(?:(?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]"
_OUTPUT = (
    r"(?m)^\s*(?:\$ \S|Traceback \(most|(?:FAILED|ERROR|PASSED) \S+::|--- (?:FAIL|PASS):|E {3}"
    r"|=*\s*\d+ (?:passed|failed)\b.* in \d|Ran \d+ tests? in|test result: |Tests: +\d|ok\s+\S+\t)"
)
_PRIVATE = ("/home", "/Users", "/root", "/tmp", "/private", "/var/folders")
_ITEM = r"\s*(?:[-*+•]|\d+[.)]) +"


def make_publishable(text: str, roots: Iterable[str], private: Iterable[str] = ()) -> str:
    """Paths under `roots` become relative, and those under `private` keep only their last name."""
    text = mask(re.sub(_INVISIBLE, "", strip_controls(text)))
    for root in sorted(roots, key=len, reverse=True):
        start = rf"(?<![\w.])(?:file://)?{re.escape(root)}"
        text = re.sub(rf"{start}(?![\w-])", ".", re.sub(rf"{start}/(?=\S)", "", text))
    folders = "|".join(re.escape(name) for name in (*_PRIVATE, *private) if name.strip("/"))
    text = re.sub(rf"(?<![\w./])(?:file://)?(?:{folders})/(?:[^\s/]+/)+", "", text)
    text = re.sub(_DROPPED_LINE, "", re.sub(_SKIPS_CI, "", text))
    text = re.sub(rf"(?i)({_CLAIM})\s*:", r"\1", text)  # Wrapping might bring it to a line's start.
    subject, _, body = text.strip().partition("\n")
    kept = [block for block in _split_blocks(body) if not re.search(_OUTPUT, block)]
    return defuse_closing("\n\n".join([subject, *kept]))


def defuse_closing(text: str) -> str:
    """Keep each reference to an issue, but part it from the keyword that would close the issue."""
    text = re.sub(rf"(?im)(?<=\n){_CLOSES}(:? +)(?={_ISSUE}\S*$)", r"Refs\1", text)
    gap = r"([\s:*_`]+)(?:issues?\s+)?"
    return re.sub(rf"(?i)({_CLOSES}){gap}(?=[\[<]?{_ISSUE})", r"\1\2ticket ", text)


def wrap_body(body: str) -> str:
    return "\n\n".join(
        block if re.match(r"\s*(?:```|~~~)", block) else _wrap_block(block)
        for block in _split_blocks(body)
    )


def _split_blocks(text: str) -> list[str]:
    """Return the paragraphs, and each fenced block whole."""
    blocks: list[str] = []
    for index, part in enumerate(re.split(_CODE, text)):
        blocks += [part] if index % 2 else re.split(r"\n\s*\n", part)
    return [block.strip("\n").rstrip() for block in blocks if block.strip()]


def _wrap_block(block: str) -> str:
    pieces: list[tuple[str | None, str]] = []  # Each has its hanging indent, or None to stay as is.
    for line in block.split("\n"):
        hanging = pieces[-1][0] if pieces else None
        if item := re.match(_ITEM, line):
            pieces.append((" " * item.end(), line))
        elif line.startswith(("    ", "\t", "|", ">")) and not hanging:
            pieces.append((None, line))
        elif hanging is None or re.match(r"(?:BREAKING CHANGE|Refs)\b", line):
            pieces.append(("", line))
        else:
            pieces[-1] = hanging, f"{pieces[-1][1].rstrip()} {line.strip()}"
    wrapper = textwrap.TextWrapper(WIDTH, break_long_words=False, break_on_hyphens=False)
    lines = []
    for hanging, text in pieces:
        wrapper.subsequent_indent = hanging or ""
        # Git takes a line that starts with `#` for a comment, when the message is next edited.
        glued = text.replace(" #", "\0#")
        lines.append(text if hanging is None else wrapper.fill(glued).replace("\0", " "))
    return "\n".join(lines)
