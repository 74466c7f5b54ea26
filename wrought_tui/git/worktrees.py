"""For a task's worktree we use a linked worktree's git folder, moved out of the repository.

So our git has the user's objects, refs and filters, while their git knows of no worktree.
"""

import os
import shutil
import time
from collections.abc import Collection
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from wrought_tui.git import work_files
from wrought_tui.git.command import (
    PREFIX_FILE,
    ask_git,
    join_records,
    locate_own_git,
    run_git,
    split_records,
)
from wrought_tui.git.commits import IDENTITY
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import list_parents

INCLUDE_FILE = ".worktreeinclude"
_PATIENCE_WITH_GIT = 2.0
_MARKS = ("pyvenv.cfg", "CACHEDIR.TAG")


def is_worktree(top: Path) -> bool:
    return os.path.isdir(top) and os.path.isfile(locate_own_git(top) / PREFIX_FILE)


def is_linked(top: Path) -> bool:
    """It is still one of the repository's ordinary worktrees."""
    return not is_worktree(top) and os.path.isfile(top / ".git") and bool(_find_git_folder(top))


def _find_git_folder(folder: Path) -> Path | None:
    answer = ask_git(folder, "rev-parse", "--absolute-git-dir")
    return Path(answer) if answer else None


def add_worktree(project: Path, top: Path, prefix: str, commit: str) -> None:
    """Make an empty one. Two of these race, so the caller holds a lock."""
    top.parent.mkdir(parents=True, exist_ok=True)
    options = ("--force", "--force", "--detach", "--no-checkout")
    shutil.rmtree(locate_own_git(top), ignore_errors=True)
    run_git(project, "worktree", "add", *options, str(top), commit, variables=IDENTITY)
    take_over(top, prefix)


def take_over(top: Path, prefix: str) -> None:
    """Move a linked worktree's git folder to where only we use it."""
    linked, own = _find_git_folder(top), locate_own_git(top)
    assert linked
    common = (top / (ask_git(top, "rev-parse", "--git-common-dir") or "")).resolve()
    if (linked / "modules").exists():
        _embed_submodules(top, linked)
    shutil.copytree(linked, own, dirs_exist_ok=True)
    (own / "commondir").write_bytes(bytes(common) + b"\n")
    write_atomically(own / PREFIX_FILE, os.fsencode(prefix))
    shutil.rmtree(linked)
    with suppress(OSError):
        linked.parent.rmdir()


def _embed_submodules(top: Path, linked: Path) -> None:
    for link in sorted(top.glob("*/**/.git"), key=lambda path: -len(path.parts)):
        module = _find_git_folder(link.parent) if link.is_file() else None
        if module and module.is_relative_to(linked):
            ask_git(link.parent, "config", "--unset", "core.worktree")
            link.unlink()
            shutil.move(module, link)


def forget_linked(project: Path, top: Path) -> None:
    # Not `worktree prune`, which would also drop the user's worktrees on an unmounted disk.
    if not os.path.lexists(top):
        ask_git(project, "worktree", "remove", "--force", "--force", str(top))


def check_out(top: Path, commit: str) -> None:
    """Give the tracked files this commit's form, whatever they hold."""
    options = ("--quiet", "--force", "--no-recurse-submodules", "--detach")
    run_git(top, "checkout", *options, commit, variables=IDENTITY)


def move_head(top: Path, commit: str) -> None:
    """Change no file."""
    run_git(top, "update-ref", "--no-deref", "HEAD", commit, variables=IDENTITY)
    run_git(top, "reset", "--quiet", variables=IDENTITY)


def is_derived(name: str, contents: Collection[str]) -> bool:
    """Tell a dependency, build or cache folder by its name, or by a mark that its tool leaves."""
    is_marked = any(mark in contents for mark in _MARKS)
    return is_marked or any(fnmatch(name, pattern) for pattern in work_files.TOOL_CACHES)


def list_loose(top: Path, *, everything: bool = False) -> list[str]:
    """List the files that HEAD lacks, ignored ones too, outside dependency and build folders.

    A submodule or a nested repository is one entry.
    """
    options = ("-z", "--others", "--modified", *["--cached"] * everything)
    excludes = (f"--exclude={name}" for name in work_files.TOOL_CACHES)
    paths = [p.rstrip("/") for p in split_records(run_git(top, "ls-files", *options, *excludes))]
    derived = tuple(
        path.removesuffix(mark) for path in paths for mark in _MARKS if path.endswith(f"/{mark}")
    )
    return [path for path in paths if not path.startswith(derived)]


def remove_loose(top: Path) -> None:
    for path in list_loose(top):
        with suppress(OSError):
            (top / path).unlink()


def is_checked_out(project: Path, branch: str) -> bool:
    listing = ask_git(project, "worktree", "list", "--porcelain") or ""
    return f"branch refs/heads/{branch}" in listing.splitlines()


def remove_stale_locks(worktree: Path, branch: str) -> None:
    """Remove the locks that a killed git has left. The caller owns the worktree and its branch."""
    names = ("index", "HEAD", "ORIG_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", f"refs/heads/{branch}")
    questions = (word for name in names for word in ("--git-path", f"{name}.lock"))
    answer = ask_git(worktree, "rev-parse", *questions) or ""
    locks = [worktree / line for line in answer.splitlines()]
    deadline = time.monotonic() + _PATIENCE_WITH_GIT
    while any(map(os.path.exists, locks)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for lock in locks:
        lock.unlink(missing_ok=True)


def copy_included(top: Path, worktree: Path) -> None:
    """Copy the files that `.worktreeinclude` lists and git ignores, but no environment."""
    if not os.path.isfile(top / INCLUDE_FILE):
        return
    options = ("-z", "--others", "--ignored", f"--exclude-from={INCLUDE_FILE}")
    listed = split_records(run_git(top, "ls-files", *options))
    stdin = join_records([path for path in listed if not path.endswith("/")])
    ignored = split_records(
        run_git(top, "check-ignore", "-z", "--stdin", stdin=stdin, accept=(0, 1))
    )
    # A copy of a virtual environment would still import the checkout's code.
    environments = {os.path.dirname(path) for path in ignored if path.endswith("/pyvenv.cfg")}
    for path in ignored:
        target = worktree / path
        if work_files.is_ours(path) or not environments.isdisjoint(list_parents(path)):
            continue
        if target.parent.resolve().is_relative_to(worktree) and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            # What a link leads to lies outside the worktree, where tests can't read.
            shutil.copy2(top / path, target, follow_symlinks=os.path.isfile(top / path))


def list_uncommitted(project: Path) -> list[str]:
    output = run_git(project, "status", "--porcelain", "-z", "--no-renames", "-uall")
    paths = (record[3:] for record in split_records(output))
    return [path for path in paths if not work_files.is_never_work(path)]


def list_branch_tips(project: Path, branch: str) -> list[str]:
    """Return the branch's commit here and on each remote, the newest first."""
    patterns = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    options = ("--sort=-committerdate", "--format=%(objectname)")
    return list(
        dict.fromkeys(run_git(project, "for-each-ref", *options, *patterns).decode().split())
    )
