"""The second tests' own folder. They are written and run there, and never enter the worktree.

While the writer works, it holds the starting code and no trace of the fix.
"""

import os
from contextlib import suppress
from pathlib import Path

from wrought_tui.evidence.change.second_tests import is_test_file
from wrought_tui.evidence.selection import select_files
from wrought_tui.git import clones, task_trees, worktrees
from wrought_tui.git.command import ask_git, locate_own_git
from wrought_tui.runner import by_products, commands, folder
from wrought_tui.sandbox.services import end_services
from wrought_tui.store.second_tests import FILES
from wrought_tui.store.tasks import TaskFiles, locate_writers_top
from wrought_tui.system import swap
from wrought_tui.system.files import remove_tree, write_atomically
from wrought_tui.task.state import Task

_MOST_FILES = 5
_MAX_BYTES = 200_000


class WritersFolder:
    def __init__(self, files: TaskFiles, task: Task) -> None:
        self._files, self._task = files, task
        self.top = locate_writers_top(task)
        self.root = self.top / task.prefix
        self._owes_teardown = locate_own_git(self.top).with_name("set-up")

    def create(self) -> None:
        self.remove()
        folder.fill(self._files, self._task, self.top, self._task.base)
        clones.create(self.top, "tests")

    def reset(self) -> None:
        """Undo the writer's work. Only dependency and build folders stay."""
        self._tear_down()
        worktrees.remove_loose(self.top)
        folder.fill(self._files, self._task, self.top, self._task.base)

    def set_up(self) -> str:
        """Return what went wrong, or "". The fixer's services make way, since they share ports."""
        if not self._task.spec.setup:
            return ""
        self._tear_down()
        self._files.add_warning(commands.tear_down(self._files))
        self._owes_teardown.touch()
        return commands.run_script(self._files, self._task, "setup", self.root)

    def close(self) -> None:
        """Only a writer that has yet to finish keeps its files."""
        if self._files.read().writer.stage == "done":
            self.remove()
        else:
            self._tear_down()

    def collect(self, verifier: str) -> tuple[str, ...]:
        """Keep its new test files, and return their paths."""
        task, kept = self._task, []
        changed = {*task_trees.list_differences(self.top, task.prefix, task.base)}
        old = (ask_git(self.top, "ls-tree", "-rz", "--name-only", task.base) or "").split("\0")
        for new in sorted(changed - {*old} - by_products.read(self._files)):
            path = new.removeprefix(task.prefix)
            if not (
                new.startswith(task.prefix)
                and path.isprintable()
                and select_files(verifier, [path])
            ):
                continue
            if (data := self._read(path)) and is_test_file(path, data.decode(errors="replace")):
                write_atomically(self._files.second_tests / FILES / path, data, mode=0o600)
                kept.append(path)
            if len(kept) == _MOST_FILES:
                break
        return tuple(kept)

    def remove(self) -> None:
        """Nobody's work lies there."""
        self._tear_down()
        if os.path.lexists(self.top):
            end_services(self.top)
        for path in (self.top, locate_own_git(self.top).parent):
            remove_tree(path)

    def _tear_down(self) -> None:
        if self._owes_teardown.exists():
            commands.run_script(self._files, self._task, "teardown", self.root)
            self._owes_teardown.unlink()

    def _read(self, path: str) -> bytes:
        """A link could lead to a file that the writer itself may not read."""
        with suppress(OSError):
            if (
                not Path(self.root, path).is_symlink()
                and (self.root / path).stat().st_size <= _MAX_BYTES
            ):
                state = swap.read_state(self.root, path)
                return state.data if state else b""
        return b""
