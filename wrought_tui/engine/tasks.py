"""Sends events to the task machine, and carries out its effects."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.loop.events import Resume
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.store import notify
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles, locate_loop, read_loop
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task import events
from wrought_tui.task.machine import Effect, step
from wrought_tui.task.messages import describe_reason
from wrought_tui.task.rules import depends_on, is_landable
from wrought_tui.task.state import Task, TaskState
from wrought_tui.views.status import LoopView

_PATIENCE_WITH_A_DYING_AGENT = 5.0


def send(files: TaskFiles, event: events.Event) -> Task:
    with files.locked():
        before = files.read()
        task, effects = step(before, event)
        if task != before:
            files.write(task)
    carry_out(files, task, effects)
    return task


def carry_out(files: TaskFiles, task: Task, effects: Iterable[Effect]) -> None:
    for effect in effects:
        match effect:
            case Effect.START_WORKER:
                if task.state is TaskState.QUEUED:
                    Queue(files.folder.parent).update(login_error="", billing_error="")
                start_worker(files)
            case Effect.LIFT_CAP:
                if (loop := read_loop(task)) and loop.paused_by_cap:
                    LoopFile(locate_loop(task)).apply(loop.loop_id, Resume())
            case Effect.NOTIFY:
                notify.announce_blocked(Path(task.project), task.name, describe_reason(task))


def start_worker(files: TaskFiles) -> "subprocess.Popen[bytes] | None":
    """Start the worker, unless the task has one. It is handed the lock, so there is no gap."""
    if (lock := take_lock(files.owner_lock)) is None:
        return None
    try:
        with (files.folder / "worker.log").open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "wrought_tui.runner.worker", files.folder, str(lock)],
                cwd=files.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                start_new_session=True,
            )
    finally:
        os.close(lock)


def wake(files: TaskFiles) -> None:
    """Give the task a worker. One that it already has looks for new work as it ends."""
    if files.read().state in (TaskState.BLOCKED, TaskState.CANCELLED):
        _wait_for_worker(files)
    if not files.is_owned:
        send(files, events.Wake(time.time()))


def wake_if_wanted(files: TaskFiles) -> None:
    """A control that came while the task's lock was held has started no worker."""
    task = files.read()
    is_resting = task.state in (TaskState.RESTING, TaskState.REHEARSING)
    if is_resting and (loop := read_loop(task)) and loop.phase is Phase.WORKING:
        wake(files)


def outdate_later(task: Task) -> None:
    """Have the tasks that depend on this one rehearsed again, without it."""
    for files in TaskFiles.list_in(find_tasks_folder(Path(task.project))):
        with suppress(UserError):
            if depends_on(files.read(), task.name):
                send(files, events.Outdated())


def follow_loop(view: LoopView, loop: Loop) -> None:
    """Have a task's worker see a control's effect. Wait for an agent that it has halted."""
    if view.task is None:
        return
    files = TaskFiles.of_worktree(view.project)
    if is_landable(view.loop) and not is_landable(loop):
        outdate_later(view.task)
    if loop.phase in (Phase.PAUSED, Phase.CANCELLED):
        with files.process_lock.wait_on_exit(_PATIENCE_WITH_A_DYING_AGENT):
            pass
    # A queued task waits for a slot in its `run`.
    is_waiting = view.task.state is TaskState.QUEUED and view.loop.phase is Phase.WORKING
    if loop.phase is Phase.WORKING and not (is_waiting and not view.stale):
        wake(files)
    elif loop.phase is Phase.CANCELLED:
        start_worker(files)  # It ends any strays, and commits the files.
    elif is_landable(loop) and not is_landable(view.loop):
        start_worker(files)  # It rehearses the pass.


def wait_until_graded(view: LoopView) -> TaskFiles:
    files = TaskFiles.of_worktree(view.project)
    _wait_for_worker(files, view.loop.longest_run)
    return files


def cancel_before_loop(files: TaskFiles) -> None:
    """Its worker, if it has one, stops `setup` and ends."""
    send(files, events.CancelEarly())
    _wait_for_worker(files)


def _wait_for_worker(files: TaskFiles, patience: float = _PATIENCE_WITH_A_DYING_AGENT) -> None:
    if (lock := take_lock(files.owner_lock, patience)) is not None:
        os.close(lock)
