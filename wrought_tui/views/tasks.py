"""This module reads a project's tasks, each with its loop. It changes no file."""

import os
import shlex
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.messages.to_operator import describe_standing
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.store import capsules
from wrought_tui.store.layout import Store
from wrought_tui.store.tasks import TaskFiles, find_tasks_folder, locate_loop, locate_project
from wrought_tui.system.faults import describe_error
from wrought_tui.task.state import AT_WORK, Task, TaskState
from wrought_tui.text import pluralize, to_sentence
from wrought_tui.views.status import LoopView, explain_no_worker, read_view

RUN_AGAIN = "`wrought-tui run` goes on with it."


class TaskView(NamedTuple):
    files: TaskFiles
    task: Task
    view: LoopView | None = None
    is_owned: bool = False
    fault: str = ""
    """This sentence says what is wrong that no file records, such as a worker that is gone."""

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def state(self) -> TaskState:
        state = self.task.state
        is_left = state in (TaskState.PREPARING, TaskState.WORKING) and not self.is_owned
        return TaskState.RESTING if is_left else state

    @property
    def is_landing(self) -> bool:
        return self.task.landing and self.is_owned and not self.task.finished

    @property
    def needs_operator(self) -> bool:
        blocked = self.task.state is TaskState.BLOCKED and not self.is_landing
        return blocked or bool(self.fault) or bool(self.view and self.view.needs_operator)

    @property
    def has_passed(self) -> bool:
        return bool(self.view and self.view.loop.phase is Phase.PASSED)

    @property
    def is_ready(self) -> bool:
        """The task can be landed as it stands."""
        is_rewound = bool(self.view and self.view.loop.rewound)
        return self.has_passed and not (self.needs_operator or self.task.finished or is_rewound)

    @property
    def reason(self) -> str:
        task, loop = self.task, self.view and self.view.loop
        if self.fault:
            return self.fault
        if task.cancelled:
            return "Cancelled before it began."
        if task.landing and not (self.is_owned or task.failed_landing):
            return f"Its landing was cut off, so land it again. {task.reason}"
        waiting = "Starting." if self.is_owned else "Waiting for a free slot."
        if not loop or (task.reason and not (task.state in AT_WORK and loop.needs_operator)):
            return task.reason or waiting
        if self.state is TaskState.QUEUED and loop.phase is Phase.WORKING:
            return waiting
        return f"{loop.reason} {self.denials}".strip()

    @property
    def denials(self) -> str:
        task = self.task
        if not task.denials or self.has_passed:
            return ""
        return f"{pluralize(task.denials, 'tool call')} denied, last: {task.last_denial}"

    @property
    def resume_command(self) -> str:
        """This command opens the agent's conversation by hand."""
        from wrought_tui.clients.registry import CLIENTS

        task, client = self.task, CLIENTS.get(self.task.launch.client)
        if task.finished or not task.checked_out:
            return ""
        if client and task.conversation:
            return client.resume_command(task.conversation, locate_project(task))
        return f"cd {shlex.quote(str(locate_project(task)))}"


def read_task(files: TaskFiles) -> TaskView:
    # The lock comes first: a worker writes its last state before it lets go.
    is_owned, task = files.is_owned, files.read()
    if task.finished:
        if not (loop := capsules.read_finished(files.kept_capsules)):
            return TaskView(files, task)
        kept = LoopView(Store(Path(task.project)), loop, files.kept_capsules, False, task=task)
        return TaskView(files, task, kept)
    view = read_view(locate_loop(task)) if task.loop_id else None
    found = TaskView(files, task, view if view and view.current else None, is_owned)
    return found if is_owned else found._replace(fault=_find_fault(found))


def _find_fault(found: TaskView) -> str:
    task, view = found.task, found.view
    if task.checked_out and not os.path.isdir(task.worktree):
        return f"Its worktree is lost, but its branch is kept. {RUN_AGAIN}"
    if task.prepared and not view:
        return f"Its loop is lost. `wrought-tui land --discard {task.name}` saves its files."
    why = view.stale if view else explain_no_worker(found.files, task)
    if task.cancelled or not why:
        return ""
    held_up_by = task.reason if task.state is TaskState.QUEUED else ""
    return f"{held_up_by or to_sentence(why)} {RUN_AGAIN}"


def explain_not_ready(found: TaskView) -> str:
    """Say why the task can't be landed, or return ""."""
    task, loop = found.task, found.view and found.view.loop
    if task.finished:
        return f"It was already {task.state}."
    if task.failed_landing:
        return f"{task.reason} `wrought-tui extend N --loop {task.name}` has the agent redo it."
    if not (loop and found.has_passed):
        return f"It has not passed: it is {describe_standing(loop) if loop else found.state}."
    if loop.proof is Proof.UNPROVEN:
        return (
            f"Its pass is unproven. Read its doubts, then `wrought-tui accept --loop {task.name}`."
        )
    return "A rewind has taken its fix away. Undo that first." if loop.rewound else ""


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
