"""Brings a listed task into the queue, or says why it is left alone."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.engine import tasks
from wrought_tui.errors import UserError
from wrought_tui.git import queries, worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.loop.events import Regrade
from wrought_tui.loop.state import Loop
from wrought_tui.runner.branch import find_tip, list_edits, split_work
from wrought_tui.runner.queue import revise
from wrought_tui.runner.queue.results import find_result
from wrought_tui.runner.queue.task_list import ISSUE_FLAG
from wrought_tui.store.tasks import TaskFiles, read_loop
from wrought_tui.store.transaction import LoopFile, now
from wrought_tui.task import events
from wrought_tui.task.machine import Effect, step
from wrought_tui.task.spec import Launch, TaskSpec
from wrought_tui.task.state import BRANCH_PREFIX, Task, TaskState
from wrought_tui.views.tasks import TaskView, read_task

# In these states a task keeps its files, even if it never had an agent.
_SETTLED = (TaskState.CANCELLED, TaskState.LANDING, TaskState.REJECTED)


class Enqueued(NamedTuple):
    task: Task
    remark: str = ""
    effects: tuple[Effect, ...] = ()
    is_behind: bool = False
    """It has not taken the edits of its list."""


def require_commit(project: Path) -> None:
    if not queries.resolve_commit(project, "HEAD"):
        raise UserError(
            queries.explain_refusal(project)
            or f"{project} is in no git repository with a commit, and tasks begin from HEAD."
        )
    if queries.resolve_commit(project, "refs/heads/wrought"):
        raise UserError("A branch named `wrought` is in the way of `wrought/NAME`. Rename it.")


def refuse_namesakes(project: Path, specs: list[TaskSpec]) -> None:
    for spec in specs:
        files = TaskFiles.named(project, spec.name)
        task = files.read() if files.path.exists() else None
        if not task or task.finished:
            continue
        if spec.source == ISSUE_FLAG != task.spec.source and task.spec.issue:
            raise UserError(
                f"{spec.name} has the settings of {task.spec.source}. Give that list too, or first "
                "land or discard the task."
            )
        if task.spec.is_namesake_of(spec):
            raise UserError(
                f"{spec.source}: the name {spec.name} is taken by another task, from "
                f"{task.spec.source}. Rename this one, or first land or discard that one."
            )


def needs_agent(project: Path, spec: TaskSpec) -> bool:
    """A task that rests needs none, nor does one whose branch has commits."""
    files = TaskFiles.named(project, spec.name)
    if not files.path.exists():
        return not worktrees.list_branch_tips(project, BRANCH_PREFIX + spec.name)
    task = files.read()
    loop = None if task.finished else read_loop(task)
    goes_on = not loop or loop.awaits_turn or loop.paused_by_cap
    return not (task.finished or task.imported) and (
        goes_on or bool(revise.describe_edits(task, spec))
    )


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
            branch=self._choose_branch(files),
            prefix=self._prefix,
            spec=spec,
            launch=self._launch,
            created_at=self._created_at,
            position=position,
        )
        if files.path.exists() and not self._launch.dry_run:
            revise.halt_worker(files, spec)
        with files.locked():
            found = read_task(files) if os.path.exists(files.path) else None
            enqueued = self._take_up(found, fresh) if found else _take_result(fresh)
            if not found or enqueued.task != found.task:
                files.write(enqueued.task)
        tasks.carry_out(files, enqueued.task, enqueued.effects)
        return enqueued

    def _choose_branch(self, files: TaskFiles) -> str:
        """A repository's packages and checkouts have their own tasks, but share its branches."""
        usual = BRANCH_PREFIX + files.folder.name
        for namesake in files.list_namesakes():
            with suppress(UserError):
                other = namesake.read()
                holds_it = other.branch == usual and (other.keeps_branch or not other.finished)
                if holds_it and _share_repository(self._project, Path(other.project)):
                    return f"{usual}-{files.folder.parent.name}"
        return usual

    def _take_up(self, found: TaskView, fresh: Task) -> Enqueued:
        was = found.task
        changed = revise.describe_edits(was, fresh.spec)
        if found.is_owned and not was.finished:
            advice = changed and f" {changed}, so run this again when it rests."
            return Enqueued(was, f"already at work.{advice}", is_behind=bool(changed))
        if not was.finished and self._is_merged(was):
            return Enqueued(was, f"skipped. HEAD already contains {was.branch}.")
        if (was.launched and not was.finished) or was.state in _SETTLED:
            return self._go_on(found, fresh, changed)
        task, effects = step(was, self._relist(found, fresh, found.loop))
        if task.finished:
            return Enqueued(task, f"skipped, since it was {task.state}.")
        if not task.renewed:
            return _take_result(task)._replace(effects=effects)
        remark = "it asks for other work now, so it is a new task." * was.finished
        return Enqueued(task, remark, effects)

    def _go_on(self, found: TaskView, fresh: Task, changed: str) -> Enqueued:
        task, remark, is_behind = found.task, "", False
        if self._launch.dry_run:
            remark = changed and f"{changed}, which a real run applies."
        else:
            try:
                task, outcome = revise.apply_edits(found, fresh.spec)
                remark = changed and f"{changed}{outcome and f', so {outcome}'}."
            except UserError as problem:
                remark, is_behind = f"{changed}, but that can't be applied. {problem}", True
        loop = read_loop(task)
        if found.view and loop and loop.proof and _is_edited(found):
            loop = LoopFile(found.view.store).apply(loop.loop_id, Regrade()).loop
            task = step(task, events.EditedByHand())[0]
            remark = f"its worktree was edited, so it is graded again. {remark}".strip()
        task, effects = step(task, self._relist(found, fresh, loop))
        return Enqueued(task, remark, effects, is_behind)

    def _relist(self, found: TaskView, fresh: Task, loop: Loop | None) -> events.Relisted:
        return events.Relisted(fresh, self._head, loop, found.has_worktree)

    def _is_merged(self, task: Task) -> bool:
        if not (task.launched or task.imported):
            return False
        tip = find_tip(task)
        return tip not in ("", task.base) and queries.is_ancestor(self._project, tip)


def _is_edited(found: TaskView) -> bool:
    loop, task = found.loop, found.task
    if task.finished or not (
        loop and loop.proof and not loop.rewound and worktrees.is_worktree(Path(task.worktree))
    ):
        return False
    with suppress(UserError, OSError):
        _, written = split_work(found.files, task, loop, loop.settled_tree)
        return bool(list_edits(task, loop, written))
    return False


def _take_result(task: Task) -> Enqueued:
    match event := find_result(task):
        case events.FoundMerged():
            remark = f"skipped. HEAD already contains {task.branch}."
        case events.FoundCommits():
            remark = f"{task.branch} has commits, which are graded with no agent."
        case None:
            return Enqueued(task)
    after = step(task, event)[0]
    return Enqueued(after, remark if after != task else "")


def _share_repository(*projects: Path) -> bool:
    question = ("rev-parse", "--path-format=absolute", "--git-common-dir")
    return len({ask_git(project, *question) for project in projects}) == 1
