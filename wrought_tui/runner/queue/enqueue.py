"""This module brings a listed task into the queue, or says why it is left alone."""

import os
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import queries, worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.loop.events import Resume
from wrought_tui.runner.branch import ASSIGNMENT_TRAILER, find_tip
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.store.transaction import LoopFile, now
from wrought_tui.task.state import Launch, Task, TaskSpec, TaskState
from wrought_tui.views.tasks import TaskView, read_task


class Enqueued(NamedTuple):
    files: TaskFiles
    remark: str = ""


def require_commit(project: Path) -> None:
    if not queries.resolve_commit(project, "HEAD"):
        raise UserError(
            queries.explain_refusal(project)
            or f"{project} is in no git repository with a commit, and tasks begin from HEAD."
        )
    if queries.resolve_commit(project, "refs/heads/wrought"):
        raise UserError("A branch named `wrought` is in the way of `wrought/NAME`. Rename it.")


class Enqueuer:
    def __init__(self, project: Path, launch: Launch) -> None:
        self._project = project
        self._launch = launch
        self._prefix = ask_git(project, "rev-parse", "--show-prefix") or ""
        self._created_at = now()
        self._head = queries.resolve_commit(project, "HEAD")

    def enqueue(self, spec: TaskSpec, position: int) -> Enqueued:
        files = TaskFiles.named(self._project, spec.name)
        fresh = Task(
            project=str(self._project),
            worktree=str(files.worktree),
            prefix=self._prefix,
            spec=spec,
            launch=self._launch,
            created_at=self._created_at,
            position=position,
        )
        with files.locked():
            if os.path.exists(files.path):
                task, remark = self._take_up(read_task(files), fresh)
            else:
                task, remark = self._look_at_branch(fresh, is_new=True)
            files.write(task)
        return Enqueued(files, remark and f"{spec.name}: {remark}")

    def _look_at_branch(self, task: Task, *, is_new: bool) -> tuple[Task, str]:
        """Take what the task's branch already holds, here or fetched, as its result."""
        holds = partial(queries.is_ancestor, self._project)
        tips = worktrees.list_branch_tips(self._project, task.branch)
        tips = [tip for tip in tips if self._may_be_result(task, tip)]
        new = [tip for tip in tips if not holds(tip)]
        if is_new and tips and not new:
            reason = f"HEAD already contains {task.branch}."
            return task.replace(state=TaskState.LANDED, reason=reason), f"skipped. {reason}"
        latest = [tip for tip in new if not any(holds(tip, other) for other in {*new} - {tip})]
        if not latest or latest[0] == task.imported:
            return task, ""
        remark = f"{task.branch} has commits, which are graded with no agent."
        return task.forget_loop().replace(imported=latest[0]), remark

    def _may_be_result(self, task: Task, tip: str) -> bool:
        """A branch may be left from an earlier task of this name, or be this task's own."""
        trailer = f"--format=%(trailers:key={ASSIGNMENT_TRAILER},valueonly)"
        made_for = (ask_git(self._project, "log", "-1", trailer, tip) or "").strip()
        is_empty = task.base and ask_git(self._project, "diff", "--quiet", task.base, tip) == ""
        return made_for in ("", task.spec.assignment) and not is_empty

    def _take_up(self, found: TaskView, fresh: Task) -> tuple[Task, str]:
        task = found.task
        if task.finished:
            if task.spec.assignment != fresh.spec.assignment:
                return fresh.replace(renewed=True), "its prompt has changed, so it is a new task."
            if task.state is TaskState.LANDED and not task.base:  # Only its branch said so.
                return self._look_at_branch(fresh, is_new=True)
            return task, f"skipped, since it was {task.state}."
        if found.is_owned:
            return task, "already at work."
        if self._is_merged(task):
            return task, f"skipped. HEAD already contains {task.branch}."
        launch, remark = self._launch, ""
        if launch.client != task.launch.client:
            task = task.forget_conversation()
        task = task.replace(launch=launch)
        if task.failed_landing or task.cancelled:
            return task, ""
        if task.state is TaskState.BLOCKED:
            task = task.replace(spec=task.spec.replace(setup=fresh.spec.setup))
        if task.launched:
            if task.spec.replace(max_iterations=None) != fresh.spec.replace(max_iterations=None):
                remark = "it keeps the prompt and the commands that it began with."
        elif task.spec != fresh.spec or not (task.imported or task.base == self._head):
            task = task.forget_loop().replace(spec=fresh.spec)
        if not task.launched:
            task = task.replace(created_at=fresh.created_at, position=fresh.position)
        if not (task.launched or task.renewed):
            task, remark = self._look_at_branch(task, is_new=False)
        if not _lift_cap(found, task):
            return task, remark
        return task.replace(state=TaskState.QUEUED, reason=""), remark

    def _is_merged(self, task: Task) -> bool:
        if not (task.launched or task.imported):
            return False
        tip = find_tip(task)
        return tip not in ("", task.base) and queries.is_ancestor(self._project, tip)


def _lift_cap(found: TaskView, task: Task) -> bool:
    """Lift a pause that a cap made. Return whether the task has anything for a worker to do."""
    view = found.view if task.loop_id else None
    if view and view.loop.paused_by_cap:
        LoopFile(view.store).apply(view.loop.loop_id, Resume())
        return True
    has_work = view.loop.awaits_turn if view else not task.prepared
    is_lost = task.checked_out and not os.path.isdir(task.worktree)
    return has_work or is_lost or task.state is not TaskState.RESTING
