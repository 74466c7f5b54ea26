"""Makes a task's worktree, and makes it usable again."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import clones, likeness, merging, queries, submodules, worktrees
from wrought_tui.git.command import repository_top
from wrought_tui.runner import branch, by_products
from wrought_tui.runner.retire import retire
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system.files import read_foreign_text, write_atomically
from wrought_tui.system.paths import CAPSULES
from wrought_tui.task.state import Task, TaskState


def fill(files: TaskFiles, task: Task, top: Path, commit: str) -> None:
    """Give a task's or a landing's folder this commit, and the files that no commit brings."""
    project, root = Path(task.project), top / task.prefix
    if not worktrees.is_worktree(top):
        with Queue(files.folder.parent).locked():
            worktrees.add_worktree(project, top, task.prefix, commit)
    checkout = repository_top(project) or project
    likeness.link_keys(checkout, top)
    if likeness.is_sparse(top):
        head = queries.resolve_commit(project, "HEAD")
        likeness.widen_cone(top, merging.list_changes(top, head, commit))
    worktrees.check_out(top, commit)
    likeness.settle_filtered(checkout, top)
    if os.path.exists(top / ".gitmodules"):
        submodules.copy(checkout, top)
    worktrees.copy_included(checkout, top)
    if not os.path.isdir(root):
        raise UserError(f"HEAD holds no {task.prefix}, so the task has no files. Commit them.")
    report = root / task.spec.report
    # The report may be uncommitted, or lie outside the project.
    if task.spec.report and read_foreign_text(report) != task.spec.report_text:
        if not report.resolve().is_relative_to(root):
            raise UserError(f"{task.spec.report} leads outside the project. Remove the link.")
        write_atomically(report, task.spec.report_text.encode())


def replace(files: TaskFiles, task: Task, head: str, work: str, *, held_by: str) -> None:
    """Give the task a new worktree at `head`, with the files of `work`. Its capsules stay."""
    top, capsules = Path(task.worktree), locate_project(task) / CAPSULES
    parked = files.folder / "parked-capsules"
    if capsules.resolve() == capsules:
        with suppress(OSError):
            shutil.copytree(capsules, parked, symlinks=True, dirs_exist_ok=True)
    files.add_warning(retire(files, task, held_by))
    fill(files, task, top, work)
    worktrees.move_head(top, head)
    clones.create(top, task.branch)
    if parked.exists() and capsules.resolve() == capsules:
        with suppress(OSError):
            shutil.copytree(parked, capsules, symlinks=True, dirs_exist_ok=True)
        shutil.rmtree(parked)
    by_products.begin(files, task)
    files.update(is_set_up=False)


def restore(files: TaskFiles) -> None:
    """Mend the worktree after a kill, an upgrade, or its removal."""
    task = files.read()
    top, head = Path(task.worktree), (task.prepared and task.imported) or task.base
    is_lost = task.checked_out and not os.path.isdir(top)
    if worktrees.is_linked(top):
        # 0.2 gave its agents the user's own repository, and merged in their worktrees.
        worktrees.take_over(top, task.prefix)
        is_lost = task.state is TaskState.LANDING
        clones.create(top, task.branch)
        if head and not is_lost:
            worktrees.move_head(top, head)
    if is_lost:
        replace(files, task, head, branch.find_tip(task) or head, held_by="")
    elif worktrees.is_worktree(top):
        worktrees.remove_stale_locks(top, task.branch)
        if not os.path.isdir(top / ".git"):
            clones.create(top, task.branch)
    elif task.checked_out:
        raise UserError(f"Git no longer knows {top}. Discard the task, which keeps its files.")
