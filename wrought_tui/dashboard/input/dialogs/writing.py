"""A dialog for text of several lines: a comment, or a commit message."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widgets import Static, TextArea

from wrought_tui.dashboard.input.dialogs.base import Dialog, KeyButton
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.styles import MUTED, line
from wrought_tui.system.faults import explain_error
from wrought_tui.text import strip_controls


class _TextBox(TextArea):
    def on_paste(self, event: events.Paste) -> None:
        event.text = strip_controls(event.text.replace("\r\n", "\n").replace("\r", "\n"))


class Writing(Dialog):
    """Its keys have priority and wait for their work, so that a burst keeps its order."""

    AUTO_FOCUS = "TextArea"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "enter", priority=True),
        Binding("ctrl+s", "submit", priority=True),
        Binding("ctrl+j", "break_line", priority=True),
        Binding("backspace", "erase", priority=True),
    ]

    def __init__(
        self,
        title: str,
        intro: list[str],
        text: str,
        save: Callable[[str], object],
        *,
        enter_saves: bool,
        then: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(title)
        self._intro, self._save, self._then, self._enter_saves = intro, save, then, enter_saves
        self._box = _TextBox(text, compact=True, highlight_cursor_line=False)
        self._box.cursor_blink = False
        if enter_saves:
            self._frame.border_subtitle = line("ctrl+j breaks the line")
            self._box.move_cursor(self._box.document.end)

    def compose_body(self) -> ComposeResult:
        lines = (Content.styled(strip_controls(text).expandtabs(4), MUTED) for text in self._intro)
        yield Static(Content("\n").join(lines), classes="intro")
        yield self._box
        yield from self.compose_buttons(
            KeyButton(name_key("dialog_close"), "Go back", "close"),
            KeyButton("enter" if self._enter_saves else "ctrl+s", "Save", "submit"),
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "enter" or self.focused is self._box

    async def action_enter(self) -> None:
        await (self.action_submit() if self._enter_saves else self.action_break_line())

    async def action_break_line(self) -> None:
        await self._take_typed_keys()
        self._box.replace("\n", *self._box.selection, maintain_selection_offset=False)

    async def action_erase(self) -> None:
        await self._take_typed_keys()
        self._box.action_delete_left()

    async def action_submit(self) -> None:
        await self._take_typed_keys()
        try:
            await asyncio.to_thread(self._save, self._box.text)
        except Exception as error:
            self.show_notice(explain_error(error))
        else:
            self._then()
            self.close(done=True)

    async def _take_typed_keys(self) -> None:
        taken = asyncio.Event()
        if self._box.call_later(taken.set):
            await taken.wait()
