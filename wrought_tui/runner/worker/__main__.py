"""A worker is the process that owns one task, from its worktree to its rest.

python -m wrought_tui.runner.worker TASK_FOLDER LOCK_DESCRIPTOR
"""

import ctypes  # noqa: F401  # Each supervisor that is forked would import it again.
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

from wrought_tui.engine.workers import restart
from wrought_tui.errors import UserError
from wrought_tui.git.command import run_git
from wrought_tui.git.commits import IDENTITY
from wrought_tui.loop.events import TurnWithheld
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner import branch, commands
from wrought_tui.runner.worker.drive import TaskLoop
from wrought_tui.runner.worker.prepare import prepare, restore_worktree
from wrought_tui.runner.worker.turn import end_strays
from wrought_tui.store import notify
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import swap
from wrought_tui.system.faults import explain_error
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import to_sentence

INTERRUPTED = "The run was interrupted."


def main() -> None:
    files, lock = TaskFiles(Path(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(lock, False)
    gc.freeze()
    interrupt_on_signals()
    if not (files.read().finished or files.read().failed_landing):
        with commands.enter_task(files):
            _work_then_rest(files)
    os.close(lock)
    # A control that came while the lock was held has started no worker.
    loop, is_resting = _read_loop(files.read()), files.read().state is TaskState.RESTING
    if is_resting and loop and loop.phase is Phase.WORKING:
        restart(files)


def _work_then_rest(files: TaskFiles) -> None:
    try:
        try:
            _work(files)
            _rest(files)
        except KeyboardInterrupt:
            if loop := _read_loop(task := files.read()):
                LoopFile(locate_loop(task)).apply(loop.loop_id, TurnWithheld(INTERRUPTED))
            _rest(files)
    except Exception as error:
        _block(files, mask(explain_error(error)))


def _read_loop(task: Task) -> Loop | None:
    loop = LoopFile(locate_loop(task)).read() if task.loop_id else None
    return loop if loop and loop.loop_id == task.loop_id else None


def _work(files: TaskFiles) -> None:
    task = files.read()
    if task.launched:
        end_strays(files)
    restore_worktree(files)
    if task.checked_out:
        swap.recover(locate_project(task))
    if task.cancelled or ((loop := _read_loop(task)) and not loop.awaits_turn):
        return
    prepare(files)
    if (task := files.read()).cancelled or task.launch.dry_run:
        return
    files.update(state=TaskState.WORKING, reason="")
    if task.imported and not task.graded:
        TaskLoop(files).grade_imported()
        files.update(graded=True)
    TaskLoop(files).drive()


def _rest(files: TaskFiles) -> None:
    task = files.read()
    loop = _read_loop(task)
    if loop and loop.has_verifier and task.prepared and _is_own_work(task):
        swap.recover(locate_project(task))
        branch.commit_work(files, task, loop)
    fault = commands.tear_down(files)

    def settle(task: Task) -> Task:
        task = task.replace(warnings=tuple(dict.fromkeys(filter(None, (*task.warnings, fault)))))
        if task.cancelled:
            return task.replace(state=TaskState.RESTING)
        if loop is None:
            return task.replace(state=TaskState.QUEUED, reason=INTERRUPTED)
        if task.launch.dry_run and loop.awaits_turn:
            return task.replace(state=TaskState.QUEUED, reason=_describe_dry_run(loop))
        return task.replace(state=TaskState.RESTING, reason="")

    files.change(settle)


def _describe_dry_run(loop: Loop) -> str:
    run = loop.baseline
    counts = f": {run.report.result_line}" if run and run.report.result_line else ""
    return to_sentence(f"dry run: {run.verdict}{counts}" if run else "dry run: it is set up")


def _is_own_work(task: Task) -> bool:
    return task.launched or not (task.imported or task.launch.dry_run)


def _block(files: TaskFiles, reason: str) -> None:
    with suppress(UserError, OSError):
        commands.tear_down(files)
        task = files.read()
        if task.checked_out and not (task.prepared or task.launched or task.imported):
            # Pushed with no commit of its own, the branch would read as merged.
            run_git(Path(task.worktree), "checkout", "--quiet", "--detach", variables=IDENTITY)
            run_git(Path(task.project), "branch", "--delete", "--force", task.branch)
            files.update(checked_out=False)
    if files.read().cancelled:
        files.update(state=TaskState.RESTING)
        return
    task = files.update(state=TaskState.BLOCKED, reason=reason)
    notify.announce_blocked(Path(task.project), task.name, reason)


if __name__ == "__main__":
    main()
