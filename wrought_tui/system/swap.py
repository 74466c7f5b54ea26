"""A swap changes a project's files in place, and always puts the user's bytes back.

The order is that of a database:

1. The present bytes and modes go into a journal outside the project, which is synced.
2. Each file is replaced by a rename, so it is always whole: the user's or the staged one.
   A hard link keeps the user's own inode meanwhile, for programs that have the file open.
3. The files are put back and synced, and only then is the journal removed.

Putting back can be repeated after a kill at any point. A lock on the project's folder tells a swap
that is in use from one that was cut off.
"""

import base64
import glob
import hashlib
import json
import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.evidence.change.test_files import LOCK_FILES
from wrought_tui.system.files import sync_folder, write_atomically
from wrought_tui.system.locks import lock_folder
from wrought_tui.system.paths import PRIVATE_FOLDER, list_parents, project_state_folder

MAX_FILES = 2000
MAX_BYTES = 200_000_000
_DRAFT = ".wrought-swap"
_BUSY = "A proof is running in {}. Try again when it is over."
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


class KeptFile(NamedTuple):
    """This file changed while it was swapped, so both its forms were kept."""

    path: str
    before: str
    changed: str
    was_staged: bool
    """False means that the swap had removed it, and something made it anew."""

    def describe(self) -> str:
        before = f"Its earlier form is back, and also at {self.before}. " if self.before else ""
        opening = f"{self.path} changed while it held older text."
        return f"{opening} {before}The changed form is {self.changed}."


def read_state(root: Path, path: str) -> FileState | None:
    """Read a path without following any link, also among its folders."""
    if not all(_is_folder(root / parent) for parent in list_parents(path)):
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


@contextmanager
def lock_files(root: Path, patience: float) -> Iterator[None]:
    """Wait until no other process has files swapped, and keep it so."""
    with lock_folder(root, patience) as held:
        if not held:
            raise UserError(_BUSY.format(root))
        put_back(root)
        yield


def recover(root: Path, patience: float = 0) -> None:
    """Put back the files of a swap that was cut off. Without patience, one in use is left alone."""
    if not _find_journal(root).exists():
        return
    with lock_folder(root, patience) as held:
        if held:
            put_back(root)
        elif patience:
            raise UserError(_BUSY.format(root))


def describe_cut_off_swap(root: Path) -> str:
    if not _find_journal(root).exists():
        return ""
    with lock_folder(root, 0) as held:
        if not (held and _find_journal(root).exists()):
            return ""
    return (
        "A proof or a rewind was cut off, so some files may hold their old text. Yours are safe "
        f"in {_find_journal(root)}, and the next hook, control or `prove` puts them back."
    )


def write_journal(root: Path, plan: Plan, *, limited: bool = True) -> Plan:
    """Save what the plan would replace. Return the plan, with what stands in its way added."""
    plan = _complete(root, plan)
    if limited and len(plan) > MAX_FILES:
        raise UserError(f"over {MAX_FILES:,} files would have to be swapped")
    size, entries = 0, {}
    for path, staged in plan.items():
        with suppress(OSError):
            size += (root / path).lstat().st_size + len(staged.data if staged else b"")
        if limited and size > MAX_BYTES:
            raise UserError(f"over {MAX_BYTES // 1_000_000} MB would have to be swapped")
        present = read_state(root, path)
        saved = present and [present.mode, base64.b64encode(present.data).decode()]
        entries[path] = {"saved": saved, "staged": staged and staged.digest}
    if shutil.disk_usage(root).free < 2 * size:
        raise UserError("the project's disk is too full to swap files safely")
    write_atomically(_find_journal(root), json.dumps(entries).encode(), mode=0o600)
    return plan


@contextmanager
def stage(root: Path, plan: Plan) -> Iterator[None]:
    """Carry out a plan that `write_journal` returned, and put the files back afterwards."""
    try:
        _hold_originals(root, plan)
        _apply(root, plan, {}, sync=False)
        yield
    finally:
        put_back(root)


