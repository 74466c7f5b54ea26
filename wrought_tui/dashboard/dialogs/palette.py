"""Every action, narrowed by what is typed.

Textual's own palette searches only names, so "resume" would not find Pause.
"""

from textual.app import ComposeResult
from textual.widgets import Input

from wrought_tui.dashboard.dialogs.picker import Option, Picker


class Palette(Picker):
    AUTO_FOCUS = "Input"

    def __init__(self, options: list[Option]) -> None:
        super().__init__("Actions", options)
        self._all = options
        self._list.can_focus = False
        self._list.placeholder = "No action matches."
        self._frame.border_subtitle = "↑ ↓ select · enter runs · esc closes"

    def body(self) -> ComposeResult:
        yield Input(placeholder="Type to find an action", compact=True)
        yield self._list

    def on_input_changed(self, event: Input.Changed) -> None:
        words = event.value.casefold().replace("-", " ").split()

        def holds_all(text: str) -> bool:
            return all(word in text.casefold() for word in words)

        found = [option for option in self._all if holds_all(f"{option.label} {option.detail}")]
        self._list.offer(sorted(found, key=lambda option: not holds_all(option.label)))

    def on_input_submitted(self) -> None:
        self.action_choose()
