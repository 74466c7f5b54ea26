"""Gives a task its worktree, its loop and its baseline. Each step can be repeated."""

import os
from pathlib import Path

from wrought_tui.engine import start
from wrought_tui.engine.tasks import send
from wrought_tui.errors import UserError
from wrought_tui.git import queries, worktrees
from wrought_tui.git.command import ask_git, repository_top
from wrought_tui.install.foreign_code import warn_of_foreign_code
from wrought_tui.loop.events import Cancel
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch, by_products, commands
from wrought_tui.runner.worker.comparison import compare_baselines
from wrought_tui.store.environment import save_environment
from wrought_tui.store.layout import Store
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.files import read_foreign_text, write_atomically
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
    if not files.read().is_set_up:
        send(files, Started(Busy(step="setup")))
        commands.set_up(files)
    if not (task.prepared or files.read().state is TaskState.CANCELLED):
        send(files, Started(Busy(step="baseline")))
        _take_baseline(files)


def restore_worktree(files: TaskFiles) -> None:
    """Make the worktree usable again after a kill, or after someone has removed it."""
    task = files.read()
    if worktrees.is_worktree(top := Path(task.worktree)):
        worktrees.remove_stale_locks(top, task.branch)
    elif task.checked_out:
        _fill_worktree(files, task, branch.find_tip(task) or task.base, task.branch)
        files.update(is_set_up=False)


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
    if (
        tip
        and tip != task.imported
        and not queries.is_ancestor(project, tip, task.imported or base)
    ):
        ref = branch.save_everything(task)
        if task.briefing:
            files.update(briefing=join_paragraphs(task.briefing, _quote_change(project, tip, ref)))
    # Imported commits stay on their branch while the baseline runs on what they began from.
    _fill_worktree(files, task, base, "" if task.imported else task.branch)
    files.update(base=base, checked_out=True, is_set_up=False)


def _quote_change(project: Path, tip: str, ref: str) -> str:
    diff = ask_git(project, "diff", "--no-color", "--no-ext-diff", f"HEAD...{tip}") or ""
    text = os.fsencode(diff).decode(errors="replace")
    return f"The earlier change, which {ref} holds in full:\n{clip(text, _MAX_DIFF)}"


def _fill_worktree(files: TaskFiles, task: Task, commit: str, branch_name: str) -> None:
    project, top = Path(task.project), Path(task.worktree)
    if not worktrees.is_worktree(top):
        if task.checked_out and os.path.isdir(top) and set(os.listdir(top)) - {".claude", "docs"}:
            raise UserError(f"Git no longer knows {top}. Run `git worktree repair` on it.")
        with Queue(files.folder.parent).locked():
            worktrees.add_worktree(project, top, commit)
    worktrees.check_out(top, commit, branch_name)
    worktrees.remove_untracked(top)
    worktrees.copy_included(repository_top(project) or project, top)
    root = locate_project(task)
    if not os.path.isdir(root):
        raise UserError(f"HEAD holds no {task.prefix}, so the task has no files. Commit them.")
    report = root / task.spec.report
    # The report may be uncommitted, or lie outside the project.
    if task.spec.report and read_foreign_text(report) != task.spec.report_text:
        if not report.resolve().is_relative_to(root):
            raise UserError(f"{task.spec.report} leads outside the project. Remove the link.")
        write_atomically(report, task.spec.report_text.encode())


def build_request(spec: TaskSpec) -> start.Request:
    return start.Request(
        PRESETS[spec.preset],
        spec.report or spec.prompt,
        spec.verifier,
        spec.regression,
        max_iterations=spec.max_iterations,
        timeout=spec.timeout,
        proof=spec.proof,
        repeat=spec.repeat,
        test_globs=spec.tests,
        junit=spec.junit,
        ignore_known_failures=bool(spec.regression) and spec.baseline,
        task=spec.name,
    )


def _take_baseline(files: TaskFiles) -> None:
    task = files.change(lambda task: task.replace(loop_id=task.loop_id or start.make_loop_id()))
    root, loop_file = locate_project(task), LoopFile(locate_loop(task))
    loop = _open_loop(task, loop_file)
    save_environment(root, loop)
    if loop.has_verifier and task.spec.baseline and not loop.baseline:
        try:
            loop = start.run_baseline(loop_file, loop)
        except UserError:
            files.update(loop_id="")
            compare_baselines(files, task, loop_file)  # Confinement may be the cause.
            raise
        if loop.phase is Phase.WORKING and not loop.baseline:
            raise UserError("The baseline was stopped.")
    compare_baselines(files, task, loop_file)
    by_products.record(files, task, afresh=True)
    if task.imported:
        worktrees.check_out(Path(task.worktree), task.imported, task.branch)
        commands.set_up(files)
    by_products.record_ignored(files, task)
    warnings = warn_of_foreign_code(root, loop.verifier_command, loop.regression_command)
    files.update(prepared=True, warnings=warnings)


def _open_loop(task: Task, loop_file: LoopFile) -> Loop:
    root = locate_project(task)
    if (loop := loop_file.read()) and loop.loop_id == task.loop_id:
        return loop
    for store in (Store(root), *Store.investigations(root)):
        if (earlier := LoopFile(store).read()) and earlier.active:
            LoopFile(store).apply(earlier.loop_id, Cancel())
    request = build_request(task.spec)._replace(loop_id=task.loop_id, branch=task.branch)
    return start.start_loop(root, request, None)[1]
