"""Whole-repository trees, from a worktree and from its checkpoints."""

import os
from collections.abc import Collection
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import work_files
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.git.checkpoints.trees import scratch_index
from wrought_tui.git.command import join_records, run_git


def overlay(top: Path, commit: str, prefix: str, checkpoint: str, paths: Collection[str]) -> str:
    """Return the commit's tree, with these paths of the project as the checkpoint has them."""
    entries = [f"0 {'0' * len(commit)}\t{prefix}{path}" for path in paths]
    if not (checkpoints := Checkpoints.open(top)):
        raise UserError(f"Git has no checkpoints of {top}. Check that `git status` works there.")
    for path, facts in checkpoints.export_files(checkpoint, paths).items():
        entries.append(f"{facts}\t{prefix}{path}")
    with scratch_index() as variables:
        run_git(top, "read-tree", commit, variables=variables)
        stdin = join_records(entries)
        run_git(top, "update-index", "-z", "--index-info", stdin=stdin, variables=variables)
        return run_git(top, "write-tree", "--missing-ok", variables=variables).decode().strip()


def list_differences(top: Path, prefix: str, tree: str) -> list[str]:
    """Return the files that differ from the tree, other than ours and those that git ignores."""
    with scratch_index(_find_index(top)) as variables:
        run_git(top, "read-tree", "--reset", tree, variables=variables)
        files = work_files.list_files(top, variables)
    return [
        path
        for path, listed in files.items()
        if listed.differs and not work_files.is_never_work(path.removeprefix(prefix))
    ]


def _find_index(top: Path) -> Path:
    return top / os.fsdecode(run_git(top, "rev-parse", "--git-path", "index")).strip()
