"""A long text: the help, or a brief."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from wrought_tui.dashboard.dialogs.base import SCROLLING, Dialog
from wrought_tui.dashboard.widgets.page import Block, Page


class Reader(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING, Binding("b,question_mark,f1", "close")]
    AUTO_FOCUS = "Page"

    def __init__(self, title: str, blocks: list[Block]) -> None:
        super().__init__(title)
        self._blocks = blocks
        self._frame.border_subtitle = "j k scroll · esc closes"

    def body(self) -> ComposeResult:
        yield Page(self._blocks)
