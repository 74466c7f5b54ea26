"""This module starts a task's worker when a control has given the task something to do."""

import os
import subprocess
import sys
import time

from wrought_tui.errors import UserError
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import MAX_ITERATIONS, Loop
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.locks import take_lock
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_paragraphs
from wrought_tui.views.status import LoopView

_PATIENCE_WITH_A_DYING_AGENT = 5.0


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


def wake_task(view: LoopView, loop: Loop) -> None:
    """Have a task's worker see a control's effect. Wait for an agent that it has halted."""
    if view.task is None:
        return
    files = TaskFiles.of_worktree(view.project)
    if loop.phase in (Phase.PAUSED, Phase.CANCELLED):
        with files.process_lock.wait_on_exit(_PATIENCE_WITH_A_DYING_AGENT):
            pass
    # A queued task waits for a slot in its `run`.
    is_waiting = view.task.state is TaskState.QUEUED and view.loop.phase is Phase.WORKING
    if loop.phase is Phase.WORKING and not (is_waiting and not view.stale):
        restart(files)
    elif loop.phase is Phase.CANCELLED:
        start_worker(files)  # It ends any strays, and commits the files.


def restart(files: TaskFiles) -> None:
    """Start a resting task's worker, with the launch's settings and a fresh deadline."""

    def renew(task: Task) -> Task:
        deadline = max(task.launch.deadline, time.time() + task.launch.seconds)
        launch = task.launch.replace(deadline=deadline, dry_run=False)
        return task.replace(launch=launch, state=TaskState.QUEUED, reason="", cancelled=False)

    if not files.is_owned:
        files.change(renew)
        Queue(files.folder.parent).update(login_fault="")
    start_worker(files)


def retry_on_new_head(view: LoopView, iterations: int, note: str) -> None:
    """Give a task that failed to land a new loop, which begins from the checkout's HEAD."""
    if not 1 <= iterations <= MAX_ITERATIONS:
        raise UserError(f"Extend by 1 to {MAX_ITERATIONS} iterations.")

    def renew(task: Task) -> Task:
        if not task.failed_landing:
            raise UserError(f"{task.name} has already been sent back.")
        return task.forget_loop().replace(
            spec=task.spec.replace(
                max_iterations=iterations,
                verifier=view.loop.verifier_command,
                regression=view.loop.regression_command,
            ),
            briefing=join_paragraphs(task.failed_landing, note),
            imported="",
        )

    files = TaskFiles.of_worktree(view.project)
    files.change(renew)
    restart(files)


def cancel_before_loop(files: TaskFiles) -> None:
    """Cancel a task that has no loop yet. Its worker, if it has one, stops `setup`."""
    with files.process_lock.wait_on_exit(_PATIENCE_WITH_A_DYING_AGENT):
        files.update(cancelled=True, state=TaskState.RESTING, reason="")
