"""What all dialogs share: a frame, buttons with keys, and a control run off the UI thread."""

import asyncio
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Static

from wrought_tui.dashboard import keys
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.looks import BUSY, KEY, homely, line
from wrought_tui.loop.model import Loop
from wrought_tui.system.faults import explain_error
from wrought_tui.views.status import LoopView

SCROLLING = keys.bindings(
    tuple(key for key in keys.MOVING if key.action.startswith("move")), priority=False
)


class Choice(Static, can_focus=True):
    """A button that names its key."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,space", "choose"),
        Binding("left,h", "app.focus_previous"),
        Binding("right,l", "app.focus_next"),
    ]

    def __init__(self, key: str, label: str, action: str) -> None:
        super().__init__(id=action)
        self._words = Content.assemble((f" {key}", KEY), f" {label} ")
        self._action = action

    def render(self) -> Content:
        return (
            Content.styled(self._words.plain, f"bold reverse {BUSY}")
            if self.has_focus
            else self._words
        )

    async def on_click(self) -> None:
        await self.action_choose()

    async def action_choose(self) -> None:
        await self.screen.run_action(self._action)


def buttons(*choices: Choice, classes: str = "") -> Widget:
    return Horizontal(*choices, classes=f"buttons {classes}")


def _standing(loop: Loop) -> object:
    return loop.status, loop.redline, loop.current_iteration, loop.max_iterations


class Dialog(ModalScreen[bool]):
    """Its result is True if its work was done. One about a loop acts on that loop or on none."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q", "close")]

    def __init__(self, title: str, view: LoopView | None = None) -> None:
        super().__init__()
        self.view = view
        self.notice = Static(id="notice")
        self._frame = Vertical(id="frame")
        about = f" · {view.project.name} {view.loop.finding_id}" if view else ""
        self._frame.border_title = line(f"{title}{about}")
        self._frame.border_subtitle = "esc closes"
        self._busy = self._gone = False
        self._outcome: bool | None = None

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self._frame:
            yield from self.body()

    def on_mount(self) -> None:
        # A toast would cover part of the dialog.
        self.app.clear_notifications()
        # Sooner than Textual would, so that keys typed ahead land in the right place.
        self.set_focus(self.query(self.AUTO_FOCUS).first())

    def say(self, text: str) -> None:
        self.notice.update(line(text and f"! {homely(text)}", limit=600))
        self.notice.set_class(bool(text), "-said")

    def loop_is_now(self, view: LoopView | None) -> None:
        assert self.view
        before = self.view.loop
        was_gone, self._gone = self._gone, not (view and view.current)
        if view is None or self._gone:
            self.say("This is no longer the project's current loop, so nothing will be done.")
        elif not self._busy and _standing(view.loop) != _standing(before):
            self.say(f"The loop has changed, and is now {view.loop.status}. {view.loop.reason}")
        elif was_gone:
            self.say("")
        self.view = view or self.view

    def attempt(self, work: Callable[[], object], *, stay: bool = False) -> None:
        """The dialog stays if it fails, so that nothing that was typed is lost."""
        if not self._busy:
            self._busy = True
            self.say("")
            # The app's worker, so that a failure is told even if the dialog was closed meanwhile.
            self.app.run_worker(self._attempt(work, stay))

    async def _attempt(self, work: Callable[[], object], stay: bool) -> None:
        try:
            await asyncio.to_thread(work)
        except Exception as error:
            if self._outcome is None:
                self.say(explain_error(error))
            else:
                toast(self.app, explain_error(error), "error")
        else:
            if not stay:
                self.leave(done=True)
        self._busy = False

    def leave(self, *, done: bool) -> None:
        if self._outcome is None:
            self._outcome = done
            self.on_screen_resume()

    def on_screen_resume(self) -> None:
        # Only the top screen may be dismissed, and another may have opened over this one.
        if self._outcome is not None and self.app.screen is self:
            self.dismiss(self._outcome)

    def action_close(self) -> None:
        self.leave(done=False)

    async def action_move(self, how: str) -> None:
        for scrolled in self.query("Page, Rows"):
            await scrolled.run_action(how)
