from functools import partial
from typing import Any, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import OptionList, Static

from wrought_tui.dashboard.input.dialogs.base import Dialog, KeyButton, Work
from wrought_tui.dashboard.keymap import bind_keys, name_key
from wrought_tui.dashboard.styles import MUTED, fit, line, prose
from wrought_tui.dashboard.widgets.line_input import LineInput
from wrought_tui.dashboard.widgets.page import Block, Page
from wrought_tui.text import one_line, strip_controls
from wrought_tui.views.status import LoopView


class Confirm(Dialog):
    BINDINGS = bind_keys({"dialog_yes": "confirm", "dialog_no": "close"})
    AUTO_FOCUS = "#close"

    def compose_body(self) -> ComposeResult:
        yield Page([Block(Content(strip_controls(self._text)))])
        yield from self.compose_buttons(
            KeyButton(name_key("dialog_no"), "No, go back", "close"),
            KeyButton(name_key("dialog_yes"), self._title, "confirm"),
        )

    def action_confirm(self) -> None:
        self.attempt(self._work)


class FormField(NamedTuple):
    label: str
    value: str = ""
    placeholder: str = ""


class Form(Dialog):
    """A Form calls `work` with the text of each field."""

    AUTO_FOCUS = "Input"

    def __init__(self, title: str, view: LoopView, text: str, fields: list[FormField], work: Work):
        super().__init__(title, view, text, work)
        self._fields = fields

    def compose_body(self) -> ComposeResult:
        yield Static(prose(self._text), classes="intro")
        for field in self._fields:
            yield Static(line(field.label), classes="label")
            yield LineInput(field.value, placeholder=one_line(field.placeholder), compact=True)
        yield from self.compose_buttons()

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        self.attempt(partial(self._work, *(field.value for field in self.query(LineInput))))


class Choice(NamedTuple):
    label: str
    detail: str
    choose: Work
    preview: Work | None = None


class _ChoiceList(OptionList):
    """A _ChoiceList moves like the other lists: by the same keys, and without wrapping round."""

    def action_cursor_down(self) -> None:
        self.highlighted = (self.highlighted or 0) + 1

    def action_cursor_up(self) -> None:
        self.highlighted = (self.highlighted or 0) - 1

    action_scroll_down, action_scroll_up = action_cursor_down, action_cursor_up
    action_scroll_home, action_scroll_end = OptionList.action_first, OptionList.action_last

    def on_click(self, event: events.Click) -> None:
        # A stray click must not rewind the files, so it takes two to choose.
        if event.chain == 1:
            event.prevent_default()
            self.highlighted = event.style.meta.get("option", self.highlighted)


class Picker(Dialog):
    """A Picker with a `view` runs the choice as a control. Any other closes first."""

    AUTO_FOCUS = "OptionList"
    undo_preview: Work | None = None

    def __init__(self, title: str, choices: list[Choice], cursor: int = 0, **about: Any):
        super().__init__(title, **about)
        self._choices = choices
        width = max(line(choice.label).cell_length for choice in choices) + 2
        rows = (fit(line(choice.label), width) + line(choice.detail, MUTED) for choice in choices)
        self._list = _ChoiceList(*rows, compact=True)
        self._list.highlighted = cursor

    def compose_body(self) -> ComposeResult:
        if self._text:
            yield Static(prose(self._text), classes="intro")
        yield self._list
        yield from self.compose_buttons()

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        if self._result is None and (preview := self._choices[event.option_index].preview):
            preview()

    def on_option_list_option_selected(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        choose = self._choices[self._list.highlighted or 0].choose
        if self._result is not None:
            return
        if self.view:
            self.attempt(choose)
        else:
            self.close(done=True)
            self.app.call_later(choose)

    def action_close(self) -> None:
        if self.undo_preview:
            self.undo_preview()
        super().action_close()


class TextDialog(Dialog):
    BINDINGS = bind_keys({"help": "close", "redline_brief": "close"})
    AUTO_FOCUS = "Page"

    def __init__(self, title: str, blocks: list[Block]) -> None:
        super().__init__(title)
        self._blocks = blocks
        self.show_keys(scrolls="scroll")

    def compose_body(self) -> ComposeResult:
        yield Page(self._blocks)
