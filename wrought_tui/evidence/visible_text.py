"""The text that a reader of GitHub's Markdown sees. The rest is where orders to an agent hide."""

import re
import unicodedata
from html.parser import HTMLParser

from markdown_it import MarkdownIt

from wrought_tui.text import strip_controls

_UNSHOWN = ("audio", "math", "noscript", "object", "rp", "svg", "template", "video")
_BLOCKS = ("blockquote", "details", "div", "ol", "p", "pre", "summary", "table", "ul")
_HEADINGS = tuple(f"h{level}" for level in range(1, 7))
_ROWS = ("br", "li", "tr", "td", "th", "thead", "tbody")
_SIGNS = {"br": "\n", "li": "\n- ", "tr": "\n", "td": " | ", "th": " | "}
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
    reader.feed(f"{html}<!-- -->")  # This ends a comment that was left open.
    reader.close()
    return re.sub(r"\n\s*\n", "\n\n", drop_invisible("".join(reader.parts))).strip()


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._unshown = 0
        self._last_tag = ""
        self._is_block_of_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._unshown += tag in _UNSHOWN
        self._is_block_of_code |= tag == "pre"
        self._add(self._mark(tag, "\n\n```\n") or _SIGNS.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._add(self._mark(tag, "```\n\n"))
        self._is_block_of_code &= tag != "pre"
        self._unshown -= bool(self._unshown) and tag in _UNSHOWN

    def handle_data(self, data: str) -> None:
        self._add(data.removeprefix("\n") if self._last_tag in _ROWS else data)

    def _mark(self, tag: str, fence: str) -> str:
        self._last_tag = tag
        if tag == "pre":
            return fence
        if tag == "code":
            return "" if self._is_block_of_code else "`"
        return "\n\n" if tag in (*_BLOCKS, *_HEADINGS) else ""

    def _add(self, text: str) -> None:
        if not self._unshown:
            self.parts.append(text)