def put_back(root: Path) -> None:
    """Restore the journal's files, if there is a journal. The caller holds the folder's lock."""
    journal = _find_journal(root)
    if not journal.exists():
        return
    try:
        entries = json.loads(journal.read_bytes())
        plan = {path: _decode(entry["saved"]) for path, entry in entries.items()}
        for folder in {os.path.dirname(path) for path in plan}:
            if read_state(root, draft := os.path.join(folder, _DRAFT)):
                (root / draft).unlink()
        plan = _complete(root, plan, prune=False)
        links = _name_links(root, (path for path in plan if _holds_data(plan[path])))
        held = {path: link for path, link in links.items() if os.path.lexists(link)}
        for path, saved in plan.items():
            if not (path in held and _is_same_file(root / path, held[path])):
                _keep_if_changed(root, path, saved, entries.get(path, {}).get("staged"))
        _apply(root, plan, held, sync=True)
        shutil.rmtree(_find_holding_folder(root), ignore_errors=True)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The swapped files can't be put back: {error}. They are safe in "
            f"{journal}. Free some space or mend the permissions, then try again."
        ) from None
    journal.unlink()


def take_kept_files(root: Path) -> list[KeptFile]:
    """Return the files that were kept in two forms since this was last asked."""
    notes = project_state_folder(root) / "kept.jsonl"
    if not notes.exists():
        return []
    kept = []
    for line in notes.read_text().splitlines():
        with suppress(ValueError, TypeError):  # A kill may have cut a line.
            kept.append(KeptFile(*json.loads(line)))
    notes.unlink(missing_ok=True)
    return list(dict.fromkeys(kept))


@contextmanager
def replace_files(root: Path, plan: Plan, undo_file: Path) -> Iterator[None]:
    """Carry out a plan for good, after the block. A kill before the end takes all of it back."""
    plan = write_journal(root, plan, limited=False)
    try:
        journal = _find_journal(root).read_bytes()
        write_atomically(undo_file, journal, mode=0o600)
        yield
        for path, entry in json.loads(journal).items():  # An editor may have saved meanwhile.
            _keep_if_changed(root, path, _decode(entry["saved"]), entry["staged"])
        _apply(root, plan, {}, sync=True)
        _find_journal(root).unlink()
    finally:
        put_back(root)


def undo(root: Path, undo_file: Path) -> list[str]:
    """Take back what `replace_files` did, and return those paths. A kill only delays it."""
    journal = undo_file.read_bytes()
    write_atomically(_find_journal(root), journal, mode=0o600)
    put_back(root)
    return [path for path in json.loads(journal) if not _is_folder(root / path)]


def drop_bytecode(root: Path, paths: Iterable[str]) -> None:
    """A swap may date a file a second ahead. An edit in that second must not meet its bytecode."""
    for path in (root / path for path in paths if path.endswith(".py")):
        for cached in (path.parent / "__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc"):
            with suppress(OSError):
                cached.unlink()


def _find_journal(root: Path) -> Path:
    return project_state_folder(root) / "journal.json"


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _holds_data(state: FileState | None) -> bool:
    return state is not None and not stat.S_ISDIR(state.mode)


def _complete(root: Path, plan: Plan, *, prune: bool = True) -> dict[str, FileState | None]:
    """Add the folders that a plan needs, what stands in its way, and the folders it empties."""
    whole = dict(plan)
    for path, wanted in plan.items():
        if wanted is None:
            continue
        for parent in list_parents(path):
            if not (_is_folder(root / parent) or whole.get(parent)):
                whole[parent] = FileState(stat.S_IFDIR | 0o755)
        if _holds_data(wanted) and read_state(root, path) and _is_folder(root / path):
            for folder, folders, files in os.walk(root / path):
                inside = (os.path.relpath(f"{folder}/{name}", root) for name in folders + files)
                whole = dict.fromkeys(inside) | whole
    emptied = {parent for path in plan if prune and not plan[path] for parent in list_parents(path)}
    needed = {parent for path in whole if whole[path] for parent in list_parents(path)}
    for folder in sorted(emptied - needed - whole.keys(), reverse=True):
        names = os.listdir(root / folder) if _is_folder(root / folder) else None
        if names and all(f"{folder}/{name}" in whole for name in names):
            whole[folder] = None
    return whole


def _find_holding_folder(root: Path) -> Path:
    """A hard link must lie on the project's own file system."""
    for folder in (project_state_folder(root), root / ".git", root / PRIVATE_FOLDER):
        with suppress(OSError):
            if folder.is_dir() and folder.stat().st_dev == root.stat().st_dev:
                return folder / "wrought-held"
    return project_state_folder(root) / "wrought-held"


