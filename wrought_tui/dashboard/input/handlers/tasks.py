import asyncio
from collections import defaultdict
from functools import partial
from pathlib import Path
from threading import Thread

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.background import BackgroundCommand
from wrought_tui.dashboard.input.context import ActionContext
from wrought_tui.dashboard.input.dialogs.base import Dialog, add_toast
from wrought_tui.dashboard.input.dialogs.common import Confirm, Form, FormField
from wrought_tui.dashboard.input.handlers.proof import extend_with_note
from wrought_tui.engine import controls
from wrought_tui.engine import tasks as task_events
from wrought_tui.errors import UserError
from wrought_tui.git.queries import current_branch
from wrought_tui.system.masking import mask
from wrought_tui.text import pluralize
from wrought_tui.views.overview import summarize_task
from wrought_tui.views.tasks import TaskView, read_task

_LANDING_STEPS = "merged onto HEAD, tested again and committed. That goes on if you quit."


def _get_task(context: ActionContext) -> TaskView:
    assert context.entry.task, "The action's availability must require a task."
    return context.entry.task


async def land(context: ActionContext) -> Dialog:
    found = _get_task(context)
    target = await asyncio.to_thread(_name_target, context.entry.checkout)
    text = f"Land {found.name} on {target}?\n\nIt is {_LANDING_STEPS}"
    if context.panes.in_review and (count := len(context.panes.detail.diff.stream.comments)):
        text += f"\n\nYou have not sent {pluralize(count, 'comment')}."
    return Confirm("Land", context.view, text, partial(_start_landing, context, [found]))


async def land_all(context: ActionContext) -> Dialog | None:
    if not (tasks := context.feed.board.ready_tasks):
        show_toast(context.app, "No task is ready to land.", "warning")
        return None
    lists = []
    for project, members in _group_by_project(tasks).items():
        target = await asyncio.to_thread(_name_target, project)
        lists.append("\n".join([f"On {target} in {project.name}:", *_describe_tasks(members)]))
    question = f"Land {pluralize(len(tasks), 'task')}? Each is {_LANDING_STEPS}"
    work = partial(_start_landing, context, tasks)
    return Confirm("Land all", None, "\n\n".join([question, *lists]), work)


def discard(context: ActionContext) -> Dialog:
    found = _get_task(context)
    text = (
        f"Discard {found.name}?\n\nIts agent is stopped, and its worktree and branch are removed. "
        "A ref keeps its work, and its row then says how to get that back."
    )
    work = partial(_start_landing, context, [found], "--discard")
    return Confirm("Discard", context.entry.view, text, work)


def redo(context: ActionContext) -> Dialog:
    text = "A new loop begins on HEAD and the ready tasks before it. The agent is told why."
    fields = [FormField("A note for the agent, if you like"), FormField("Iterations", "3")]
    work = add_toast(context, partial(extend_with_note, context.view), "The task has a new loop.")
    return Form("Redo", context.view, text, fields, work)


def cancel_before_loop(context: ActionContext) -> Dialog:
    found = _get_task(context)

    def cancel() -> None:
        # Its loop may have begun while the dialog was open.
        if view := read_task(found.files).view:
            controls.cancel(view)
        else:
            task_events.cancel_before_loop(found.files)

    text = f"Cancel {found.name}?\n\nIt has not begun, and no agent is launched for it."
    return Confirm("Cancel the task", None, text, add_toast(context, cancel, "It is cancelled."))


def _name_target(project: Path) -> str:
    return current_branch(project) or "HEAD"


def _describe_tasks(tasks: list[TaskView]) -> list[str]:
    width = max(len(found.name) for found in tasks)
    return [
        f"  {row.standing.glyph} {row.name:{width}}  {row.standing.word:9}  {row.lines}"
        for row in map(summarize_task, tasks)
    ]


def _group_by_project(tasks: list[TaskView]) -> dict[Path, list[TaskView]]:
    groups = defaultdict(list)
    for found in tasks:
        groups[Path(found.task.project)].append(found)
    return groups


def _start_landing(context: ActionContext, tasks: list[TaskView], *flags: str) -> None:
    """The tasks are named, so that none lands that the operator has not seen."""
    for found in tasks:
        if found.view and found.files.read().loop_id != found.view.loop.loop_id:
            raise UserError(f"{found.name} has had a new loop since. Close this and look again.")
    for project, members in _group_by_project(tasks).items():
        names = (found.name for found in members)
        command = BackgroundCommand("land", *flags, f"--project={project}", *names)
        Thread(target=_report_outcome, args=(context, command, members), daemon=True).start()


def _report_outcome(
    context: ActionContext, command: BackgroundCommand, tasks: list[TaskView]
) -> None:
    try:
        output = command.wait()
    except UserError as error:
        left = [now for found in tasks if not (now := read_task(found.files)).task.finished]
        failures = [f"{found.name}: {found.own_reason}" for found in left if found.own_reason]
        show_toast(context.app, mask(" ".join(failures)) or str(error), "error")
    else:
        count = len(tasks)
        show_toast(context.app, output if count == 1 else f"All {count} tasks have landed.")
    context.feed.check_now()
