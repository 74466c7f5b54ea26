from functools import partial

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.base import Dialog, add_toast
from wrought_tui.dashboard.input.dialogs.common import Choice, Confirm, Form, FormField, Picker
from wrought_tui.dashboard.model.proofs import list_check_rows
from wrought_tui.engine import controls
from wrought_tui.errors import UserError
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line, pluralize
from wrought_tui.views.status import LoopView


def accept(context: ActionContext) -> Dialog:
    loop = context.view.loop
    doubts = "\n".join(f"? {one_line(mask(doubt), 600)}" for doubt in loop.doubts)
    text = (
        f"Accept this pass despite {pluralize(len(loop.doubts), 'doubt')}?\n\n{doubts}\n\n"
        "It is recorded as accepted, not as proven."
    )
    work = add_toast(context, partial(controls.accept, context.view))
    return Confirm("Accept", context.view, text, work)


def send_back(context: ActionContext) -> Dialog:
    text = "The loop reopens. The agent is told the doubts, but not what the scan found."
    fields = [FormField("A note for the agent, if you like"), FormField("Iterations to add", "1")]
    extend = partial(extend_with_note, context.view)
    work = add_toast(context, extend, "The pass is sent back to the agent.")
    return Form("Send back", context.view, text, fields, work)


def extend_with_note(view: LoopView, note: str, count: str) -> Loop:
    if not (count.strip().isdecimal() and len(count) < 9):
        raise UserError("Give a whole number of iterations, such as 2.")
    return controls.extend(view, int(count), note.strip())


def choose_check(context: ActionContext) -> Picker | None:
    item, show = context.selection.item, context.panes.show_check
    rows = [row for row in list_check_rows(context.view, item) if row.folder] if item else []
    if not rows:
        show_toast(context.app, "No check has run for this run, so there is no output.", "warning")
        return None
    choices = [Choice(row.label, mask(row.detail), partial(show, row.folder)) for row in rows]
    telling = next((n for n, row in enumerate(rows) if row.state not in ("held", "skipped")), 0)
    return Picker("Show output", choices, cursor=telling)
