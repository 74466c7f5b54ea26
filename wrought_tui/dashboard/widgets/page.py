"""A page shows scrolling text with labels in a margin."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from wrought_tui.dashboard.styles import MUTED, fit

_WIDEST_TEXT = 130


class Block(NamedTuple):
    text: Content
    label: str = ""
    """The label must be trusted text. A space aligns the block with labelled ones."""
    label_style: str = MUTED


GAP = Block(Content())


def heading(text: str) -> Block:
    return Block(Content.styled(text, "bold"))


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
        if _pair_with_spans(blocks) != _pair_with_spans(self._blocks):
            self._blocks = blocks
            self._laid_out_for = 0
            self._lay_out(self.scrollable_content_region.width)
            self.clear_cached_dimensions()
            self.refresh(layout=self.styles.is_auto_height)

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
        margin = margin if block.label else 0
        room = max(1, min(width - margin, _WIDEST_TEXT))
        lines = self._wrap(block.text or Content(" "), room)
        if not margin:
            return lines
        label = self._wrap(fit(Content.styled(block.label, block.label_style), margin), margin)
        blank = Strip.blank(margin, self.rich_style)
        return [Strip.join([blank if n else label[0], line]) for n, line in enumerate(lines)]

    def _wrap(self, content: Content, width: int) -> list[Strip]:
        return Visual.to_strips(self, content, width, None, self.visual_style, pad=True)


def _pair_with_spans(blocks: list[Block]) -> list[object]:
    # Contents are equal if their text is, whatever their colours.
    return [(block, block.text.spans) for block in blocks]
