"""Old code may harm files that git ignores, such as a database. No checkpoint holds those."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.system.paths import project_state_folder
from wrought_tui.system.swap.kept import KeptFile, add_note
from wrought_tui.text import join_names

MAX_BYTES = 100_000_000


def find_copies(root: Path) -> Path:
    return project_state_folder(root) / "ignored"


@contextmanager
def guard(root: Path, paths: Iterable[str]) -> Iterator[None]:
    """Copy these files, the smallest first. After the block, keep the copies of changed ones."""
    if find_copies(root).exists():  # A rerun lies within a check, which has made them.
        yield
        return
    stamps = {path: stamp for path in paths if (stamp := _read_stamp(root / path))}
    draft, room, too_big = find_copies(root).with_suffix(".draft"), MAX_BYTES, []
    shutil.rmtree(draft, ignore_errors=True)
    for path in sorted(stamps, key=stamps.__getitem__):
        if (room := room - stamps[path][0]) < 0:
            too_big.append(path)
            continue
        draft.mkdir(0o700, parents=True, exist_ok=True)
        (draft / path).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError, PermissionError):
            shutil.copy2(root / path, draft / path, follow_symlinks=False)
    if draft.exists():
        draft.rename(find_copies(root))
    try:
        yield
    finally:
        keep_changed(root)
        if lost := [path for path in too_big if _read_stamp(root / path) != stamps[path]]:
            add_note(root, KeptFile(join_names(lost), fate="ignored"))


def keep_changed(root: Path) -> None:
    """Move the copies of changed files to `kept/`, and drop the rest."""
    if not (copies := find_copies(root)).exists():
        return
    paths = sorted(str(copy.relative_to(copies)) for copy in copies.rglob("*") if copy.is_file())
    changed = [path for path in paths if _differs(root / path, copies / path)]
    if not changed:
        shutil.rmtree(copies)
        return
    for path in set(paths) - set(changed):
        (copies / path).unlink()
    kept = copies.with_name("kept") / f"ignored-{os.urandom(4).hex()}"
    kept.parent.mkdir(exist_ok=True)
    add_note(root, KeptFile(join_names(changed), str(copies.rename(kept)), fate="ignored"))


def _read_stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        if stat.S_ISREG((status := path.lstat()).st_mode):
            return status.st_size, status.st_mtime_ns
    return None


def _differs(file: Path, copy: Path) -> bool:
    return not _read_stamp(file) or file.read_bytes() != copy.read_bytes()
