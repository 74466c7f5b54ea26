"""Every dialog has a frame and buttons, and runs its work off the UI thread."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Static

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.navigation import SCROLLS, scroll
from wrought_tui.dashboard.input.type_ahead import HOLDS_KEYS
from wrought_tui.dashboard.keymap import bind_keys, name_key
from wrought_tui.dashboard.styles import KEY, line, shorten_home
from wrought_tui.loop.messages.to_operator import describe_standing
from wrought_tui.loop.state import Loop
from wrought_tui.system import swap
from wrought_tui.system.faults import explain_error
from wrought_tui.views.overview import name_loop
from wrought_tui.views.status import LoopView

Work = Callable[..., object]
_NO_LONGER_CURRENT = "This is no longer the project's current loop, so nothing will be done."


class KeyButton(Button):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space", "press"),
        Binding("left,h", "app.focus_previous"),
        Binding("right,l", "app.focus_next"),
    ]

    def __init__(self, key: str, label: str, action: str) -> None:
        text = Content.assemble((key, KEY), f" {label}")
        super().__init__(text, id=action, action=f"screen.{action}", compact=True)
        self.active_effect_duration = 0

    def render(self) -> Content:
        # Reversed for the focus, the key's colour would become a patch in the background.
        return Content(str(self.label)) if self.has_focus else Content.from_text(self.label)


def add_toast(
    context: ActionContext, control: Callable[..., Loop | None], done: str = ""
) -> Callable[..., None]:
    """Return a function for a thread, which runs the control and then shows a toast."""

    def work(*arguments: object) -> None:
        loop = control(*arguments)
        context.feed.check_now()
        # Alerts announces a loop that the control has paused or ended.
        if text := done or ("" if loop is None or loop.alert else loop.reason):
            show_toast(context.app, text)
        for note in swap.report_kept_files(Path(loop.checkout)) if loop else ():
            show_toast(context.app, note)

    return work


def _get_progress(loop: Loop) -> object:
    return loop.status, loop.proof, loop.redline, loop.current_iteration, loop.max_iterations


class Dialog(ModalScreen[bool]):
    """A Dialog returns True if its work was done. With a `view`, it acts only on that loop."""

    BINDINGS = bind_keys({name: f"move('{name}')" for name in SCROLLS} | {"dialog_close": "close"})

    def __init__(
        self, title: str, view: LoopView | None = None, text: str = "", work: Work = lambda: None
    ) -> None:
        super().__init__()
        self._title, self.view, self._text, self._work = title, view, text, work
        self.notice = Static(id="notice")
        self._frame = Vertical(id="frame")
        project = view and (Path(view.task.project) if view.task else view.project)
        about = f" · {project.name} {name_loop(view.loop)}" if view and project else ""
        self._frame.border_title = line(f"{title}{about}")
        self.show_keys()
        self._busy = self._gone = False
        self._result: bool | None = None

    def show_keys(self, scrolls: str = "") -> None:
        moves = f"{name_key('down')} {name_key('up')} {scrolls} · " if scrolls else ""
        self._frame.border_subtitle = line(f"{moves}{name_key('dialog_close')} closes")

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.compose_body()

    def compose_buttons(self, *buttons: KeyButton) -> ComposeResult:
        back = KeyButton(name_key("dialog_close"), "Go back", "close")
        buttons = buttons or (back, KeyButton("enter", self._title, "submit"))
        yield self.notice
        yield Horizontal(*buttons, classes="buttons")

    def on_mount(self) -> None:
        # A toast would cover part of the dialog.
        self.app.clear_notifications()
        # Sooner than Textual would, so that keys typed ahead land in the right place.
        self.set_focus(self.query(self.AUTO_FOCUS).first())

    def show_notice(self, text: str) -> None:
        self.notice.update(line(text and f"! {shorten_home(text)}", limit=600))
        self.notice.set_class(bool(text), "-shown")

    def update_loop(self, view: LoopView | None) -> None:
        assert self.view
        before = self.view.loop
        was_gone, self._gone = self._gone, not (view and view.current)
        if view is None or self._gone:
            self.show_notice(_NO_LONGER_CURRENT)
        elif not self._busy and _get_progress(loop := view.loop) != _get_progress(before):
            standing = describe_standing(loop)
            self.show_notice(f"The loop has changed, and is now {standing}. {loop.reason}")
        elif was_gone:
            self.show_notice("")
        self.view = view or self.view

    def attempt(self, work: Callable[[], object], *, stay: bool = False) -> None:
        """Run the work on a thread. If it fails, stay open so that nothing typed is lost."""
        if not self._busy:
            self._busy = True
            self.show_notice("")
            # The app owns the worker, so that a failure is shown even after the dialog closes.
            self.app.run_worker(self._attempt(work, stay), group="" if stay else HOLDS_KEYS)

    async def _attempt(self, work: Callable[[], object], stay: bool) -> None:
        try:
            await asyncio.to_thread(work)
        except Exception as error:
            if self._result is None:
                self.show_notice(explain_error(error))
            else:
                show_toast(self.app, explain_error(error), "error")
        else:
            if not stay:
                self.close(done=True)
        self._busy = False

    def close(self, *, done: bool) -> None:
        if self._result is None:
            self._result = done
            self.on_screen_resume()

    def on_screen_resume(self) -> None:
        # Only the top screen may be dismissed, and another may have opened over this one.
        if self._result is not None and self.app.screen is self:
            self.dismiss(self._result)

    def action_close(self) -> None:
        self.close(done=False)

    async def action_move(self, action: str) -> None:
        for scrolled in self.query("Page, OptionList"):
            await scroll(scrolled, action)
