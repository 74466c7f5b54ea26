"""Puts other people's text into Markdown, so that it reads well and stays text.

A word that could be markup, a link or a mention becomes code. That needs no backslashes.
"""

import re
from collections.abc import Iterable

from wrought_tui.text import one_line, strip_controls

_CODE_OR_WORD = r"(?<!\S)\(?`[^`\n]+`[.,;:)]*(?!\S)|\S+"
_RISKY = r"[\\`*\[\]<>|~#&$@]|(?<![^\W_])_|_(?![^\W_])|://|www\.|:\w+:"
_FENCED = r"(?ms)^ *```[^\n]*\n(.*?)^ *``` *$"


def format_code(text: str) -> str:
    ticks = "`" * (max([0, *map(len, re.findall("`+", text))]) + 1)
    gap = " " if "`" in text else ""
    return f"{ticks}{gap}{one_line(text, 600)}{gap}{ticks}"


def format_line(text: str, limit: int = 600) -> str:
    def protect(found: re.Match[str]) -> str:
        word = found[0]
        if re.fullmatch(r"\(?`[^`]+`[.,;:)]*", word) or not re.search(_RISKY, word):
            return word
        core = word.rstrip(".,;")
        return format_code(core) + word[len(core) :]

    plain = re.sub(r"\*\*(\w[^*]*)\*\*", r"\1", one_line(text, limit))
    return re.sub(_CODE_OR_WORD, protect, plain)


def format_prose(text: str) -> str:
    """Keep the paragraphs, the lists and the blocks of code."""
    parts = []
    for index, part in enumerate(re.split(_FENCED, strip_controls(text))):
        # A heading's signs and a rule are dropped, and a starred item becomes a plain one.
        plain = re.sub(r"(?m)^[^\S\n]*(?:#+ +|[-=+ \t]+$)", "", part)
        lines = re.sub(r"(?m)^ *\* ", "- ", plain).strip().split("\n")
        as_prose = "\n".join(format_line(line, 5000) for line in lines)
        parts.append(format_block(part.rstrip()) if index % 2 else as_prose)
    return "\n\n".join(filter(None, parts))


def format_block(text: str) -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}text\n{text}\n{fence}" if text else ""


def format_list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {format_line(line)}" for line in lines)
