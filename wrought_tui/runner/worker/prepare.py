"""Gives a task its worktree, its loop and its baseline. Each step can be repeated."""

import re
from pathlib import Path
from typing import NoReturn

from wrought_tui.engine import start
from wrought_tui.engine.tasks import send
from wrought_tui.errors import UserError
from wrought_tui.git import clones, queries, worktrees
from wrought_tui.install.foreign_code import plan_mend
from wrought_tui.loop.events import Cancel
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch, by_products, commands, folder
from wrought_tui.runner.missing_setup import suggest_setup
from wrought_tui.runner.request import build_request
from wrought_tui.runner.worker import redo
from wrought_tui.runner.worker.baselines import SharedBaselines
from wrought_tui.runner.worker.comparison import compare_baselines
from wrought_tui.store.environment import save_environment
from wrought_tui.store.layout import Store
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.store.transaction import LoopFile
from wrought_tui.task.events import Started
from wrought_tui.task.reasons import Blockage, Busy, Fault, NeedsSetup
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import one_line, to_sentence


class Blocked(Exception):
    def __init__(self, reason: Blockage) -> None:
        self.reason = reason


def prepare(files: TaskFiles) -> None:
    task = files.read()
    if not task.checked_out:
        send(files, Started(Busy(step="worktree")))
        _check_out_afresh(files)
    if commands.needs_setup(files):
        send(files, Started(Busy(step="setup")))
        commands.set_up(files)
    if not (task.prepared or files.read().state is TaskState.CANCELLED):
        send(files, Started(Busy(step="baseline")))
        _take_baseline(files)
    if task.briefing:
        redo.carry_change(files)


def _check_out_afresh(files: TaskFiles) -> None:
    commands.tear_down(files)
    task = files.read()
    project = Path(task.project)
    base, upon = queries.resolve_commit(project, "HEAD"), task.upon[:0]
    if task.imported:
        base = branch.find_start(task)
    elif task.briefing:
        base, upon = redo.find_base(task)
    if not base:
        raise UserError(
            f"{task.branch} and HEAD share no history. In a shallow clone, fetch it all."
        )
    tip = branch.find_tip(task)
    if tip and not queries.is_ancestor(project, tip, task.imported or base):
        files.add_warning(f"What its branch held before is kept in {branch.save(task, tip)}.")
    if task.briefing:
        redo.brief(files, task, base, tip)
    # Imported commits come after the baseline, which runs on what they began from.
    folder.replace(files, task, base, base, held_by=tip)
    if not task.imported:
        branch.delete(task)
    files.update(base=base, upon=upon, checked_out=True)


def _take_baseline(files: TaskFiles) -> None:
    task = files.change(lambda task: task.replace(loop_id=task.loop_id or start.make_loop_id()))
    root, loop_file = locate_project(task), LoopFile(locate_loop(task))
    loop = _open_loop(task, loop_file)
    save_environment(root, loop)
    mend = plan_mend(root, loop.verifier_command, loop.regression_command)
    if mend.faults:
        _block(files, loop_file, Fault(message=" ".join(mend.faults)))
    task = files.update(python_folders=mend.python_folders)
    shared = SharedBaselines(files, task)
    with by_products.watch(files, task):
        if loop.has_verifier and task.spec.baseline and not loop.baseline:
            _run_baseline(files, loop_file, loop, shared)
        _check_baseline(files, loop_file, shared)
    by_products.record(files, task, shared.written)
    if task.imported:
        worktrees.check_out(Path(task.worktree), task.imported)
        clones.create(Path(task.worktree), task.branch)
        commands.set_up(files)
    files.update(prepared=True)


def _run_baseline(
    files: TaskFiles, loop_file: LoopFile, loop: Loop, shared: SharedBaselines
) -> None:
    try:
        loop = start.run_baseline(loop_file, loop, share=shared.take)
    except UserError:
        files.update(loop_id="")
        _check_baseline(files, loop_file, shared)  # It may find the cause.
        raise
    if loop.phase is Phase.WORKING and not loop.baseline:
        raise UserError("The baseline was stopped.")


def _check_baseline(files: TaskFiles, loop_file: LoopFile, shared: SharedBaselines) -> None:
    """Block a task that no agent could make pass."""
    task, loop = files.read(), loop_file.read()
    if loop and (
        reason := _find_missing_setup(task, loop)
        or compare_baselines(files, task, loop, shared)
        or _find_failed_start(task, loop)
    ):
        _block(files, loop_file, reason)


def _list_red_baselines(loop: Loop) -> list[tuple[str, Run]]:
    pairs = (
        (loop.verifier_command, loop.baseline),
        (loop.regression_command, loop.regression_baseline),
    )
    return [(command, run) for command, run in pairs if command and run and run.exit_code != 0]


def _find_missing_setup(task: Task, loop: Loop) -> NeedsSetup | None:
    for command, run in () if task.spec.setup or task.launched else _list_red_baselines(loop):
        if setup := suggest_setup(locate_project(task), Path(task.worktree), command, run):
            return NeedsSetup(step=run.step, setup=setup)
    return None


def _find_failed_start(task: Task, loop: Loop) -> Fault | None:
    """At night, the agent may yet write a script that is missing. It can't install a program."""
    for command, run in _list_red_baselines(loop):
        unknown = re.findall(r"(\S+): command not found", run.report.excerpt)
        lacks_program = not task.launched and not {*unknown}.isdisjoint(command.split())
        if run.outcome == "cannot_start" and (task.launch.dry_run or lacks_program):
            said = "" if run.cause else one_line(run.report.excerpt, 200)
            return Fault(message=f"{to_sentence(run.verdict)} {said}".strip())
    return None


def _block(files: TaskFiles, loop_file: LoopFile, reason: Blockage) -> NoReturn:
    """Drop the loop, so that the next try takes a new baseline."""
    files.update(loop_id="")
    if (loop := loop_file.read()) and loop.active:
        loop_file.apply(loop.loop_id, Cancel())
    raise Blocked(reason)


def _open_loop(task: Task, loop_file: LoopFile) -> Loop:
    root = locate_project(task)
    if (loop := loop_file.read()) and loop.loop_id == task.loop_id:
        return loop
    for store in (Store(root), *Store.investigations(root)):
        if (earlier := LoopFile(store).read()) and earlier.active:
            LoopFile(store).apply(earlier.loop_id, Cancel())
    request = build_request(task.spec.replace(**task.overrides))
    request = request._replace(loop_id=task.loop_id, branch=task.branch)
    return start.start_loop(root, request, None)[1]
