"""Landings merge, commit and test in a folder of their own, so a task's files are never touched."""

import shutil
from pathlib import Path
from typing import Self

from wrought_tui.errors import UserError
from wrought_tui.git import clones, worktrees
from wrought_tui.git.command import PREFIX_FILE, ask_git, locate_own_git
from wrought_tui.runner import commands, folder
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system import swap
from wrought_tui.system.files import read_foreign_text
from wrought_tui.system.paths import project_state_folder
from wrought_tui.task.state import Task


def locate(project: Path) -> Path:
    return TaskFiles.named(project, ".landing").worktree


def remove(project: Path) -> None:
    """Nobody works there, so nothing in it needs keeping."""
    top = locate(project)
    prefix = read_foreign_text(locate_own_git(top) / PREFIX_FILE)
    for path in (project_state_folder(top / prefix), top, locate_own_git(top).parent):
        shutil.rmtree(path, ignore_errors=True)


class LandingFolder:
    """One task's use of the folder. `setup` runs only once something needs it."""

    def __init__(self, files: TaskFiles, task: Task, branch: str) -> None:
        self.files, self.task, self.branch = files, task, branch
        self.top = locate(Path(task.project))
        self.root = self.top / task.prefix
        self._commit = ""
        self._is_set_up = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tear_down()

    def check_out(self, commit: str) -> None:
        """Only dependency and build folders stay from the commit before."""
        self._tear_down()
        if worktrees.is_worktree(self.top):
            self.move_to(commit)
            worktrees.remove_loose(self.top)
        folder.fill(self.files, self.task, self.top, commit)
        self._commit = commit

    def move_to(self, commit: str) -> None:
        """Bytecode goes, since a file may change twice in one second."""
        changed = ask_git(self.top, "diff", "--name-only", "-z", "--no-renames", commit) or ""
        worktrees.check_out(self.top, commit)
        swap.drop_bytecode(self.top, filter(None, changed.split("\0")))
        self._commit = commit

    def show(self) -> None:
        """Let the commands' own git see what ours does."""
        clones.create(self.top, self.branch)

    def set_up(self) -> None:
        self.show()
        if not self._is_set_up:
            self._is_set_up = True
            if fault := commands.run_script(self.files, self.task, "setup", self.root):
                raise UserError(fault)

    def prepare_tests(self, commit: str) -> None:
        if commit != self._commit:
            self.check_out(commit)
        self.set_up()

    def _tear_down(self) -> None:
        if self._is_set_up:
            self._is_set_up = False
            commands.run_script(self.files, self.task, "teardown", self.root)
