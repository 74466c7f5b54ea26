"""A worker is the process that owns one task, from its worktree to its rest.

python -m wrought_tui.runner.worker TASK_FOLDER LOCK_DESCRIPTOR
"""

import ctypes  # noqa: F401  # Each supervisor that is forked would import it again.
import gc
import os
import sys
from contextlib import suppress
from pathlib import Path

from wrought_tui.engine.tasks import send, wake, wake_if_wanted
from wrought_tui.errors import UserError
from wrought_tui.loop.events import TurnWithheld
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner import branch, commands, folder
from wrought_tui.runner.strays import end_strays
from wrought_tui.runner.worker.drive import TaskLoop
from wrought_tui.runner.worker.prepare import Blocked, prepare
from wrought_tui.store.tasks import (
    TaskFiles,
    find_run_lock,
    locate_loop,
    locate_project,
    locate_writers_top,
    read_loop,
)
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import swap
from wrought_tui.system.faults import explain_error
from wrought_tui.system.locks import is_locked
from wrought_tui.system.masking import mask
from wrought_tui.task import events, reasons
from wrought_tui.task.machine import OPEN
from wrought_tui.task.messages import describe_pause
from wrought_tui.task.state import AT_WORK, TaskState


def main() -> None:
    files, lock = TaskFiles(Path(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(lock, False)
    gc.freeze()
    interrupt_on_signals()
    is_interrupted = False
    if files.read().state in (*OPEN, TaskState.CANCELLED):
        with commands.enter_task(files):
            is_interrupted = not _work_then_rest(files)
    os.close(lock)
    wake_if_wanted(files)
    if not (is_interrupted or is_locked(find_run_lock(files.folder.parent), shared=True)):
        _rehearse(files)


def _rehearse(files: TaskFiles) -> None:
    """No `run` is alive to do it. Others may have waited for this task's redo."""
    from wrought_tui.runner.landing.rehearsal import rehearse

    found = files.read_situation(read_loop(files.read()))
    if not found.is_ready and (found.may_land or found.task.sent_back):
        for other in rehearse(Path(found.task.project), sends_back=not found.task.calls_no_agent):
            wake(other)


def _work_then_rest(files: TaskFiles) -> bool:
    """Return False if it was interrupted."""
    try:
        try:
            _work(files)
            _rest(files)
        except KeyboardInterrupt:
            if loop := read_loop(task := files.read()):
                pause = TurnWithheld(describe_pause(reasons.RunInterrupted()))
                LoopFile(locate_loop(task)).apply(loop.loop_id, pause)
            _rest(files)
            return False
    except Blocked as found:
        _block(files, found.reason)
    except Exception as error:
        _block(files, reasons.Fault(message=mask(explain_error(error))))
    return True


def _work(files: TaskFiles) -> None:
    task = files.read()
    if task.launched:
        end_strays(files)
    if os.path.lexists(locate_writers_top(task)):  # A kill may have left its services running.
        from wrought_tui.runner.second_tests.folder import WritersFolder

        WritersFolder(files, task).close()
    folder.restore(files)
    if task.checked_out:
        swap.recover(locate_project(task))
    if task.state not in AT_WORK or ((loop := read_loop(task)) and not loop.awaits_turn):
        return
    prepare(files)
    if task.launch.dry_run or (task := send(files, events.Prepared())).state not in AT_WORK:
        return
    branch.create(task)
    if task.imported and not task.graded:
        TaskLoop(files).grade_imported()
        files.update(graded=True)
    TaskLoop(files).drive()


def _rest(files: TaskFiles) -> None:
    loop = read_loop(task := files.read())
    is_own_work = task.launched or not (task.imported or task.launch.dry_run)
    if loop and loop.has_verifier and task.prepared and is_own_work:
        swap.recover(locate_project(task))
        branch.commit_work(files, task, loop)
    files.add_warning(commands.tear_down(files))
    if loop is None:
        send(files, events.Withdrawn(reasons.RunInterrupted()))
    elif task.launch.dry_run and loop.awaits_turn:
        send(files, events.Withdrawn(reasons.DryRun()))
    else:
        send(files, events.LoopRested())


def _block(files: TaskFiles, fault: reasons.Blockage) -> None:
    with suppress(UserError, OSError):
        commands.tear_down(files)
        task = files.read()
        if task.checked_out and not (task.prepared or task.launched or task.imported):
            files.update(checked_out=False)
    send(files, events.Faulted(fault))


if __name__ == "__main__":
    main()
