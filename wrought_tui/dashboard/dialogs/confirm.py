"""A yes or no, for what is hard to undo."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content

from wrought_tui.dashboard.dialogs.base import SCROLLING, Choice, Dialog, buttons
from wrought_tui.dashboard.widgets.page import Block, Page
from wrought_tui.text import strip_controls
from wrought_tui.views.status import LoopView


class Confirm(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [
        *SCROLLING,
        Binding("y", "confirm"),
        Binding("n", "close"),
    ]
    AUTO_FOCUS = "#close"

    def __init__(self, title: str, view: LoopView, words: str, work: Callable[[], object]) -> None:
        super().__init__(title, view)
        self._verb, self._words, self._work = title, words, work

    def body(self) -> ComposeResult:
        yield Page([Block(Content(strip_controls(self._words)))])
        yield self.notice
        yield buttons(Choice("n", "No, go back", "close"), Choice("y", self._verb, "confirm"))

    def action_confirm(self) -> None:
        self.attempt(self._work)
