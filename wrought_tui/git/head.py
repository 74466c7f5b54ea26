"""Follows a checkout's HEAD by its files, so that git runs only when it may have moved."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from wrought_tui.git.command import repository_top
from wrought_tui.git.queries import resolve_commit
from wrought_tui.system.paths import find_git_folder


def read_head(project: Path) -> str:
    """Return HEAD's commit, or "" if there is none."""
    return _resolve(project, tuple(map(_read_stamp, list_head_files(project))))


def list_head_files(project: Path) -> list[Path]:
    """Git replaces one of these whenever HEAD moves."""
    if not (own := find_git_folder(repository_top(project) or project)):
        return []
    common = own / _read_line(own / "commondir")
    if os.path.isdir(common / "reftable"):
        return [folder / "reftable/tables.list" for folder in (own, common)]
    ref = _read_line(own / "HEAD").partition("ref: ")[2]
    return [own / "HEAD", *((common / ref, common / "packed-refs") if ref else ())]


@lru_cache(maxsize=256)
def _resolve(project: Path, stamps: object) -> str:
    return resolve_commit(project, "HEAD")


def _read_line(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes()).strip()
    return ""


def _read_stamp(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_ctime_ns
    return None
