"""The Redline dialog shows the evidence, and asks for three checks before an escalation."""

import asyncio
from collections.abc import Callable
from functools import partial
from textwrap import dedent
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Checkbox, Static

from wrought_tui.dashboard.input.background import BackgroundCommand
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.base import Dialog, KeyButton, add_toast
from wrought_tui.dashboard.input.dialogs.common import Confirm, TextDialog
from wrought_tui.dashboard.keymap import bind_keys, name_key
from wrought_tui.dashboard.styles import GOOD, KEY, MUTED, line, prose
from wrought_tui.dashboard.tabs.redline import build_evidence
from wrought_tui.dashboard.tabs.summary import build_excerpt
from wrought_tui.dashboard.widgets.line_input import LineInput
from wrought_tui.dashboard.widgets.page import Block, Page, paragraphs
from wrought_tui.engine import controls, redline
from wrought_tui.loop.events import Approve, Rerun
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.faults import explain_error
from wrought_tui.text import join_names, strip_controls
from wrought_tui.views.brief import DISCLOSURE, write_brief
from wrought_tui.views.failing_sources import find_failing_sources
from wrought_tui.views.redline_evidence import FAILING, TEST_CHECKS
from wrought_tui.views.status import LoopView

_Handler = Callable[[ActionContext], Dialog]
_BUTTONS = {
    "redline_approve": ("Approve", "approve"),
    "redline_decline": ("Decline", "decline"),
    "redline_brief": ("Brief", "show_brief"),
    "redline_rerun": ("Rerun", "rerun"),
    "redline_fix_oracle": ("Fix test", "fix_oracle"),
    "redline_manual": ("Manual", "approve_manually"),
}
_COMMANDS = {f"redline_tick_{n + 1}": f"tick({n})" for n in range(len(TEST_CHECKS))}
_COMMANDS |= {"redline_model": "name_model"} | {name: run for name, (_, run) in _BUTTONS.items()}


