"""Puts other people's text into Markdown, so that it reads well and stays text.

A word that could be markup, a link or a mention becomes code. That needs no backslashes.
"""

import re
import textwrap
from collections.abc import Iterable

from wrought_tui.text import one_line, strip_controls

_CODE_OR_WORD = r"(?<!\S)\(?`[^`\n]+`[.,;:)]*(?!\S)|\S+"
_RISKY = r"[\\`*\[\]<>|~#&$@]|(?<![^\W_])_|_(?![^\W_])|://|www\.|:\w+:"
# GitHub draws some languages, such as mermaid, so only those that it merely colours are kept.
_LANGUAGE = r"(?!mermaid|math|geojson|topojson|stl|suggestion)[a-z][a-z0-9+#]{0,15}(?= *\n)"
_BLOCK = (
    rf"(?m)^ *```(?P<language>{_LANGUAGE})?[^\n]*\n(?P<fenced>(?s:.*?))^ *``` *$"
    r"|(?<=\n\n)(?P<indented>(?:(?: {4}|\t)(?!\s*[-*] ).*(?:\n+|\Z))+)"
)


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
    text, parts, start = strip_controls(text), [], 0
    for block in re.finditer(_BLOCK, text):
        code = block["fenced"] if block["indented"] is None else textwrap.dedent(block["indented"])
        parts.append(_format_paragraphs(text[start : block.start()]))
        parts.append(format_block(code.strip("\n").rstrip(), block["language"] or "text"))
        start = block.end()
    return "\n\n".join(filter(None, [*parts, _format_paragraphs(text[start:])]))


def _format_paragraphs(text: str) -> str:
    # A heading's signs and a rule are dropped, and a starred item becomes a plain one.
    plain = re.sub(r"(?m)^[^\S\n]*(?:#+ +|[-=+ \t]+$)", "", text)
    lines = re.sub(r"(?m)^ *\* ", "- ", plain).strip().split("\n")
    return "\n".join(format_line(line, 5000) for line in lines)


def format_block(text: str, language: str = "text") -> str:
    fence = "`" * max([2, *map(len, re.findall("`+", text))]) + "`"
    return f"{fence}{language}\n{text}\n{fence}" if text else ""


def format_list(lines: Iterable[str]) -> str:
    return "\n".join(f"- {format_line(line)}" for line in lines)