def _name_links(root: Path, paths: Iterable[str]) -> dict[str, Path]:
    folder = _find_holding_folder(root)
    return {path: folder / hashlib.sha256(os.fsencode(path)).hexdigest() for path in paths}


def _is_same_file(path: Path, link: Path) -> bool:
    return os.path.lexists(path) and os.path.samestat(path.lstat(), link.lstat())


def _hold_originals(root: Path, plan: Plan) -> None:
    """Link each file aside. One that can't be linked must still be as the journal has it."""
    entries = json.loads(_find_journal(root).read_bytes())
    shutil.rmtree(_find_holding_folder(root), ignore_errors=True)
    for path, link in _name_links(root, plan).items():
        present, saved = read_state(root, path), _decode(entries[path]["saved"])
        if not _holds_data(present):
            continue
        with suppress(OSError):
            link.parent.mkdir(mode=0o700, exist_ok=True)
            if _holds_data(saved):
                os.link(root / path, link, follow_symlinks=False)
                continue
        if present != saved:
            raise UserError(f"{path} has just changed")


def _decode(saved: tuple[int, str] | None) -> FileState | None:
    return FileState(saved[0], base64.b64decode(saved[1])) if saved else None


def _apply(root: Path, plan: Plan, held: Mapping[str, Path], *, sync: bool) -> None:
    """`held` maps paths to their own inodes, which go back in place of the plan's bytes."""
    present = {path: read_state(root, path) for path in plan}
    away = {path for path in held if not _is_same_file(root / path, held[path])}
    paths = sorted(away.union(p for p in plan if present[p] != plan[p] and p not in held))
    # Python trusts bytecode whose source has the same size and second, and build tools trust
    # what is newer than its source. So each file gets a time that is both new and later.
    times = [(root / path).lstat().st_mtime_ns for path in paths if _holds_data(present[path])]
    now = time.time_ns()
    recent = [moment for moment in times if moment < now + 60 * _SECOND]
    stamp = max(now, (max(recent, default=0) // _SECOND + 1) * _SECOND)
    for path in reversed(paths):
        was, wanted = present[path], plan[path]
        if _holds_data(was) and not _holds_data(wanted):
            (root / path).unlink()
        elif was and stat.S_ISDIR(was.mode) and _holds_data(wanted):
            (root / path).rmdir()
        elif was and wanted is None:
            with suppress(OSError):  # A folder stays if a command has left its caches there.
                (root / path).rmdir()
    for path in paths:
        if path in held:
            os.utime(held[path], ns=(stamp, stamp), follow_symlinks=False)
            held[path].replace(root / path)
        elif wanted := plan[path]:
            _write(root / path, wanted, stamp, sync=sync)
    for folder in {(root / path).parent for path in paths if sync}:
        with suppress(FileNotFoundError, NotADirectoryError):
            sync_folder(folder)


def _write(path: Path, state: FileState, stamp: int, *, sync: bool) -> None:
    if stat.S_ISDIR(state.mode):
        path.mkdir(exist_ok=True)
        path.chmod(stat.S_IMODE(state.mode))
        return
    draft = path.with_name(_DRAFT)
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
    os.utime(draft, ns=(stamp, stamp), follow_symlinks=False)
    draft.replace(path)


def _keep_if_changed(root: Path, path: str, saved: FileState | None, staged: str | None) -> None:
    present = read_state(root, path)
    if not (present and _holds_data(present)) or present.digest in (staged, saved and saved.digest):
        return
    if "__pycache__/" in path:
        return
    folder = project_state_folder(root) / "kept" / present.digest[-12:]
    before = folder / "before" / path if saved and _holds_data(saved) else None
    if before and saved:
        write_atomically(before, saved.data, mode=0o600)
    write_atomically(folder / "changed" / path, present.data, mode=0o600)
    if os.path.basename(path) in LOCK_FILES:
        return  # The verifier rewrites these by itself, which is worth no remark.
    kept = KeptFile(path, str(before or ""), str(folder / "changed" / path), staged is not None)
    with (project_state_folder(root) / "kept.jsonl").open("a") as notes:
        notes.write(f"\n{json.dumps(kept)}\n")
