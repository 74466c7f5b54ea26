"""Rows is a list with a cursor, and draws only the rows on screen."""

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

from wrought_tui.dashboard.styles import BUSY, MUTED, fit, line


class Rows(ScrollView, can_focus=True):
    COMPONENT_CLASSES = {"rows--cursor"}  # noqa: RUF012
    HEADED = False
    LINES_ABOVE_CURSOR = 0
    ALLOW_SELECT = False

    class Moved(Message):
        """The operator has moved the cursor."""

    class Opened(Message):
        """The operator has double-clicked a row."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.cursor = 0
        self.count = 0
        self.placeholder = ""

    def draw_heading(self, width: int) -> Content:
        return Content()

    def draw_row(self, index: int, width: int) -> Content:
        raise NotImplementedError

    def draw_below(self, width: int) -> list[Content]:
        """Return lines to fill any space below the last row."""
        return []

    def set_rows(self, count: int, cursor: int) -> None:
        moved = cursor != self.cursor
        self.count, self.cursor = count, max(0, min(cursor, count - 1))
        self.virtual_size = Size(0, count + self.HEADED)
        if moved:
            self._scroll_to_cursor()
        self.refresh()

    def move_to(self, index: int) -> None:
        index = max(0, min(index, self.count - 1))
        if index != self.cursor:
            self.cursor = index
            self.post_message(self.Moved())
        self._scroll_to_cursor()
        self.refresh()

    @property
    def _page(self) -> int:
        return max(1, self.scrollable_content_region.height - self.HEADED)

    def _scroll_to_cursor(self) -> None:
        if self.size.height:
            highest = min(self.scroll_offset.y, self.cursor - self.LINES_ABOVE_CURSOR)
            top = max(0, highest, self.cursor - self._page + 1)
            self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def render_line(self, y: int) -> Strip:
        width, style = self.scrollable_content_region.width, self.visual_style
        index = self.scroll_offset.y + y - self.HEADED
        if not self.count:
            content = Content(" ") + line(self.placeholder if y == 0 else "", MUTED)
        elif self.HEADED and y == 0:
            content = Content(" ") + self.draw_heading(width - 2).stylize_before(MUTED)
        elif index >= self.count:
            below = self.draw_below(width - 2)[index - self.count :]
            content = Content(" ").join([Content(), *below[:1]])
        else:
            pointer = "▸" if index == self.cursor else " "
            content = Content.assemble((pointer, BUSY), self.draw_row(index, width - 2))
            if index == self.cursor:
                style = self.get_visual_style("rows--cursor")
        strips = Visual.to_strips(self, fit(content, width), width, 1, style, pad=True)
        return strips[0] if strips else Strip.blank(width, style.rich_style)

    def on_resize(self) -> None:
        self._scroll_to_cursor()

    def find_row(self, event: events.Click) -> int | None:
        offset = event.get_content_offset(self)
        if offset is None or offset.y < self.HEADED:
            return None
        index = self.scroll_offset.y + offset.y - self.HEADED
        return index if index < self.count else None

    def on_click(self, event: events.Click) -> None:
        if (index := self.find_row(event)) is not None:
            self.move_to(index)
            if event.chain == 2:
                self.post_message(self.Opened())

    def action_scroll_up(self) -> None:
        self.move_to(self.cursor - 1)

    def action_scroll_down(self) -> None:
        self.move_to(self.cursor + 1)

    def action_scroll_home(self) -> None:
        self.move_to(0)

    def action_scroll_end(self) -> None:
        self.move_to(self.count - 1)

    def action_page_up(self) -> None:
        self.move_to(self.cursor - self._page)

    def action_page_down(self) -> None:
        self.move_to(self.cursor + self._page)
