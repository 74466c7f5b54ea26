"""A swap changes a project's files in place, and loses none of the user's bytes.

The order is that of a database:

1. The present bytes and modes go into a journal outside the project, which is synced.
2. Each file is replaced by a rename, so it is always whole: the user's or the staged one.
   A hard link keeps the user's own inode meanwhile, for programs that have the file open.
3. The files that still hold the staged text are put back and synced. Any other was saved
   meanwhile, and stays. Only then is the journal removed.

Putting back can be repeated after a kill at any point. A lock on the project's folder tells a swap
that is in use from one that was cut off.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system.locks import lock_folder
from wrought_tui.system.swap import ignored, index_lock
from wrought_tui.system.swap.journal import (
    MAX_FILES,
    find_journal,
    put_back,
    replace_files,
    stage,
    undo,
    write_journal,
)
from wrought_tui.system.swap.kept import list_kept_files, take_kept_files
from wrought_tui.system.swap.plans import FileState, Plan, drop_bytecode, overwrite, read_state

__all__ = [
    "MAX_FILES",
    "FileState",
    "Plan",
    "drop_bytecode",
    "index_lock",
    "list_kept_files",
    "overwrite",
    "put_back",
    "read_state",
    "replace_files",
    "stage",
    "take_kept_files",
    "undo",
    "write_journal",
]

_BUSY = "A proof is running in {}. Try again when it is over."


@contextmanager
def lock_files(root: Path, patience: float) -> Iterator[None]:
    """Wait until no other process has files swapped, and keep it so."""
    with lock_folder(root, patience) as held:
        if not held:
            raise UserError(_BUSY.format(root))
        put_back(root)
        ignored.keep_changed(root)
        yield


@contextmanager
def hold_index(root: Path, search_path: str) -> Iterator[str]:
    """Lock git's index until the files are back. Yield the PATH for the command under test."""
    with index_lock.hold(root, search_path) as path:
        try:
            yield path
        finally:
            put_back(root)


def recover(root: Path, patience: float = 0) -> None:
    """Put back the files of a swap that was cut off. Without patience, one in use is left alone."""
    if not (find_journal(root).exists() or ignored.find_copies(root).exists()):
        return
    with lock_folder(root, patience) as held:
        if held:
            put_back(root)
            ignored.keep_changed(root)
        elif patience:
            raise UserError(_BUSY.format(root))


def report_kept_files(root: Path) -> list[str]:
    """Say once what was kept. A proof that is running says so itself."""
    if not (list_kept_files(root) and root.is_dir()):
        return []
    with lock_folder(root, 0) as held:
        return take_kept_files(root) if held else []


def describe_cut_off_swap(root: Path) -> str:
    if not find_journal(root).exists():
        return ""
    with lock_folder(root, 0) as held:
        if not (held and find_journal(root).exists()):
            return ""
    return (
        "A proof or a rewind was cut off, so some files may hold their old text, and git's index "
        f"may be locked. Yours are safe in {find_journal(root)}, and the next hook, control or "
        "`prove` puts them back."
    )
