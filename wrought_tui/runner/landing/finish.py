"""Files a landed or discarded task away, and keeps its capsules."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wrought_tui.engine import controls, tasks
from wrought_tui.errors import UserError
from wrought_tui.runner import branch, by_products, commands
from wrought_tui.runner.worker.turn import end_strays
from wrought_tui.store import capsules
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system import swap
from wrought_tui.system.locks import take_lock
from wrought_tui.task import events, reasons
from wrought_tui.task.machine import step
from wrought_tui.task.messages import describe_reason
from wrought_tui.task.state import AT_WORK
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
    if found.view and found.view.loop.active:
        controls.cancel(found.view)
    elif not found.view and found.task.state in AT_WORK:
        tasks.cancel_before_loop(files)
    with own_task(files) as found:
        task = found.task
        step(task, events.Discard(reasons.Saved(ref="")))  # Refused before anything is touched.
        end_strays(files)
        if os.path.isdir(locate_project(task)):
            swap.recover(locate_project(task))
        by_products.bring_back(files, task)
        return file_away(found, events.Discard(reasons.Saved(ref=branch.save_everything(task))))


def file_away(found: TaskView, event: events.Published | events.Discard) -> str:
    """The caller owns the task. Return what became of it, with any fault of `teardown`."""
    files = found.files
    fault = commands.tear_down(files)
    shutil.rmtree(files.kept_capsules, ignore_errors=True)
    if view := found.view:
        # The agent may have cleaned its worktree, or left odd things in it.
        with suppress(OSError):
            shutil.copytree(view.capsules, files.kept_capsules, symlinks=True)
        capsules.write_finished(files.kept_capsules, view.loop)
    return f"{describe_reason(tasks.send(files, event))} {fault}".strip()
