"""Runs commands on swapped files, and tells what they changed from what the user saved."""

import os
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from wrought_tui.git import work_files
from wrought_tui.system.swap import Plan, drop_bytecode, ignored
from wrought_tui.system.swap.journal import restore_earlier
from wrought_tui.system.swap.kept import list_kept_files

_Result = TypeVar("_Result")
_MAX_IGNORED_FILES = 2000
_BUILD_FOLDERS = (
    *("build", "_build", "dist", "target", "out", "obj", "vendor", "coverage", "htmlcov"),
    *(".cache", ".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".git"),
)
_BUILT = (".o", ".a", ".so", ".class", ".pyc", ".tsbuildinfo", ".egg-info")


def run_on_old_files(root: Path, plan: Plan, run: Callable[[], _Result]) -> _Result:
    """`run` swaps the files by this plan, if there is one."""
    try:
        return _run_guarded(root, run) if plan else run()
    finally:
        drop_bytecode(root, plan)


def _run_guarded(root: Path, run: Callable[[], _Result]) -> _Result:
    """If a swapped file changes, run again. What changes in the same way again was no save."""
    known = len(list_kept_files(root))
    with ignored.guard(root, islice(_list_ignored_data(root), _MAX_IGNORED_FILES)):
        result = run()
        if first := list_kept_files(root)[known:]:
            result = run()
            second = {(k.path, k.digest) for k in list_kept_files(root)[known + len(first) :]}
            for kept in first:
                if kept.fate == "stays" and (kept.path, kept.digest) in second:
                    restore_earlier(root, kept)
    return result


def _list_ignored_data(root: Path) -> Iterator[str]:
    """Yield loose files first, so that one huge folder can't crowd them out."""
    entries = [path for path in work_files.list_ignored(root) if _is_data(root, path)]
    yield from (path for path in entries if not path.endswith("/"))
    for entry in (path for path in entries if path.endswith("/")):
        for folder, folders, names in os.walk(root / entry):
            inside = os.path.relpath(folder, root)
            folders[:] = [name for name in folders if _is_data(root, f"{inside}/{name}/")]
            yield from (path for name in names if _is_data(root, path := f"{inside}/{name}"))


def _is_data(root: Path, entry: str) -> bool:
    path = entry.removesuffix("/")
    is_made_by_tools = entry != path and (
        os.path.basename(path) in _BUILD_FOLDERS or os.path.exists(root / path / "pyvenv.cfg")
    )
    return not (
        is_made_by_tools
        or path.endswith(_BUILT)
        or work_files.is_never_work(path)
        or work_files.find_dependency_folder(path, ())
    )
