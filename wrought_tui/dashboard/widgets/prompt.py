"""The prompt replaces the footer while a search is being typed."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widget import Widget
from textual.widgets import Input, Label

from wrought_tui.dashboard.widgets.line_input import LineInput


class Prompt(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "abandon")]

    def __init__(self, purpose: str, search: Callable[[str], None], back_to: Widget) -> None:
        self.input = LineInput(placeholder=purpose, compact=True, id="search", max_length=200)
        super().__init__(Label("/"), self.input)
        self._search, self._back_to = search, back_to

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(event.value)

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self._back_to)

    def on_descendant_blur(self) -> None:
        if self.screen.focused is not self.input and self.app.app_focus:
            self.remove()

    def action_abandon(self) -> None:
        self._search("")
        self.screen.set_focus(self._back_to)
