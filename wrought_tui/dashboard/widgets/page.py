import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from wrought_tui.dashboard.styles import MUTED, fit

_WIDEST_TEXT = 130
_INDENT = 2
_LEAST_TEXT = 30
"""With less room than this beside the labels, a text that must wrap goes below its label."""


class Block(NamedTuple):
    text: Content
    label: str = ""
    """The label must be trusted text. A space aligns the block with labelled ones."""
    label_style: str = MUTED


GAP = Block(Content())


def heading(text: str) -> Block:
    return Block(Content.styled(text, "bold"))


def label_facts(facts: Mapping[str, Content | None]) -> list[Block]:
    """Put each text beside its label, and leave out the empty ones."""
    return [Block(text, label) for label, text in facts.items() if text]


def paragraphs(*groups: Iterable[Block]) -> list[Block]:
    """Join the groups that aren't empty, with a blank line between them."""
    filled = [blocks for blocks in map(list, groups) if blocks]
    return [block for blocks in filled for block in (GAP, *blocks)][1:]


class Page(ScrollView, can_focus=True):
    ALLOW_SELECT = False

    def __init__(self, blocks: Iterable[Block] = (), *, id: str | None = None) -> None:
        super().__init__(id=id)
        self._blocks = list(blocks)
        self._strips: list[Strip] = []
        self._laid_out_for = 0

    def show(self, blocks: Iterable[Block]) -> None:
        blocks = list(blocks)
        # Contents are equal if their text is, whatever their colours.
        if [(b, b.text.spans) for b in blocks] != [(b, b.text.spans) for b in self._blocks]:
            self._blocks, height = blocks, len(self._strips)
            self._laid_out_for = 0
            self._lay_out(self.scrollable_content_region.width)
            self.clear_cached_dimensions()
            # A new layout redraws the whole screen, which a page of the same height doesn't need.
            same_height = self._laid_out_for and len(self._strips) == height
            self.refresh(layout=self.styles.is_auto_height and not same_height)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        self._lay_out(width - self.scrollbar_size_vertical)
        return len(self._strips)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._laid_out_for = 0

    def on_resize(self) -> None:
        self._lay_out(self.scrollable_content_region.width)

    def render_line(self, y: int) -> Strip:
        width = self.scrollable_content_region.width
        self._lay_out(width)
        if (index := self.scroll_offset.y + y) < len(self._strips):
            return self._strips[index].crop_extend(0, width, self.rich_style)
        return Strip.blank(width, self.rich_style)

    def _lay_out(self, width: int) -> None:
        if width <= 0 or width == self._laid_out_for:
            return
        self._laid_out_for = width
        margin = max((len(block.label) + 2 for block in self._blocks), default=0)
        self._strips = [
            strip for block in self._blocks for strip in self._draw(block, margin, width)
        ]
        self.virtual_size = Size(0, len(self._strips))

    def _draw(self, block: Block, margin: int, width: int) -> list[Strip]:
        if not block.label:
            return self._wrap(block.text, min(width, _WIDEST_TEXT))
        label = Content.styled(block.label, block.label_style)
        if width - margin < min(_LEAST_TEXT, block.text.cell_length):
            above = self._wrap(label, width) if block.label.strip() else []
            return above + self._draw_beside(Content(), block.text, _INDENT, width)
        return self._draw_beside(label, block.text, margin, width)

    def _draw_beside(self, label: Content, text: Content, margin: int, width: int) -> list[Strip]:
        lines = self._wrap(text, max(1, min(width - margin, _WIDEST_TEXT)))
        first = self._wrap(fit(label, margin), margin)[0]
        blank = Strip.blank(margin, self.rich_style)
        return [Strip.join([blank if n else first, line]) for n, line in enumerate(lines)]

    def _wrap(self, content: Content, width: int) -> list[Strip]:
        content = _break_long_words(content, width) or Content(" ")
        return Visual.to_strips(self, content, width, None, self.visual_style, pad=True)


def _break_long_words(content: Content, width: int) -> Content:
    """Break a path or a name that is wider than a line at a joint, and not between two letters."""
    breaks = []
    for word in re.finditer(rf"\S{{{width + 1},}}", content.plain):
        start = word.start()
        while word.end() - start > width:
            line = content.plain[start : start + width]
            start += line.rfind("/", 1) + 1 or max(map(line.rfind, ":-_.,=")) + 1 or width
            breaks.append(start)
    return Content("\n").join(content.divide(breaks)) if breaks else content
