"""What paths hold, and the change from one such plan to another."""

import glob
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.system.files import sync_folder
from wrought_tui.system.paths import list_parents
from wrought_tui.system.swap import renames
from wrought_tui.system.swap.renames import DRAFT

_SECOND = 1_000_000_000


class FileState(NamedTuple):
    """A file's or a link's whole state. A folder has no data."""

    mode: int
    data: bytes = b""

    @property
    def digest(self) -> str:
        return f"{stat.S_IFMT(self.mode)}-{hashlib.sha256(self.data).hexdigest()}"


Plan = Mapping[str, FileState | None]
"""A plan maps paths in the project to what they should hold. None stands for nothing."""


def read_state(root: Path, path: str) -> FileState | None:
    """Read a path without following any link, also among its folders."""
    if not all(is_folder(root / parent) for parent in list_parents(path)):
        return None
    try:
        mode = (root / path).lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISLNK(mode):
        return FileState(mode, os.fsencode(os.readlink(root / path)))
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
        raise UserError(f"{path} is no regular file")
    return FileState(mode, (root / path).read_bytes() if stat.S_ISREG(mode) else b"")


def drop_bytecode(root: Path, paths: Iterable[str]) -> None:
    """A swap may date a file a second ahead. An edit in that second must not meet its bytecode."""
    for path in (root / path for path in paths if path.endswith(".py")):
        for cached in (path.parent / "__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc"):
            with suppress(OSError):
                cached.unlink()


def is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def holds_data(state: FileState | None) -> bool:
    return state is not None and not stat.S_ISDIR(state.mode)


def complete_plan(root: Path, plan: Plan, *, prune: bool = True) -> dict[str, FileState | None]:
    """Add the folders that a plan needs, what stands in its way, and the folders it empties."""
    whole = dict(plan)
    for path, wanted in plan.items():
        if wanted is None:
            continue
        for parent in list_parents(path):
            if not (is_folder(root / parent) or whole.get(parent)):
                whole[parent] = FileState(stat.S_IFDIR | 0o755)
        if holds_data(wanted) and read_state(root, path) and is_folder(root / path):
            for folder, folders, files in os.walk(root / path):
                inside = (os.path.relpath(f"{folder}/{name}", root) for name in folders + files)
                whole = dict.fromkeys(inside) | whole
    emptied = {parent for path in plan if prune and not plan[path] for parent in list_parents(path)}
    needed = {parent for path in whole if whole[path] for parent in list_parents(path)}
    for folder in sorted(emptied - needed - whole.keys(), reverse=True):
        names = os.listdir(root / folder) if is_folder(root / folder) else None
        if names and all(f"{folder}/{name}" in whole for name in names):
            whole[folder] = None
    return whole


def is_same_file(path: Path, link: Path) -> bool:
    return os.path.lexists(path) and os.path.samestat(path.lstat(), link.lstat())


def apply_plan(
    root: Path, plan: Plan, present: Plan, held: Mapping[str, Path], *, sync: bool
) -> str:
    """Stop at a file that is no longer as `present` has it, and return its path. Else return "".

    `held` maps paths to their own inodes, which go back in place of the plan's bytes.
    """
    away = {path for path in plan if path in held and not is_same_file(root / path, held[path])}
    paths = sorted(away.union(p for p in plan if present[p] != plan[p] and p not in held))
    # Python trusts bytecode whose source has the same size and second, and build tools trust
    # what is newer than its source. So each file gets a time that is both new and later.
    now, latest = time.time_ns(), 0
    for path in (path for path in paths if holds_data(present[path])):
        with suppress(OSError):
            moment = (root / path).lstat().st_mtime_ns
            latest = max(latest, moment if moment < now + 60 * _SECOND else 0)
    stamp = max(now, (latest // _SECOND + 1) * _SECOND)
    for path in reversed(paths):
        was, wanted = present[path], plan[path]
        if holds_data(was) and not holds_data(wanted):
            if not renames.remove(root / path, partial(_holds, was), wait=sync):
                return path
        elif was and stat.S_ISDIR(was.mode) and holds_data(wanted):
            (root / path).rmdir()
        elif was and wanted is None:
            with suppress(OSError):  # A folder stays if a command has left its caches there.
                (root / path).rmdir()
    for path in paths:
        file, wanted = root / path, plan[path]
        if wanted and stat.S_ISDIR(wanted.mode):
            file.mkdir(exist_ok=True)
            file.chmod(stat.S_IMODE(wanted.mode))
        elif wanted:
            if path in held:
                os.link(held[path], file.with_name(DRAFT), follow_symlinks=False)
            else:
                _write_draft(file, wanted, sync=sync)
            os.utime(file.with_name(DRAFT), ns=(stamp, stamp), follow_symlinks=False)
            was = present[path]
            is_expected = partial(_holds, was) if holds_data(was) else None
            if not renames.replace(file, is_expected, wait=sync):
                return path
    for folder in {(root / path).parent for path in paths if sync}:
        with suppress(FileNotFoundError, NotADirectoryError):
            sync_folder(folder)
    return ""


def overwrite(root: Path, plan: Plan) -> Plan:
    """Change a folder that holds nobody's work, with no journal. Return the plan that undoes it."""
    plan = complete_plan(root, plan)
    present = {path: read_state(root, path) for path in plan}
    if path := apply_plan(root, plan, present, {}, sync=False):
        raise UserError(f"{path} has just changed")
    return present


def _holds(expected: FileState | None, file: Path) -> bool:
    found = read_state(file.parent, file.name)
    return bool(found and expected and found.digest == expected.digest)


def _write_draft(path: Path, state: FileState, *, sync: bool) -> None:
    draft = path.with_name(DRAFT)
    if stat.S_ISLNK(state.mode):
        draft.symlink_to(os.fsdecode(state.data))
    else:
        with open(draft, "xb", opener=lambda name, how: os.open(name, how, 0o600)) as file:
            file.write(state.data)
            file.flush()
            if os.geteuid() == 0:  # As in a container, on a user's mounted files.
                owner = (path if os.path.lexists(path) else path.parent).lstat()
                with suppress(OSError):
                    os.fchown(file.fileno(), owner.st_uid, owner.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(state.mode))
            if sync:
                os.fsync(file.fileno())
