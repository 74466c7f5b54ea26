"""The Redline decision: the evidence, three checks of the test, and the one pass."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.message import Message
from textual.widgets import Input, Static

from wrought_tui.dashboard import background, keys
from wrought_tui.dashboard.dialogs.base import SCROLLING, Choice, Dialog, buttons
from wrought_tui.dashboard.dialogs.confirm import Confirm
from wrought_tui.dashboard.dialogs.reader import Reader
from wrought_tui.dashboard.looks import GOOD, KEY, MUTED
from wrought_tui.dashboard.tabs.redline import evidence
from wrought_tui.dashboard.tabs.summary import excerpt
from wrought_tui.dashboard.widgets.page import Block, Page, paragraphs
from wrought_tui.engine import redline
from wrought_tui.system.faults import explain_error
from wrought_tui.text import strip_controls
from wrought_tui.views.brief import DISCLOSURE, write_brief
from wrought_tui.views.redline_evidence import TEST_CHECKS
from wrought_tui.views.status import LoopView


class Tick(Static, can_focus=True):
    """Textual's checkbox tells its state by colour alone."""

    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,enter", "toggle_tick"),
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    class Toggled(Message):
        pass

    def __init__(self, number: int, claim: str) -> None:
        super().__init__()
        self._number, self._claim = number, claim
        self.ticked = False

    def render(self) -> Content:
        box = ("[x]", f"bold {GOOD}") if self.ticked else ("[ ]", MUTED)
        return Content.assemble((str(self._number), KEY), " ", box, f" {self._claim}")

    def on_click(self) -> None:
        self.action_toggle_tick()

    def action_toggle_tick(self) -> None:
        self.ticked = not self.ticked
        self.refresh()
        self.post_message(self.Toggled())


def _facts(view: LoopView) -> list[Block]:
    return paragraphs(evidence(view.loop), excerpt(view, view.loop.last_run))


class RedlineDialog(Dialog):
    BINDINGS: ClassVar[list[BindingType]] = [*SCROLLING, *keys.bindings(keys.REDLINE_DIALOG)]
    AUTO_FOCUS = "Tick"
    view: LoopView

    def __init__(
        self,
        view: LoopView,
        model: str,
        reported: Callable[..., Callable[[], None]],
        dialog_for: Callable[[str, LoopView], Dialog],
    ) -> None:
        """`reported` adds a toast to a control. `dialog_for` makes another control's dialog."""
        super().__init__("Redline", view)
        self._reported, self._dialog_for = reported, dialog_for
        self._evidence = Page(_facts(view))
        self._ticks = [Tick(number, claim) for number, claim in enumerate(TEST_CHECKS, 1)]
        self._model = Input(model, placeholder="a stronger model", compact=True, max_length=100)
        self._choices = [
            Choice(key.shown, key.label, key.action) for key in keys.REDLINE_DIALOG if key.footer
        ]
        self._frame.border_subtitle = "j k scroll the evidence · esc closes"

    def body(self) -> ComposeResult:
        yield self._evidence
        yield Static(Content.styled("First rule out a fault in the test", "bold"))
        yield from self._ticks
        label = Static(Content.assemble(("n", KEY), (" Then ask this model, once", "bold")))
        yield Horizontal(label, self._model, id="model", classes="spaced")
        yield Static(Content.styled(DISCLOSURE, MUTED))
        yield self.notice
        yield buttons(*self._choices, classes="spaced")

    def on_mount(self) -> None:
        self.on_tick_toggled()

    def loop_is_now(self, view: LoopView | None) -> None:
        before = self.view.loop
        super().loop_is_now(view)
        loop = self.view.loop
        self._evidence.show(_facts(self.view))
        if loop.status is before.status and loop.reason != before.reason:
            self.say(loop.reason)
        if loop.attempts != before.attempts:
            # The ticks were given for another failure.
            for tick in self._ticks:
                if tick.ticked:
                    tick.action_toggle_tick()

    @property
    def _checked(self) -> bool:
        return all(tick.ticked for tick in self._ticks)

    def on_tick_toggled(self) -> None:
        for choice in self._choices:
            if choice.id in ("approve", "manual"):
                choice.set_class(not self._checked, "-unready")
        self._choices[0].set_class(self._checked, "-ready")

    def on_input_submitted(self) -> None:
        # Not an approval: a habit of pressing enter must not spend the one pass.
        self.set_focus(self._choices[0] if self._checked else self._ticks[0])

    def action_close(self) -> None:
        if self.focused is self._model:
            self.on_input_submitted()
        else:
            super().action_close()

    def action_tick(self, index: int) -> None:
        self._ticks[index].action_toggle_tick()
        self.say("")

    def action_name_model(self) -> None:
        self.set_focus(self._model)

    def _insist_on_checks(self) -> bool:
        if not self._checked:
            self.say("Tick all three checks first, with 1, 2 and 3.")
        return self._checked

    def action_approve(self) -> None:
        if not self._insist_on_checks():
            return
        if model := self._model.value.strip():
            work = partial(background.approve, self.view, model)
            self.attempt(self._reported(work, f"Asking {model}. It goes on if you quit."))
        else:
            self.say("Name the model that should answer.")
            self.action_name_model()

    def action_manual(self) -> None:
        if self._insist_on_checks():
            work = self._reported(
                partial(redline.approve_manually, self.view), redline.MANUAL_STEPS
            )
            words = f"{redline.MANUAL_STEPS}\n\n{DISCLOSURE}"
            self._hand_to(Confirm("Approve a manual pass", self.view, words, work))

    def action_decline(self) -> None:
        self._hand_to(self._dialog_for("decline", self.view))

    def action_fix_oracle(self) -> None:
        self._hand_to(self._dialog_for("fix_oracle", self.view))

    def action_rerun(self) -> None:
        self.attempt(partial(background.rerun, self.view), stay=True)
        self.say("Starting the reruns…")

    async def action_brief(self) -> None:
        try:
            text = await asyncio.to_thread(write_brief, self.view)
        except Exception as error:
            self.say(explain_error(error))
            return
        lines = strip_controls(text).expandtabs(4).splitlines()
        blocks = [Block(Content.styled(text, "bold" * text.startswith("#"))) for text in lines]
        self.app.push_screen(Reader("The brief, not sent yet", blocks))

    def _hand_to(self, dialog: Dialog) -> None:
        self.app.push_screen(dialog, lambda done: self.leave(done=True) if done else None)
