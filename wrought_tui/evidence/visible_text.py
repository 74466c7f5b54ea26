"""The text that a reader of GitHub's Markdown sees. The rest is where orders to an agent hide."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from html.parser import HTMLParser
from itertools import count

from markdown_it import MarkdownIt

from wrought_tui.text import strip_controls

_UNSHOWN = ("audio", "math", "noscript", "rp", "svg", "template", "video")
_BLOCKS = ("blockquote", "details", "div", "ol", "p", "pre", "summary", "table", "ul")
_HEADINGS = tuple(f"h{level}" for level in range(1, 7))
_ROWS = ("br", "li", "tr", "td", "th", "thead", "tbody")
_SIGNS = {"br": "\n", "li": "\n- ", "tr": "\n", "td": " | ", "th": " | ", "img": "(an image)"}
_LISTS = ("ol", "ul")
_PHANTOM = r"\\[hv]?phantom\b[^$]*"  # In a formula, this only takes up room.
# Fillers and variation selectors draw nothing, though Unicode files them as letters and marks.
_BLANK = "[\u034f\u115f\u1160\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"


def drop_invisible(text: str) -> str:
    text = re.sub(_BLANK, "", strip_controls(text))
    return "".join(sign for sign in text if unicodedata.category(sign) not in ("Cf", "Co", "Cn"))


def render_visible_text(markdown: str) -> str:
    """Comments, addresses, attributes and the like are gone, and code keeps its marks."""
    # GitHub shows a footnote only if the text refers to it.
    markdown = re.sub(
        r"(?m)^ {0,3}(\[\^[^\]\s]+\]):.*(?:\n.*\S.*|\n+ {4}.*)*",
        lambda note: note[0] if re.search(rf"{re.escape(note[1])}(?!:)", markdown) else "",
        markdown,
    )
    # With emphasis, a pasted `__init__` would lose its underscores.
    html = MarkdownIt("commonmark").enable("table").disable("emphasis").render(markdown)
    reader = _Reader()
    # Python's parser raises at `<![`, which HTML takes for a comment. An open comment is ended.
    reader.feed(f"{html.replace('<![', '<!?')}<!-- -->")
    reader.close()
    return re.sub(r"\n\s*\n", "\n\n", drop_invisible("".join(reader.parts))).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._open: list[str] = []
        self._counts: Counter[str] = Counter()
        self._numbers: list[Iterator[int] | None] = []
        """Each open list has one, which is None for bullets."""
        self._last_tag = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _LISTS:
            start = dict(attrs).get("start") or ""
            first = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
            self._numbers.append(count(first) if tag == "ol" else None)
        numbers = self._numbers[-1] if tag == "li" and self._numbers else None
        sign = f"\n{next(numbers)}. " if numbers else _SIGNS.get(tag, "")
        self._add(self._mark(tag, "\n\n```\n") or sign)
        self._open.append(tag)
        self._counts[tag] += 1

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # To a browser, `<video/>` is still open.

    def handle_endtag(self, tag: str) -> None:
        """It also ends what was left open inside, such as a `<template>` in a sentence."""
        while self._counts[tag]:
            self._counts[closed := self._open.pop()] -= 1
            if closed in _LISTS:
                self._numbers.pop()
            if closed == tag:
                break
        self._add(self._mark(tag, "```\n\n"))

    def handle_data(self, data: str) -> None:
        data = data if self._counts["code"] else re.sub(_PHANTOM, "", data)
        self._add(data.removeprefix("\n") if self._last_tag in _ROWS else data)

    def _mark(self, tag: str, fence: str) -> str:
        self._last_tag = tag
        if tag == "pre":
            return fence
        if tag == "code":
            return "" if self._counts["pre"] else "`"
        return "\n\n" if tag in (*_BLOCKS, *_HEADINGS) else ""

    def _add(self, text: str) -> None:
        if not any(self._counts[tag] for tag in _UNSHOWN):
            self.parts.append(text)
