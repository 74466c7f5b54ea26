"""Changes to a loop. Most return a dialog that asks first."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.availability import PauseMeaning, find_pause_meaning
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.base import Dialog, add_toast
from wrought_tui.dashboard.input.dialogs.common import Choice, Confirm, Form, FormField, Picker
from wrought_tui.dashboard.input.dialogs.redline import RedlineDialog
from wrought_tui.dashboard.input.handlers.proof import extend_with_note, send_back
from wrought_tui.dashboard.input.handlers.tasks import cancel_before_loop, redo
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.engine import controls
from wrought_tui.engine.redline import client_of
from wrought_tui.engine.rewind import rewind_to
from wrought_tui.engine.tasks import wake
from wrought_tui.errors import UserError
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.system.faults import explain_error
from wrought_tui.system.masking import mask
from wrought_tui.task.state import TaskState
from wrought_tui.views.status import read_view

_NO_COMMAND = "-"


def _prepare(
    context: ActionContext, control: Callable[..., Loop], done: str = ""
) -> Callable[..., None]:
    return add_toast(context, partial(control, context.view), done)


def approve(context: ActionContext) -> Dialog:
    model = context.options.suggested_model or client_of(context.view.loop).suggested_model
    return RedlineDialog(context, model, decline=decline, fix_oracle=fix_oracle)


def cancel(context: ActionContext) -> Dialog:
    if context.entry.view is None:
        return cancel_before_loop(context)
    text = (
        f"Cancel {context.view.loop.label}?\n\nWhatever runs for it is killed, and the agent is "
        "let go. Files stay as they are. A cancelled loop can't be reopened."
    )
    return Confirm("Cancel the loop", context.view, text, _prepare(context, controls.cancel))


def decline(context: ActionContext) -> Dialog:
    text = (
        f"Decline the Redline of {context.view.loop.label}?\n\nThe loop ends as exhausted. You can "
        "still extend it, but the Redline is not offered again."
    )
    return Confirm("Decline", context.view, text, _prepare(context, controls.decline))


def pause_or_resume(context: ActionContext) -> Dialog | None:
    entry, meaning = context.entry, find_pause_meaning(context.entry)
    if meaning is PauseMeaning.ADOPT:
        return _adopt(context)
    if entry.task and not entry.view:
        work = add_toast(context, partial(wake, entry.task.files), "It goes on.")
    else:
        control = controls.pause if meaning is PauseMeaning.PAUSE else controls.resume
        work = _prepare(context, control)
    _run_without_asking(context, work)
    return None


def dismiss(context: ActionContext) -> None:
    done = "Dismissed. You can still extend it."
    _run_without_asking(context, _prepare(context, controls.dismiss, done))


def _run_without_asking(context: ActionContext, work: Callable[[], None]) -> None:
    async def run() -> None:
        try:
            await asyncio.to_thread(work)
        except Exception as error:
            show_toast(context.app, explain_error(error), "error")

    context.app.run_worker(run())


def _adopt(context: ActionContext) -> Dialog:
    view = context.view
    shown = view.loop.verifier_command, view.loop.regression_command
    # What is shown must be what would run, so nothing is dropped, masked or cut.
    commands = "\n".join(f"$ {_escape_invisible(script)}" for script in shown if script)
    text = (
        "This state file may have come with a clone or an archive. If you adopt it, this "
        f"runs on your machine at every stop:\n\n{commands}"
    )

    def adopt() -> Loop:
        now = read_view(view.store)
        if not now or (now.loop.verifier_command, now.loop.regression_command) != shown:
            raise UserError(
                "The command has changed since it was shown. Close this and look again."
            )
        return controls.resume(view, adopt=True)

    return Confirm("Adopt", view, text, add_toast(context, adopt, "The loop is adopted."))


def _escape_invisible(script: str) -> str:
    script = re.sub(" {20,}", lambda gap: f" ‹{len(gap[0])} spaces› ", script)
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in script)


def steer(context: ActionContext) -> Dialog:
    text = "The agent gets this note once, at its next tool call, prompt or stop."
    if context.view.task:
        text = "The agent gets this note once. If it is at work, it is interrupted for it."
    work = _prepare(context, controls.steer, "The note is on its way to the agent.")
    return Form("Steer", context.view, text, [FormField("Note")], work)


def extend(context: ActionContext) -> Dialog:
    loop = context.view.loop
    if context.view.task and context.view.task.state is TaskState.REJECTED:
        return redo(context)
    if loop.proof is Proof.UNPROVEN:
        return send_back(context)
    text = f"{loop.current_iteration} of {loop.max_iterations} iterations are spent."
    work = add_toast(context, partial(extend_with_note, context.view, ""), "The budget has grown.")
    return Form("Extend", context.view, text, [FormField("Iterations to add", "1")], work)


def fix_oracle(context: ActionContext) -> Dialog:
    def fix(note: str, verifier: str, regression: str) -> Loop:
        command = {"": None, _NO_COMMAND: ""}.get(regression.strip(), regression)
        return controls.fix_oracle(context.view, note.strip(), verifier, command)

    text = (
        "The agent gets one more iteration. With a note alone, it mends the test. "
        "If you change a command, the note is optional."
    )
    loop = context.view.loop
    verifier, regression = mask(loop.verifier_command), mask(loop.regression_command)
    removal = f", or {_NO_COMMAND} for none" if regression else ", if need be"
    fields = [
        FormField("What is wrong with the test"),
        FormField("A corrected verifier, if need be", placeholder=verifier),
        FormField(f"A corrected regression command{removal}", placeholder=regression),
    ]
    work = add_toast(context, fix, "The agent is told, and has one more iteration.")
    return Form("Fix the test", context.view, text, fields, work)


def rewind(context: ActionContext) -> Dialog:
    loop, item = context.view.loop, context.selection.item
    done = f"The files are restored. To undo that, press {name_key('rewind')}."
    work = _prepare(context, rewind_to, done)
    points = {0: ("The start", "before any edit")} if loop.start_tree else {}
    for row in loop.attempts:
        if row.tree:
            points[row.number] = f"Iteration {row.number}", f"{row.result} · {row.summary}"
    choices = [Choice(*words, partial(work, number)) for number, words in points.items()]
    selected = item.label if item and item.kind != "baseline" else "0"
    cursor = next((n for n, at in enumerate(points) if str(at) == selected), len(points) - 1)
    if loop.undo_tree:
        detail = "the files as they were before the last rewind"
        choices.append(Choice("Undo", detail, partial(work, None)))
    text = "Restores the working tree. The present files are saved first, and the agent is told."
    return Picker("Rewind", choices, cursor, view=context.view, text=text)


def hand_over(context: ActionContext) -> Dialog:
    view, work = context.view, _prepare(context, controls.hand_over, "Handed over.")
    choices = [Choice("The next session", "that gets a prompt or stops", work)]
    for session in view.visitors.sessions if view.visitors else ():
        if session != view.loop.session.id:
            choices.append(Choice(session, "has stopped here", partial(work, session)))
    text = "The present session is let go, and the new one is told where the loop stands."
    return Picker("Hand over", choices, view=view, text=text)
