"""Takes a tested commit to the checkout, or to a pull request."""

import os
import re
import shutil
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import queries, worktrees
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, repository_top, run_git, split_records
from wrought_tui.task.state import Task
from wrought_tui.text import join_names, pluralize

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
    options = ("-r", "-z", "--no-commit-id", "--name-only", "--no-renames")
    paths = set(split_records(run_git(top, "diff-tree", *options, change)))
    untracked = {path for path in paths if os.path.isfile(top / path)} - queries.tracked_files(top)
    if found := sorted(untracked | paths.intersection(worktrees.list_uncommitted(top))):
        names = join_names(found)
        raise UserError(f"Your uncommitted work is in its way: {names}. Commit or stash it.")


def require_pushed(project: Path, remote: str) -> None:
    own = ask_git(project, "rev-list", "--count", "HEAD", "--not", f"--remotes={remote}")
    if own != "0":
        raise UserError(
            f"HEAD has {pluralize(int(own or 0), 'commit')} that {remote} lacks, which a pull "
            "request would publish. Push or fetch first, or check out a branch without them."
        )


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


def find_remote(project: Path) -> str:
    """Return the remote for pull requests, or say what else they need."""
    if not shutil.which("gh"):
        raise UserError("--pr needs `gh`, GitHub's command line, on your PATH. Install it.")
    if not (branch := queries.current_branch(project)):
        raise UserError("--pr needs a branch to merge into. Check one out.")
    remotes = (ask_git(project, "remote") or "").split()
    keys = (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote")
    choices = (*(ask_git(project, "config", key) for key in keys), "origin", *remotes)
    if remote := next((name for name in choices if name in remotes), None):
        return remote
    raise UserError("--pr needs a remote to push to. Add one with `git remote add`.")


def push(user: User, remote: str, task: Task, commit: str) -> None:
    """Replace on the remote only what this task has itself pushed or graded."""
    project, ref = Path(task.project), f"refs/heads/{task.branch}"
    theirs = queries.resolve_commit(project, f"refs/remotes/{remote}/{task.branch}")
    is_ours = theirs in task.pushed or queries.is_ancestor(project, theirs, ref)
    lease = f"--force-with-lease={ref}:{theirs if is_ours else ''}"
    try:
        user.run(project, "git", "push", "--quiet", lease, "--", remote, f"{commit}:{ref}")
    except UserError as problem:
        raise UserError(f"Git could not push {task.branch} to {remote}: {problem}") from None


def open_pull_request(user: User, task: Task, title: str, body: str) -> str:
    """Return its address."""
    project = Path(task.project)
    base = queries.current_branch(project)
    options = ("--head", task.branch, "--base", base, "--title", title, "--body-file", "-")
    try:
        output = user.run(project, "gh", "pr", "create", *options, stdin=body)
    except UserError as problem:
        if "already exists" not in (output := str(problem)):
            raise UserError(
                f"{task.branch} is pushed, but gh opened no pull request: {problem}"
            ) from None
    return "".join(re.findall(r"https?://\S+", output)[-1:])
