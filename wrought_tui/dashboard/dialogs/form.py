"""A line or two to fill in."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.widgets import Input, Static

from wrought_tui.dashboard.dialogs.base import Choice, Dialog, buttons
from wrought_tui.dashboard.looks import line, prose
from wrought_tui.text import one_line, strip_controls
from wrought_tui.views.status import LoopView


class Field(NamedTuple):
    label: str
    value: str = ""
    placeholder: str = ""


class _Line(Input):
    def on_paste(self, event: events.Paste) -> None:
        # Input would keep the first line and drop the rest without a word.
        event.text = strip_controls(" ".join(event.text.expandtabs(1).splitlines()))


class Form(Dialog):
    AUTO_FOCUS = "Input"

    def __init__(
        self,
        title: str,
        view: LoopView,
        words: str,
        fields: list[Field],
        work: Callable[..., object],
    ) -> None:
        """`work` gets the text of each field."""
        super().__init__(title, view)
        self._verb, self._words, self._fields, self._work = title, words, fields, work

    def body(self) -> ComposeResult:
        yield Static(prose(self._words), classes="words")
        for field in self._fields:
            yield Static(line(field.label), classes="label")
            yield _Line(field.value, placeholder=one_line(field.placeholder), compact=True)
        yield self.notice
        yield buttons(Choice("esc", "Go back", "close"), Choice("enter", self._verb, "submit"))

    def on_input_submitted(self) -> None:
        self.action_submit()

    def action_submit(self) -> None:
        self.attempt(partial(self._work, *(field.value for field in self.query(Input))))
