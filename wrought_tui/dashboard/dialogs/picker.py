"""One out of a list."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static

from wrought_tui.dashboard.dialogs.base import SCROLLING, Choice, Dialog, buttons
from wrought_tui.dashboard.looks import MUTED, fitted, line, prose
from wrought_tui.dashboard.widgets.rows import Rows
from wrought_tui.views.status import LoopView


class Option(NamedTuple):
    label: str
    detail: str
    choose: Callable[[], object]
    preview: Callable[[], object] | None = None


class _Options(Rows):
    def __init__(self, options: list[Option], cursor: int) -> None:
        super().__init__()
        self._options = options
        self._labels = max(line(option.label).cell_length for option in options) + 2
        self.count, self.cursor = len(options), cursor
        self.styles.height = len(options)

    def on_mount(self) -> None:
        self.set_rows(self.count, self.cursor)

    @property
    def selected(self) -> Option | None:
        return self._options[self.cursor] if self._options else None

    def offer(self, options: list[Option]) -> None:
        self._options = options
        self.set_rows(len(options), 0)

    def row(self, index: int, width: int) -> Content:
        option = self._options[index]
        label = fitted(line(option.label), min(self._labels, width))
        return Content.assemble(" ", label, line(option.detail, MUTED))


class Picker(Dialog):
    """About a loop, the choice is a control. Otherwise it runs when the dialog has closed."""

    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING, Binding("enter", "choose")]
    AUTO_FOCUS = "Rows"

    def __init__(
        self,
        title: str,
        options: list[Option],
        *,
        view: LoopView | None = None,
        words: str = "",
        cursor: int = 0,
    ) -> None:
        super().__init__(title, view)
        self._verb, self._words = title, words
        self._list = _Options(options, cursor)

    def body(self) -> ComposeResult:
        if self._words:
            yield Static(prose(self._words), classes="words")
        yield self._list
        yield self.notice
        yield buttons(Choice("esc", "Go back", "close"), Choice("enter", self._verb, "choose"))

    def on_rows_moved(self) -> None:
        if (option := self._list.selected) and option.preview:
            option.preview()

    def on_rows_opened(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        option = self._list.selected
        if option is None or self._outcome is not None:
            return
        if self.view:
            self.attempt(option.choose)
        else:
            self.leave(done=True)
            self.app.call_later(option.choose)
