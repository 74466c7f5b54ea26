"""A project's tasks, each with its loop. Reading them changes no file."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from wrought_tui.errors import UserError
from wrought_tui.git.head import read_head
from wrought_tui.loop.messages.next_steps import describe_steps
from wrought_tui.loop.phases import Phase
from wrought_tui.store import capsules
from wrought_tui.store.layout import Store
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.system.faults import describe_error
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task import events, reasons
from wrought_tui.task.machine import step
from wrought_tui.task.messages import LOSSES, describe_reason
from wrought_tui.task.next_steps import list_next_steps
from wrought_tui.task.situation import Situation
from wrought_tui.task.state import AT_WORK, TaskState
from wrought_tui.text import pluralize, to_sentence
from wrought_tui.views.status import LoopView, read_view


@dataclass(frozen=True, kw_only=True)
class TaskView(Situation):
    files: TaskFiles
    view: LoopView | None = None

    def with_edits(self, view: LoopView) -> Self:
        """Take in a view of its loop that knows which files have been edited."""
        return replace(self, view=view, is_edited=bool(view.edited))

    @property
    def own_reason(self) -> str:
        """Why it stands where it does, or "" if its loop says that."""
        task, loop, loss = self.task, self.loop, self.loss
        reason = describe_reason(task, loop)
        if loss:
            return (loss is reasons.Loss.RUN and reason) or to_sentence(LOSSES[loss])
        if self.is_edited and self.view:
            return self.view.edits
        if task.state is TaskState.CANCELLED:
            return "Cancelled before it began."
        if task.state is TaskState.LANDING and not self.is_landing:
            return f"Its landing was cut off, so land it again. {reason}"
        if task.state is TaskState.REHEARSING and not self.is_rehearsing:
            return "Its rehearsal was cut off. `run` goes on with it, and `land` needs none."
        if task.state in AT_WORK and loop and loop.needs_operator:
            return ""
        is_waiting = not loop or (task.state is TaskState.QUEUED and loop.phase is Phase.WORKING)
        waiting = "Starting." if self.is_owned else "Waiting for a free slot."
        return reason or (waiting if is_waiting else "")

    @property
    def reason(self) -> str:
        return self.own_reason or f"{self.loop.reason if self.loop else ''} {self.denials}".strip()

    @property
    def advice(self) -> str:
        return describe_steps(list_next_steps(self), self.name)

    @property
    def denials(self) -> str:
        task = self.task
        if not task.denials or (self.loop and self.loop.phase is Phase.PASSED):
            return ""
        return f"{pluralize(task.denials, 'tool call')} denied, last: {task.last_denial}"

    @property
    def resume_command(self) -> str:
        """Opens the agent's conversation by hand."""
        from wrought_tui.clients.registry import CLIENTS

        task, client = self.task, CLIENTS.get(self.task.launch.client)
        if task.finished or not task.checked_out:
            return ""
        if client and task.conversation:
            return client.resume_command(task.conversation, locate_project(task))
        return f"cd {shlex.quote(str(locate_project(task)))}"


def read_task(files: TaskFiles) -> TaskView:
    found = files.read_situation()
    task = found.task
    if task.finished:
        loop = capsules.read_finished(files.kept_capsules)
        store = Store(Path(task.project))
        view = LoopView(store, loop, files.kept_capsules, False, task=task) if loop else None
    else:
        view = read_view(locate_loop(task)) if task.loop_id else None
        view = view if view and view.current else None
    done = None if task.finished else task.rehearsal
    has_moved = bool(done and (done.head or done.parent) != read_head(Path(task.project)))
    found = replace(found, loop=view.loop if view else None, has_head_moved=has_moved)
    return TaskView(**vars(found), files=files, view=view)


def explain_unlandable(found: TaskView) -> str:
    """Say why the task can't be landed, or return ""."""
    if found.is_edited:
        return f"{found.own_reason} Next: {found.advice}."
    try:
        step(found.task, events.Land(found.loop, reasons.Busy(step="merge")))
    except UserError as refusal:
        return f"{refusal} Next: {found.advice}." if found.advice else str(refusal)
    return ""


def read_tasks(project: Path, problems: list[str]) -> list[TaskView]:
    """Return the tasks in the order in which they were listed. Add any fault to `problems`."""
    found = []
    for files in TaskFiles.list_in(find_tasks_folder(project)):
        try:
            found.append(read_task(files))
        except (UserError, OSError) as error:
            problems.append(describe_error(error))
    return sorted(found, key=lambda task: (task.task.created_at, task.task.position))


def find_checkout(project: Path) -> Path:
    """Return the checkout that a task's worktree was made for. Any other project is its own."""
    return (
        Path(TaskFiles.of_worktree(project).read().project) if Store(project).is_task else project
    )
