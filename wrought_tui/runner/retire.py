"""The one way to get rid of a task's worktree. It deletes only what is known to exist elsewhere.

The folder is first moved whole, so a kill or a late save leaves more behind, and never less.
"""

import filecmp
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import clones, task_trees, work_files, worktrees
from wrought_tui.git.command import locate_own_git, repository_top, run_git, split_records
from wrought_tui.runner import branch, by_products
from wrought_tui.runner.by_products import Stamps
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task.state import Task
from wrought_tui.text import join_names


class Survey(NamedTuple):
    spare: Stamps
    """Files that exist elsewhere too."""
    strays: list[str]
    made: Stamps
    """They appeared while a command ran, so it is likely, but not sure, that it made them."""


def survey(files: TaskFiles, task: Task, commit: str) -> Survey:
    top, made = Path(task.worktree), by_products.read_made(files)
    stamps = by_products.take_stamps(top, deep=True, everything=True)
    differing = set(task_trees.list_differences(top, task.prefix, commit))
    held = set(split_records(run_git(top, "ls-tree", "-rz", "--name-only", commit))) - differing
    # Someone may have saved a file while the tests ran. Only an ignored one is taken for theirs.
    doubtful = differing - by_products.read(files)
    spare = {
        path: stamp
        for path, stamp in stamps.items()
        if path in held
        or work_files.is_never_work(path.removeprefix(task.prefix))
        or (made.get(path) == stamp and path not in doubtful)
    }
    # A repository is kept whole if it has a commit, a stash or a staged file of its own.
    new_objects = filter(by_products.is_git_object, stamps.keys() - spare.keys())
    used = {_name_repository(path) for path in new_objects}
    for path in stamps:
        if _name_repository(path) in used or (used and os.path.basename(path) == ".git"):
            spare.pop(path, None)
        elif _name_repository(path):
            spare[path] = stamps[path]
    strays = {_name_repository(path) or path for path in stamps.keys() - spare.keys()}
    checkout = repository_top(Path(task.project)) or Path(task.project)
    made = {
        path: spare.pop(path)
        for path in sorted(made.keys() & spare.keys() - held)
        if not (_name_repository(path) or work_files.is_never_work(path.removeprefix(task.prefix)))
        and not _is_copy(top / path, checkout / path)
    }
    return Survey(spare, sorted(strays), made)


def _is_copy(path: Path, original: Path) -> bool:
    return original.is_file() and path.is_file() and filecmp.cmp(path, original, shallow=False)


def retire(files: TaskFiles, task: Task, commit: str) -> str:
    """Remove the worktree, whose work `commit` holds. Return where anything else is kept, or ""."""
    top, notes = Path(task.worktree), []
    if os.path.isdir(top):
        found = Survey({}, sorted(os.listdir(top)), {})
        if worktrees.is_worktree(top):
            found = survey(files, task, commit or "HEAD")
        (files.folder / "kept").mkdir(exist_ok=True)
        kept = Path(mkdtemp(prefix=time.strftime("%Y-%m-%d-"), dir=files.folder / "kept"))
        if ".git/" in found.strays:
            with suppress(UserError):  # The clone itself has it too.
                clones.write_staged(top, commit or "HEAD", kept / f"{top.name}.staged")
            if commit:  # The clone borrows objects that only the branch may hold.
                branch.save(task, commit)
        shutil.move(top, kept := kept / top.name)
        _put_away(kept, found.made, files.folder / "by-products" / kept.parent.name)
        _thin_out(kept, found.spare)
        if kept.exists():
            strays = found.strays or sorted(os.listdir(kept))
            names = join_names(
                [f"new work in {p}" if _name_repository(p) else p for p in strays], 5
            )
            notes.append(f"Only its worktree held {names}. That is kept in {kept}.")
        with suppress(OSError):
            os.removedirs(kept.parent)
    elif locate_own_git(top).exists() and any((files.folder / "kept").glob("*/*")):
        notes.append(f"Files of its worktree are kept in {files.folder / 'kept'}.")  # After a kill.
    shutil.rmtree(locate_own_git(top), ignore_errors=True)
    if any((aside := files.folder / "set-aside").glob("*")):
        notes.append(f"A landing that was cut off left files of its worktree in {aside}.")
    return " ".join(notes)


def _put_away(folder: Path, made: Stamps, into: Path) -> None:
    for path, stamp in made.items():
        with suppress(OSError):
            if by_products.read_stamp(folder, path) != stamp:
                continue
            if (folder / path).lstat().st_size > work_files.MAX_WORK_FILE_BYTES:
                (folder / path).unlink()
            else:
                (into / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).rename(into / path)


def _thin_out(folder: Path, spare: Stamps) -> None:
    for path, stamp in spare.items():
        with suppress(OSError):
            if by_products.read_stamp(folder, path) == stamp:
                (folder / path).unlink()
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != ".git"]
        if parent != str(folder) and worktrees.is_derived(os.path.basename(parent), names):
            shutil.rmtree(parent, ignore_errors=True)
        for name in names:
            if worktrees.is_derived(name, ()):
                Path(parent, name).unlink(missing_ok=True)
    for parent, _, _ in os.walk(folder, topdown=False):
        repository, is_inside, _ = f"{parent}/".partition("/.git/")
        if not (is_inside and os.path.exists(f"{repository}/.git/HEAD")):
            with suppress(OSError):
                os.rmdir(parent)


def _name_repository(path: str) -> str:
    before, found, _ = f"/{path}".partition("/.git/")
    return f"{before}/.git/"[1:] if found else ""
