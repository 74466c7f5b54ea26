"""Takes a tested commit to the checkout."""

import os
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import merging, queries, worktrees
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, repository_top
from wrought_tui.text import join_names

_UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "sequencer": "cherry-pick",
    "REVERT_HEAD": "revert",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "BISECT_LOG": "bisect",
}


def require_calm_checkout(project: Path) -> None:
    questions = (word for name in _UNDER_WAY for word in ("--git-path", name))
    paths = (ask_git(project, "rev-parse", *questions) or "").splitlines()
    for path, what in zip(paths, _UNDER_WAY.values(), strict=False):
        if os.path.exists(project / path):
            raise UserError(f"A {what} is under way in {project}. Finish it first.")
    if not queries.current_branch(project):
        raise UserError(f"{project} is on no branch, so the commit would be lost. Check one out.")


def require_clear_way(project: Path, change: str) -> None:
    """Refuse if the change touches a file with uncommitted work, or one that git doesn't track."""
    top = repository_top(project) or project
    paths = set(merging.list_changes(top, f"{change}^", change))
    untracked = {path for path in paths if os.path.isfile(top / path)} - queries.tracked_files(top)
    if found := sorted(untracked | paths.intersection(worktrees.list_uncommitted(top))):
        names = join_names(found)
        raise UserError(f"Your uncommitted work is in its way: {names}. Commit or stash it.")


def fast_forward(user: User, project: Path, head: str, branch: str, commit: str) -> None:
    if (queries.resolve_commit(project, "HEAD"), queries.current_branch(project)) != (head, branch):
        raise UserError("The checkout's HEAD moved while the tests ran. Land it again.")
    # Git refuses to touch uncommitted work, unless the user's config has it stash that.
    settings = ["-c", "merge.autoStash=false", "-c", f"branch.{branch}.mergeOptions="]
    # A post-merge hook would run the agent's code with the user's rights.
    settings += ["-c", f"core.hooksPath={os.devnull}"]
    options = ("--quiet", "--ff-only", "--no-overwrite-ignore")
    try:
        user.run(project, "git", *settings, "merge", *options, commit, unstoppable=True)
    except UserError as problem:
        raise UserError(f"Git would not fast-forward the checkout: {problem}") from None
