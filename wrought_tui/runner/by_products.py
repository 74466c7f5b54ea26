"""By-products are files that `setup`, `teardown` and the tests wrote. They are never landed."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.git import task_trees
from wrought_tui.loop.task import Task
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically

_FILE = "by-products.json"


def read(files: TaskFiles) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads((files.folder / _FILE).read_bytes()))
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


def _write(files: TaskFiles, paths: set[str]) -> None:
    write_atomically(files.folder / _FILE, json.dumps(sorted(paths)).encode())
