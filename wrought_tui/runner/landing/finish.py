"""Files a landed or discarded task away, and keeps its capsules."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.engine import controls, tasks
from wrought_tui.errors import UserError
from wrought_tui.git import queries, worktrees
from wrought_tui.runner import branch, commands, folder
from wrought_tui.runner.retire import retire
from wrought_tui.runner.second_tests.folder import WritersFolder
from wrought_tui.runner.strays import end_strays
from wrought_tui.store import capsules
from wrought_tui.store.layout import investigations_folder
from wrought_tui.store.second_tests import SECOND_TESTS
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system import swap
from wrought_tui.system.files import remove_tree
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import project_state_folder
from wrought_tui.task import events, reasons
from wrought_tui.task.machine import step
from wrought_tui.task.messages import describe_reason
from wrought_tui.task.state import AT_WORK, Task, TaskState
from wrought_tui.views.tasks import TaskView, read_task

_PATIENCE = 20


@contextmanager
def lock_task(files: TaskFiles) -> Iterator[None]:
    """Wait for a worker that is about to end, and keep any other from starting."""
    if (lock := take_lock(files.owner_lock, _PATIENCE)) is None:
        raise UserError("It is still busy. Try again when it rests.")
    try:
        yield
    finally:
        os.close(lock)
        tasks.wake_if_wanted(files)


@contextmanager
def own_task(files: TaskFiles) -> Iterator[TaskView]:
    with lock_task(files), commands.enter_task(files):
        yield read_task(files)


def is_on_head(task: Task) -> bool:
    """Its landing was cut off after the fast-forward."""
    return bool(task.commit) and queries.is_ancestor(Path(task.project), task.commit)


def discard(files: TaskFiles) -> str:
    """Stop the task, and keep all of its work in a ref. Return how to get that back."""
    found = read_task(files)
    if found.view and found.view.loop.active:
        controls.cancel(found.view)
    elif not found.view and found.task.state in AT_WORK:
        tasks.cancel_before_loop(files)
    with own_task(files) as found:
        task = found.task
        step(task, events.Discard(reasons.Saved(ref="")))  # Refused before anything is touched.
        if is_on_head(task):
            raise UserError(
                f"Your branch has its commit. Finish with `wrought-tui land {task.name}`."
            )
        end_strays(files)
        with suppress(UserError, OSError):  # Whatever no commit takes is kept as files.
            folder.restore(files)
            swap.recover(locate_project(task))
            if found.loop and found.loop.has_verifier and task.prepared:
                branch.commit_work(files, task, found.loop)
        tip = branch.find_tip(task)
        ref = branch.save(task, tip) if tip not in ("", task.base) else ""
        outcome = file_away(found, events.Discard(reasons.Saved(ref=ref)))
    tasks.outdate_later(task)
    return outcome


def file_away(found: TaskView, event: events.Published | events.Discard) -> str:
    """The caller owns the task. Return what became of it, and of what only its worktree held."""
    files = found.files
    fault = commands.tear_down(files)
    shutil.rmtree(files.kept_capsules, ignore_errors=True)
    if view := found.view:
        # The agent may have cleaned its worktree, or left odd things in it.
        with suppress(OSError):
            shutil.copytree(view.capsules, files.kept_capsules, symlinks=True)
        capsules.write_finished(files.kept_capsules, view.loop)
    with suppress(OSError):
        shutil.copytree(files.second_tests, files.kept_capsules / SECOND_TESTS, symlinks=True)
    outcome = describe_reason(tasks.send(files, event))
    return "\n  ".join(filter(None, (outcome, fault, *remove_remains(files))))


def remove_remains(files: TaskFiles) -> list[str]:
    """Remove a finished task's worktree, state and branch. Return what was kept, and where."""
    task = files.read()
    top, root = Path(task.worktree), locate_project(task)
    if worktrees.is_linked(top):
        worktrees.take_over(top, task.prefix)
    notes = [retire(files, task, branch.find_tip(task))]
    worktrees.forget_linked(Path(task.project), top)
    if task.state is TaskState.LANDED:
        notes.append(branch.save_others_commits(task))
    for note in notes:
        files.add_warning(note)
    if task.keeps_branch:
        branch.move(task, task.commit)
    else:
        branch.delete(task)
    # `kept/` stays: it holds files that changed while a proof had them swapped.
    state = project_state_folder(root)
    for path in (state / "state", state / "checkpoints", investigations_folder(root)):
        shutil.rmtree(path, ignore_errors=True)
    remove_tree(files.sandbox)
    remove_tree(files.second_tests)
    WritersFolder(files, task).remove()
    (state / "environment.json").unlink(missing_ok=True)
    files.update(checked_out=False)
    return list(filter(None, notes))
