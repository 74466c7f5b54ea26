"""This module files a landed or discarded task away, and keeps its capsules."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.engine import controls
from wrought_tui.engine.workers import cancel_before_loop
from wrought_tui.errors import UserError
from wrought_tui.git import worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.runner import branch, by_products, commands
from wrought_tui.runner.worker.turn import end_strays
from wrought_tui.store import capsules
from wrought_tui.store.layout import investigations_folder
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system import swap
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import project_state_folder
from wrought_tui.task.state import TaskState
from wrought_tui.views.tasks import TaskView, read_task

_PATIENCE = 20


@contextmanager
def own_task(files: TaskFiles) -> Iterator[TaskView]:
    """Wait for a worker that is about to end, and keep any other from starting."""
    if (lock := take_lock(files.owner_lock, _PATIENCE)) is None:
        raise UserError("Its worker is still busy. Try again when it rests.")
    try:
        with commands.enter_task(files):
            yield read_task(files)
    finally:
        os.close(lock)


def discard(files: TaskFiles) -> str:
    """Stop the task, and keep all of its work in a ref. Return how to get that back."""
    found = read_task(files)
    if found.task.finished:
        raise UserError(f"It was already {found.task.state}. {found.task.reason}")
    if found.view and found.view.loop.active:
        controls.cancel(found.view)
    elif not found.view:
        cancel_before_loop(files)
    with own_task(files) as found:
        task = found.task
        end_strays(files)
        if os.path.isdir(locate_project(task)):
            swap.recover(locate_project(task))
        by_products.bring_back(files, task)
        ref = branch.save_everything(task)
        way_back = f" To get its work back: git branch {task.name} {ref}" if ref else ""
        return file_away(found, TaskState.DISCARDED, f"Discarded.{way_back}")


def file_away(found: TaskView, state: TaskState, reason: str, *, keep_branch: bool = False) -> str:
    """The caller owns the task. Return the reason, with any fault of `teardown`."""
    files = found.files
    fault = commands.tear_down(files)
    shutil.rmtree(files.kept_capsules, ignore_errors=True)
    if view := found.view:
        # The agent may have cleaned its worktree, or left odd things in it.
        with suppress(OSError):
            shutil.copytree(view.capsules, files.kept_capsules, symlinks=True)
        capsules.write_finished(files.kept_capsules, view.loop)
    files.update(
        state=state, reason=reason, landing=False, cancelled=False, keeps_branch=keep_branch
    )
    remove_remains(files)
    return f"{reason} {fault}".strip()


def remove_remains(files: TaskFiles) -> None:
    """Remove a finished task's worktree, state and branch. A kill may have left some."""
    task = files.read()
    project, root = Path(task.project), locate_project(task)
    with Queue(files.folder.parent).locked():
        worktrees.remove_worktree(project, Path(task.worktree))
    if not task.keeps_branch:
        ask_git(project, "branch", "--quiet", "--delete", "--force", task.branch)
    # `kept/` stays: it holds files that changed while a proof had them swapped.
    state = project_state_folder(root)
    shutil.rmtree(files.set_aside, ignore_errors=True)
    for folder in (state / "state", state / "checkpoints", investigations_folder(root)):
        shutil.rmtree(folder, ignore_errors=True)
    (state / "environment.json").unlink(missing_ok=True)
    files.update(checked_out=False)
