"""Landings merge, commit and test in a folder of their own, so a task's files are never touched."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import clones, worktrees
from wrought_tui.git.command import ask_git, locate_own_git, run_git, split_records
from wrought_tui.git.commits import IDENTITY
from wrought_tui.runner import commands, folder
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system import swap
from wrought_tui.task import reasons
from wrought_tui.task.messages import describe_refusal
from wrought_tui.task.state import Task
from wrought_tui.text import one_line


class Rejected(UserError):
    """The change conflicts with HEAD or fails a test there, so it needs an agent again."""

    def __init__(self, reason: reasons.Rejection) -> None:
        super().__init__(describe_refusal(reason))
        self.reason = reason


def locate(project: Path) -> Path:
    return TaskFiles.named(project, ".landing").worktree


def remove(project: Path) -> None:
    """Nobody works there, so nothing in it needs keeping."""
    for path in (locate(project), locate_own_git(locate(project)).parent):
        shutil.rmtree(path, ignore_errors=True)


class LandingFolder:
    def __init__(self, files: TaskFiles, task: Task, branch: str) -> None:
        self._files, self._task, self.branch = files, task, branch
        self.top = locate(Path(task.project))
        self.root = self.top / task.prefix

    def check_out(self, commit: str) -> None:
        """Only dependency and build folders stay from the commit before."""
        if worktrees.is_worktree(self.top):
            self.move_to(commit)
            worktrees.remove_loose(self.top)
        folder.fill(self._files, self._task, self.top, commit)

    def move_to(self, commit: str) -> None:
        """Bytecode goes, since a file may change twice in one second."""
        changed = ask_git(self.top, "diff", "--name-only", "-z", "--no-renames", commit) or ""
        worktrees.check_out(self.top, commit)
        swap.drop_bytecode(self.top, filter(None, changed.split("\0")))

    def merge(self, change: str) -> bool:
        """Stage the change, three-way. Return whether that changes anything."""
        top = self.top
        try:
            # A resolution that git has recorded was never verified.
            options = ("-c", "rerere.enabled=false", "cherry-pick", "--no-commit")
            run_git(top, *options, change, variables=IDENTITY)
        except UserError:
            paths = split_records(run_git(top, "diff", "--name-only", "-z", "--diff-filter=U"))
            if paths:
                raise Rejected(reasons.Conflict(paths=tuple(map(one_line, paths)))) from None
            raise
        staged = split_records(
            run_git(top, "diff", "--cached", "--name-only", "-z", "--no-renames")
        )
        swap.drop_bytecode(top, staged)
        return bool(staged)

    def show(self) -> None:
        """Let the commands' own git see what ours does."""
        clones.create(self.top, self.branch)

    @contextmanager
    def set_up(self) -> Iterator[None]:
        self.show()
        try:
            if fault := commands.run_script(self._files, self._task, "setup", self.root):
                raise UserError(fault)
            yield
        finally:
            commands.run_script(self._files, self._task, "teardown", self.root)