class NumberedCheckbox(Checkbox):
    """A NumberedCheckbox shows its key, and shows its state without relying on colour."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "app.focus_next"),
        Binding("up", "app.focus_previous"),
    ]

    def render(self) -> Content:
        box = ("[x]", f"bold {GOOD}") if self.value else ("[ ]", MUTED)
        return Content.assemble((self.name or "", KEY), " ", box, " ", self.label)


class RedlineDialog(Dialog):
    BINDINGS = bind_keys(_COMMANDS, priority=True)
    AUTO_FOCUS = "Checkbox"
    view: LoopView

    def __init__(
        self, context: ActionContext, model: str, *, decline: _Handler, fix_oracle: _Handler
    ) -> None:
        super().__init__("Redline", context.view)
        self._action_context, self._decline, self._fix_oracle = context, decline, fix_oracle
        self._evidence = Page()
        self._sources: list[list[Block]] = []
        self._checks = [
            NumberedCheckbox(Content(claim), name=name_key(f"redline_tick_{number}"), compact=True)
            for number, claim in enumerate(TEST_CHECKS, 1)
        ]
        self._model = LineInput(model, placeholder="a stronger model", compact=True, max_length=100)
        self._buttons = [KeyButton(name_key(name), *button) for name, button in _BUTTONS.items()]
        self.show_keys(scrolls="scroll the evidence")

    def on_mount(self) -> None:
        self.update_loop(self.view)
        self._find_sources()

    def compose_body(self) -> ComposeResult:
        yield self._evidence
        yield Static(Content.styled("First rule out a fault in the test", "bold"))
        yield from self._checks
        key = name_key("redline_model")
        label = Static(Content.assemble((key, KEY), (" Then ask this model, once", "bold")))
        yield Horizontal(label, self._model, id="model")
        yield Static(Content.styled(DISCLOSURE, MUTED))
        yield from self.compose_buttons(*self._buttons)

    def update_loop(self, view: LoopView | None) -> None:
        before = self.view.loop
        super().update_loop(view)
        loop = self.view.loop
        if loop.status is before.status and loop.reason != before.reason:
            self.show_notice(loop.reason)
        if loop.attempts != before.attempts:
            # The ticks were given for another failure.
            for check in self._checks:
                check.value = False
            self._find_sources()
        self._show_evidence()

    def _find_sources(self) -> None:
        async def find() -> None:
            self._sources = await asyncio.to_thread(_build_sources, self.view)
            self._show_evidence()

        self._sources = []
        self.run_worker(find, exclusive=True)  # type: ignore[arg-type]

    def _show_evidence(self) -> None:
        """The first test's source follows its failure, so that a small screen has both."""
        facts, excerpt = (
            build_evidence(self.view),
            build_excerpt(self.view, self.view.loop.last_run),
        )
        place = next((n for n, fact in enumerate(facts, 1) if fact.label == FAILING), 0)
        first, *others = self._sources or [[]]
        self._evidence.show(paragraphs([*facts[:place], *first, *facts[place:]], *others, excerpt))

    @property
    def _all_checked(self) -> bool:
        return all(check.value for check in self._checks)

    def on_checkbox_changed(self) -> None:
        self.set_class(self._all_checked, "-checked")

    def on_input_submitted(self) -> None:
        self._leave_model()

    def _leave_model(self) -> None:
        # Enter doesn't approve, because a habit must not spend the one escalation.
        self.set_focus(self._buttons[0] if self._all_checked else self._checks[0])

    def action_close(self) -> None:
        if self.focused is self._model:
            self._leave_model()
        else:
            super().action_close()

    def action_tick(self, index: int) -> None:
        self._checks[index].toggle()
        self.show_notice("")

    def action_name_model(self) -> None:
        self.set_focus(self._model)

    def _require_checks(self) -> bool:
        if not self._all_checked:
            keys = join_names([check.name or "" for check in self._checks])
            self.show_notice(f"Tick all three checks first, with {keys}.")
        return self._all_checked

    def action_approve(self) -> None:
        if not self._require_checks():
            return
        if model := self._model.value.strip():
            work = partial(run_in_background, self.view, Approve(model))
            done = f"Asking {model}. It goes on if you quit."
            self.attempt(add_toast(self._action_context, work, done))
        else:
            self.show_notice("Name the model that should answer.")
            self.action_name_model()

    def action_approve_manually(self) -> None:
        if self._require_checks():
            approve = partial(redline.approve_manually, self.view)
            work = add_toast(self._action_context, approve, redline.MANUAL_STEPS)
            text = f"{redline.MANUAL_STEPS}\n\n{DISCLOSURE}"
            self._open_on_top(Confirm("Approve a manual pass", self.view, text, work))

    def action_decline(self) -> None:
        self._open_on_top(self._decline(self._action_context.with_view(self.view)))

    def action_fix_oracle(self) -> None:
        self._open_on_top(self._fix_oracle(self._action_context.with_view(self.view)))

    def action_rerun(self) -> None:
        self.attempt(partial(run_in_background, self.view, Rerun()), stay=True)
        self.show_notice("Starting the reruns…")

    async def action_show_brief(self) -> None:
        try:
            text = await asyncio.to_thread(write_brief, self.view)
        except Exception as error:
            self.show_notice(explain_error(error))
            return
        lines = strip_controls(text).expandtabs(4).splitlines()
        blocks = [Block(Content.styled(text, "bold" * text.startswith("#"))) for text in lines]
        self.app.push_screen(TextDialog("The brief, not sent yet", blocks))

    def _open_on_top(self, dialog: Dialog) -> None:
        self.app.push_screen(dialog, lambda done: self.close(done=True) if done else None)


def _build_sources(view: LoopView) -> list[list[Block]]:
    return [
        [Block(line(f"{path}:{test.line}", MUTED)), Block(prose(dedent(test.source)))]
        for path, test in find_failing_sources(view)
    ]


def run_in_background(view: LoopView, event: Approve | Rerun) -> None:
    """Start the escalation or the reruns, and return once they are under way."""

    def is_under_way() -> bool:
        loop = LoopFile(view.store).read()
        return bool(loop and loop.activities > view.loop.activities)

    controls.check(view, event)
    arguments = ["rerun"]
    if isinstance(event, Approve):
        arguments = ["approve", "--oracle-checked", f"--model={event.model}"]
    target = (f"--project={view.project}", f"--loop={view.loop.loop_id}")
    BackgroundCommand(*arguments, *target).wait(is_under_way)
