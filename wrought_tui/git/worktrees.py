import os
import shutil
import time
from pathlib import Path

from wrought_tui.git import work_files
from wrought_tui.git.command import ask_git, join_records, run_git, split_records
from wrought_tui.git.commits import IDENTITY
from wrought_tui.system.paths import CAPSULES, STATE_FILE, list_parents

INCLUDE_FILE = ".worktreeinclude"
_PATIENCE_WITH_GIT = 2.0


def is_worktree(path: Path) -> bool:
    return os.path.isfile(path / ".git") and bool(ask_git(path, "rev-parse", "--verify", "HEAD"))


def add_worktree(project: Path, path: Path, commit: str) -> None:
    """Register an empty worktree. Two of these race, so the caller holds a lock."""
    remove_worktree(project, path)  # A killed attempt may have left half of one.
    path.parent.mkdir(parents=True, exist_ok=True)
    options = ("--force", "--force", "--detach", "--no-checkout")
    run_git(project, "worktree", "add", *options, str(path), commit, variables=IDENTITY)


def remove_worktree(project: Path, path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    # Not `worktree prune`, which would also drop the user's worktrees on an unmounted disk.
    ask_git(project, "worktree", "remove", "--force", "--force", str(path))


def check_out(worktree: Path, commit: str, branch: str = "") -> None:
    """Give the tracked files this commit's form, whatever they hold. `branch` is moved to it."""
    where = ("--no-track", "-B", branch) if branch else ("--detach",)
    options = ("--quiet", "--force", "--no-recurse-submodules")
    run_git(worktree, "checkout", *options, *where, commit, variables=IDENTITY)


def remove_untracked(worktree: Path) -> None:
    kept = (f"--exclude=**/{name}" for name in (CAPSULES, STATE_FILE))
    run_git(worktree, "clean", "--quiet", "--force", "-d", *kept)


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
            shutil.copy2(top / path, target, follow_symlinks=False)


def list_ignored(worktree: Path) -> set[str]:
    """Return what git ignores, with a wholly ignored folder as one entry, but no tool's cache."""
    options = ("--porcelain", "-z", "--no-renames", "--ignored=matching", "-uall")
    records = split_records(run_git(worktree, "status", *options))
    paths = (record[3:].rstrip("/") for record in records if record.startswith("!!"))
    return {path for path in paths if os.path.basename(path) not in work_files.TOOL_CACHES}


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
