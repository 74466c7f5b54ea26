"""The dialog that each control opens."""

import re
from collections.abc import Callable
from functools import partial

from wrought_tui.dashboard.actions.operator import Operator
from wrought_tui.dashboard.dialogs.base import Dialog
from wrought_tui.dashboard.dialogs.confirm import Confirm
from wrought_tui.dashboard.dialogs.form import Field, Form
from wrought_tui.dashboard.dialogs.picker import Option, Picker
from wrought_tui.dashboard.timeline import Slot
from wrought_tui.engine import controls
from wrought_tui.errors import UserError
from wrought_tui.loop.model import Loop
from wrought_tui.system.masking import mask
from wrought_tui.views.status import LoopView, read_view


def _approve(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    from wrought_tui.dashboard.dialogs.redline import RedlineDialog
    from wrought_tui.engine.redline import client_of

    model = operator.settings.suggested_model or client_of(view.loop).suggested_model
    return RedlineDialog(
        view, model, operator.reported, lambda name, now: QUESTIONS[name](operator, now, None)
    )


def _cancel(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    words = (
        f"Cancel {view.loop.label}?\n\nWhatever runs for it is killed, and the agent is let go. "
        "Files stay as they are. A cancelled loop can't be reopened."
    )
    return Confirm(
        "Cancel the loop", view, words, operator.reported(partial(controls.cancel, view))
    )


def _decline(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    words = (
        f"Decline the Redline of {view.loop.label}?\n\nThe loop ends as exhausted. You can still "
        "extend it, but the Redline is not offered again."
    )
    return Confirm("Decline", view, words, operator.reported(partial(controls.decline, view)))


def _adopt(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    loop = view.loop
    scripts = filter(None, (loop.verifier_command, loop.regression_command))
    # What is shown must be what would run, so nothing is dropped or cut: it is spelled out.
    commands = "\n".join(f"$ {_spelled_out(mask(script))}" for script in scripts)
    words = (
        "Git tracks this state file, so it may have come with a clone. If you adopt it, this "
        f"runs on your machine at every stop:\n\n{commands}"
    )

    def adopt() -> Loop:
        now = read_view(view.store)
        if not now or (now.loop.verifier_command, now.loop.regression_command) != (
            loop.verifier_command,
            loop.regression_command,
        ):
            raise UserError(
                "The command has changed since it was shown. Close this and look again."
            )
        return controls.resume(view, adopt=True)

    return Confirm("Adopt", view, words, operator.reported(adopt, "The loop is adopted."))


def _spelled_out(script: str) -> str:
    script = re.sub(" {20,}", lambda gap: f" ‹{len(gap[0])} spaces› ", script)
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in script)


def _steer(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    words = "The agent gets this note once, at its next tool call, prompt or stop."
    work = operator.reported(partial(controls.steer, view), "The note is on its way to the agent.")
    return Form("Steer", view, words, [Field("Note")], work)


def _extend(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    def extend(text: str) -> Loop:
        if not (text.strip().isdecimal() and len(text) < 9):
            raise UserError("Give a whole number of iterations, such as 2.")
        return controls.extend(view, int(text))

    loop = view.loop
    words = f"{loop.current_iteration} of {loop.max_iterations} iterations are spent."
    work = operator.reported(extend, "The budget has grown.")
    return Form("Extend", view, words, [Field("Iterations to add", "1")], work)


def _fix_oracle(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    words = "The agent gets your note, and one more iteration to mend the test."
    fields = [
        Field("What is wrong with the test"),
        Field("A corrected verifier, if need be", placeholder=mask(view.loop.verifier_command)),
    ]
    work = operator.reported(partial(controls.fix_oracle, view), "The agent will mend the test.")
    return Form("Fix the test", view, words, fields, work)


def _rewind(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    def option(label: str, detail: str, number: int | None) -> Option:
        done = "The files are restored. To undo that, press r."
        return Option(
            label, detail, operator.reported(partial(controls.rewind, view, number), done)
        )

    loop = view.loop
    options = [option("The start", "before any edit", 0)] if loop.start_tree else []
    for row in loop.attempts:
        if row.tree:
            number = (row.iteration or 0) + 1
            options.append(option(f"Iteration {number}", f"{row.result} · {row.summary}", number))
    selected = f"Iteration {slot.label}" if slot and slot.kind != "baseline" else "The start"
    cursor = next((n for n, o in enumerate(options) if o.label == selected), len(options) - 1)
    if loop.undo_tree:
        options.append(option("Undo", "the files as they were before the last rewind", None))
    words = "Restores the working tree. The present files are saved first, and the agent is told."
    return Picker("Rewind", options, view=view, words=words, cursor=cursor)


def _hand_over(operator: Operator, view: LoopView, slot: Slot | None) -> Dialog:
    def option(label: str, detail: str, session: str | None) -> Option:
        work = operator.reported(partial(controls.hand_over, view, session), "Handed over.")
        return Option(label, detail, work)

    visitors = view.visitors.sessions if view.visitors else ()
    options = [option("The next session", "that gets a prompt or stops", None)]
    options += [option(s, "has stopped here", s) for s in visitors if s != view.loop.session_id]
    words = "The present session is let go, and the new one is told where the loop stands."
    return Picker("Hand over", options, view=view, words=words)


QUESTIONS: dict[str, Callable[[Operator, LoopView, Slot | None], Dialog]] = {
    "approve": _approve,
    "cancel": _cancel,
    "pause": _adopt,
    "steer": _steer,
    "extend": _extend,
    "rewind": _rewind,
    "fix_oracle": _fix_oracle,
    "decline": _decline,
    "hand_over": _hand_over,
}
