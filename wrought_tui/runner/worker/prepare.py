"""Gives a task its worktree, its loop and its baseline. Each step can be repeated."""

import os
from pathlib import Path

from wrought_tui.engine import start
from wrought_tui.engine.tasks import send
from wrought_tui.errors import UserError
from wrought_tui.git import clones, queries, worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.install.foreign_code import find_python_folders, warn_of_foreign_code
from wrought_tui.loop.events import Cancel
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch, by_products, commands, folder
from wrought_tui.runner.worker.comparison import compare_baselines
from wrought_tui.store.environment import put_own_code_first, save_environment
from wrought_tui.store.layout import Store
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.store.transaction import LoopFile
from wrought_tui.task.events import Started
from wrought_tui.task.reasons import Busy
from wrought_tui.task.spec import TaskSpec
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import clip, join_paragraphs

_MAX_DIFF = 20_000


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


def _check_out_afresh(files: TaskFiles) -> None:
    commands.tear_down(files)
    task = files.read()
    project = Path(task.project)
    base = queries.resolve_commit(project, "HEAD")
    if task.imported:
        base = queries.find_merge_base(project, task.imported)
    if not base:
        raise UserError(
            f"{task.branch} and HEAD share no history. In a shallow clone, fetch it all."
        )
    tip = branch.find_tip(task)
    if tip and not queries.is_ancestor(project, tip, task.imported or base):
        files.add_warning(f"What its branch held before is kept in {branch.save(task, tip)}.")
        if task.briefing:
            files.update(briefing=join_paragraphs(task.briefing, _quote_change(project, tip)))
    # Imported commits come after the baseline, which runs on what they began from.
    folder.replace(files, task, base, base, held_by=tip)
    if not task.imported:
        branch.delete(task)
    files.update(base=base, checked_out=True)


def _quote_change(project: Path, tip: str) -> str:
    diff = ask_git(project, "diff", "--no-color", "--no-ext-diff", f"HEAD...{tip}") or ""
    text = os.fsencode(diff).decode(errors="replace")
    return f"The earlier change, which commit {tip[:12]} holds in full:\n{clip(text, _MAX_DIFF)}"


def build_request(spec: TaskSpec) -> start.Request:
    return start.Request(
        PRESETS[spec.preset],
        spec.report or spec.prompt,
        spec.verifier,
        None if spec.derive_regression else spec.regression,
        max_iterations=spec.max_iterations,
        timeout=spec.timeout,
        proof=spec.proof,
        repeat=spec.repeat,
        test_globs=spec.tests,
        junit=spec.junit,
        ignore_known_failures=bool(spec.regression) and spec.baseline,
        task=spec.name,
        baseline=spec.baseline,
    )


def _take_baseline(files: TaskFiles) -> None:
    task = files.change(lambda task: task.replace(loop_id=task.loop_id or start.make_loop_id()))
    root, loop_file = locate_project(task), LoopFile(locate_loop(task))
    loop = _open_loop(task, loop_file)
    save_environment(root, loop)
    checks = (loop.verifier_command, loop.regression_command)
    files.update(python_folders=find_python_folders(root, *checks))
    task = files.read()
    with by_products.watch(files, task):
        if loop.has_verifier and task.spec.baseline and not loop.baseline:
            _run_baseline(files, task, loop_file, loop)
        compare_baselines(files, task, loop_file)
    by_products.record(files, task)
    if task.imported:
        worktrees.check_out(Path(task.worktree), task.imported)
        clones.create(Path(task.worktree), task.branch)
        commands.set_up(files)
    environ = put_own_code_first(os.environ, Path(task.worktree), task.python_folders)
    for warning in warn_of_foreign_code(root, environ, *checks):
        files.add_warning(warning)
    files.update(prepared=True)


def _run_baseline(files: TaskFiles, task: Task, loop_file: LoopFile, loop: Loop) -> None:
    try:
        loop = start.run_baseline(loop_file, loop)
    except UserError:
        files.update(loop_id="")
        compare_baselines(files, task, loop_file)  # Confinement may be the cause.
        raise
    if loop.phase is Phase.WORKING and not loop.baseline:
        raise UserError("The baseline was stopped.")


def _open_loop(task: Task, loop_file: LoopFile) -> Loop:
    root = locate_project(task)
    if (loop := loop_file.read()) and loop.loop_id == task.loop_id:
        return loop
    for store in (Store(root), *Store.investigations(root)):
        if (earlier := LoopFile(store).read()) and earlier.active:
            LoopFile(store).apply(earlier.loop_id, Cancel())
    request = build_request(task.spec)._replace(loop_id=task.loop_id, branch=task.branch)
    return start.start_loop(root, request, None)[1]
