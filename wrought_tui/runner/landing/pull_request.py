"""Pushes a tested commit and opens its pull request, once nothing is known to stand in the way."""

import re
import shutil
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, run_git, split_records
from wrought_tui.git.remotes import find_repository, find_route, name_for_gh
from wrought_tui.task.state import Task
from wrought_tui.text import one_line, pluralize
from wrought_tui.views.pull_request import write_pull_request
from wrought_tui.views.status import LoopView

_LONGEST_TITLE = 256
_TEMPLATE = r"(?i)100\d+ blob (\w+)\t(?:\.github/|docs/)?pull_request_template(?:\.md|\.txt)?"


class PullRequests:
    def __init__(self, user: User, project: Path) -> None:
        if not shutil.which("gh"):
            raise UserError("--pr needs `gh`, GitHub's command line, on your PATH. Install it.")
        self._user, self._project = user, project
        if not (route := find_route(project)):
            raise UserError("--pr needs a remote to push to. Add one with `git remote add`.")
        if not route.base:
            raise UserError("--pr needs a branch to merge into. Check one out.")
        self._route = route
        base = find_repository(project, route.base_remote)
        head = find_repository(project, route.push_remote, to_push=True)
        self._repository = [name_for_gh(user, project, base)] if base else []
        is_fork = base and head and base.owner.lower() != head.owner.lower()
        self._head_prefix = f"{head.owner}:" if head and is_fork else ""

    def require_ready(self) -> None:
        try:
            self._run("gh", "repo", "view", *self._repository, "--json", "name")
        except UserError as problem:
            raise UserError(
                f"gh can't read the repository of {self._route.base_remote}, so nothing was "
                f"pushed. Check `gh auth status`. It said: {problem}"
            ) from None
        _, remote, base = self._route
        if not (tip := self._find_base_tip()):
            raise UserError(
                f"{remote} has no branch {base} to merge into. Push or fetch it, track another "
                "with `git branch -u`, or choose the repository with `gh repo set-default`."
            )
        own = ask_git(self._project, "rev-list", "--count", "HEAD", "--not", tip)
        if own != "0":
            raise UserError(
                f"HEAD has {pluralize(int(own or 0), 'commit')} that {remote} lacks on {base}, "
                "which a pull request would carry. Push or fetch first, or check out a branch "
                "without them."
            )

    def open(self, task: Task, view: LoopView, commit: str) -> str:
        """Return its address."""
        # A hook may have reworded the subject.
        subject = run_git(self._project, "log", "-1", "--no-show-signature", "--format=%s", commit)
        title = one_line(subject.decode(errors="replace"), _LONGEST_TITLE)
        body = write_pull_request(view, self._read_template())
        options = [f"--repo={name}" for name in self._repository]
        options += ["--head", self._head_prefix + task.branch, "--base", self._route.base]
        self._push(task, commit)
        try:
            output = self._run(
                "gh", "pr", "create", *options, "--title", title, "--body-file", "-", stdin=body
            )
        except UserError as problem:
            if "already exists" not in (output := str(problem)):
                raise UserError(
                    f"{task.branch} is pushed, but gh opened no pull request: {problem}"
                ) from None
        return "".join(re.findall(r"https?://\S+", output)[-1:])

    def _run(self, *argv: str, stdin: str = "") -> str:
        return self._user.run(self._project, *argv, stdin=stdin)

    def _find_base_tip(self) -> str:
        """Return the newest commit of the base that is known here, or "" if there is no base."""
        _, remote, base = self._route
        ref = f"refs/heads/{base}"
        fetched = queries.resolve_commit(self._project, f"refs/remotes/{remote}/{base}")
        try:
            listing = self._run("git", "ls-remote", "--", remote, ref)
        except UserError as problem:
            if fetched:  # Its address for pushing may work all the same.
                return fetched
            raise UserError(f"Git can't read {remote}: {problem}") from None
        found = re.search(rf"(?m)^(\S+)\t{re.escape(ref)}$", listing)
        return (queries.resolve_commit(self._project, found[1]) or fetched) if found else ""

    def _read_template(self) -> str:
        """From the commit, so that no link can lead to a private file."""
        for folder in (".github/", ".", "docs/"):
            listing = run_git(self._project, "ls-tree", "-z", "--full-tree", "HEAD", folder)
            for record in split_records(listing):
                if found := re.fullmatch(_TEMPLATE, record):
                    return run_git(self._project, "cat-file", "blob", found[1]).decode(
                        "utf-8-sig", errors="replace"
                    )
        return ""

    def _push(self, task: Task, commit: str) -> None:
        """Replace on the remote only what this task has itself pushed or graded."""
        remote, ref = self._route.push_remote, f"refs/heads/{task.branch}"
        theirs = queries.resolve_commit(self._project, f"refs/remotes/{remote}/{task.branch}")
        is_ours = theirs in task.pushed or queries.is_ancestor(self._project, theirs, ref)
        lease = f"--force-with-lease={ref}:{theirs if is_ours else ''}"
        try:
            self._run("git", "push", "--quiet", lease, "--", remote, f"{commit}:{ref}")
        except UserError as problem:
            raise UserError(f"Git could not push {task.branch} to {remote}: {problem}") from None
