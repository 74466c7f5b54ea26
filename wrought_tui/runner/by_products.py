"""By-products are files that `setup`, `teardown` and the tests wrote. They are never landed."""

import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.git import task_trees, worktrees
from wrought_tui.git.work_files import is_ours
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically
from wrought_tui.task.state import Task

_FILE = "by-products.json"
_IGNORED = "ignored.json"
_ASIDE = "set-aside.json"


def read(files: TaskFiles, name: str = _FILE) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads((files.folder / name).read_bytes()))
    return set()


def record(files: TaskFiles, task: Task, *, afresh: bool = False) -> None:
    """Record every uncommitted file. Call this only when none of them can be the agent's."""
    _write(files, _list_uncommitted(task) | (set() if afresh else read(files)))


@contextmanager
def watch(files: TaskFiles, task: Task) -> Iterator[None]:
    """Record the files that become uncommitted during the block."""
    before = _list_uncommitted(task)
    try:
        yield
    finally:
        _write(files, read(files) | (_list_uncommitted(task) - before))


def _list_uncommitted(task: Task) -> set[str]:
    return set(task_trees.list_differences(Path(task.worktree), task.prefix, "HEAD"))


def record_ignored(files: TaskFiles, task: Task) -> None:
    """Record what git ignores before the agent begins."""
    _write(files, worktrees.list_ignored(Path(task.worktree)), _IGNORED)


def set_aside(files: TaskFiles, task: Task, paths: Iterable[str]) -> None:
    """Move these files away, and the ignored ones that are new. No commit will hold them."""
    top = Path(task.worktree)
    for path in sorted({*paths, *(worktrees.list_ignored(top) - read(files, _IGNORED))}):
        if os.path.lexists(top / path) and not is_ours(path.removeprefix(task.prefix)):
            (target := files.set_aside / path).parent.mkdir(parents=True, exist_ok=True)
            _write(files, read(files, _ASIDE) | {path}, _ASIDE)
            shutil.move(top / path, target)


def bring_back(files: TaskFiles, task: Task) -> list[str]:
    """Undo `set_aside`, and return the paths."""
    paths = sorted(path for path in read(files, _ASIDE) if os.path.lexists(files.set_aside / path))
    for path in paths:
        target = Path(task.worktree, path)
        shutil.rmtree(target, ignore_errors=True)  # The tests may have made it anew.
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(files.set_aside / path, target)
    (files.folder / _ASIDE).unlink(missing_ok=True)
    return paths


def _write(files: TaskFiles, paths: set[str], name: str = _FILE) -> None:
    write_atomically(files.folder / name, json.dumps(sorted(paths)).encode())
