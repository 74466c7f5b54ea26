"""By-products are files that `setup`, `teardown` and the tests wrote. They can be made again."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.git import submodules, task_trees, worktrees
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically
from wrought_tui.task.state import Task

_NEVER_LANDED = "by-products.json"
_MADE = "made.json"

Stamps = dict[str, str]
"""Maps a path to a value that changes whenever its file is written."""


def read(files: TaskFiles) -> set[str]:
    """Return the files that git doesn't ignore, and that are still never landed."""
    with suppress(OSError, ValueError, TypeError):
        return set(json.loads((files.folder / _NEVER_LANDED).read_bytes()))
    return set()


def read_made(files: TaskFiles) -> Stamps:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((files.folder / _MADE).read_bytes()))
    return {}


def begin(files: TaskFiles, task: Task) -> None:
    """Record all that a new worktree holds besides its commit."""
    _write(files, _NEVER_LANDED, [])
    _write(files, _MADE, take_stamps(Path(task.worktree), deep=True))


def record(files: TaskFiles, task: Task, elsewhere: Iterable[str] = ()) -> None:
    """Record every uncommitted file. Call this only when none of them can be the agent's.

    `elsewhere` are those that a shared baseline wrote in another task's worktree.
    """
    _write(files, _NEVER_LANDED, sorted(list_uncommitted(task).union(elsewhere)))


@contextmanager
def watch_script(files: TaskFiles, task: Task) -> Iterator[None]:
    """Record what `setup` or `teardown` writes during the block."""
    before = list_uncommitted(task)
    try:
        with watch(files, task, deep=True):
            yield
    finally:
        _write(files, _NEVER_LANDED, sorted(read(files) | (list_uncommitted(task) - before)))


@contextmanager
def watch(files: TaskFiles, task: Task, *, deep: bool = False) -> Iterator[None]:
    """Note the files that the block makes. One that someone else has written stays theirs."""
    top, made = Path(task.worktree), read_made(files)
    before = take_stamps(top, deep=deep)
    theirs = {path for path, stamp in before.items() if made.get(path) != stamp}
    try:
        yield
    finally:
        ours = {p: stamp for p, stamp in take_stamps(top, deep=deep).items() if p not in theirs}
        if ours.items() - made.items():
            _write(files, _MADE, made | ours)


def take_stamps(top: Path, *, deep: bool, everything: bool = False) -> Stamps:
    """Stamp the files that HEAD lacks, or `everything`. `deep` looks into repositories too."""
    stamps = {}
    repositories = (".git", *submodules.list_commits(top)) if deep else ()
    for listed in (*worktrees.list_loose(top, everything=everything), *repositories):
        is_folder = os.path.isdir(top / listed) and not os.path.islink(top / listed)
        for path in (_walk(top, listed) if deep else ()) if is_folder else (listed,):
            with suppress(OSError):
                stamps[path] = read_stamp(top, path)
    return stamps


def read_stamp(top: Path, path: str) -> str:
    status = os.lstat(top / path)
    # Git's objects are named after their content, and git touches them when it needs one again.
    return "object" if is_git_object(path) else f"{status.st_size} {status.st_mtime_ns}"


def is_git_object(path: str) -> bool:
    return bool(re.search(r"(?:^|/)\.git/(?:.*/)?objects/", path))


def _walk(top: Path, folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(top / folder):
        links = [name for name in folders if os.path.islink(f"{parent}/{name}")]
        yield from (os.path.relpath(f"{parent}/{name}", top) for name in (*names, *links))


def list_uncommitted(task: Task) -> set[str]:
    return set(task_trees.list_differences(Path(task.worktree), task.prefix, "HEAD"))


def _write(files: TaskFiles, name: str, data: object) -> None:
    write_atomically(files.folder / name, json.dumps(data).encode(), sync=False)
