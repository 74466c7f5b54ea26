"""A task's files lie in the user's state folder, where its agent doesn't work."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import ValidationError

from wrought_tui.errors import UserError
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.state import Loop
from wrought_tui.store.layout import Store
from wrought_tui.store.second_tests import SECOND_TESTS
from wrought_tui.store.transaction import LoopFile
from wrought_tui.store.upgrades import upgrade_task
from wrought_tui.system.files import parse_json, read_limited, write_atomically
from wrought_tui.system.locks import RunLock, is_locked, state_lock
from wrought_tui.system.masking import learn_secrets
from wrought_tui.system.paths import find_tasks_folder, state_folder, worktrees_folder
from wrought_tui.task.situation import Situation
from wrought_tui.task.state import FORMAT, Task, TaskState


def locate_project(task: Task) -> Path:
    """Return the project's folder within the task's worktree."""
    return Path(task.worktree, task.prefix)


def locate_writers_top(task: Task) -> Path:
    """The writer of second tests works beside the task's worktree."""
    return Path(task.worktree).with_name(f".{task.name}.tests")


def locate_loop(task: Task) -> Store:
    in_project = PRESETS[task.spec.preset].grading.runs_commands
    return Store(locate_project(task), "" if in_project else task.loop_id)


def read_loop(task: Task) -> Loop | None:
    loop = LoopFile(locate_loop(task)).read() if task.loop_id else None
    return loop if loop and loop.loop_id == task.loop_id else None


class TaskFiles(NamedTuple):
    folder: Path

    @classmethod
    def named(cls, project: Path, name: str) -> Self:
        return cls(find_tasks_folder(project) / name)

    @classmethod
    def of_worktree(cls, root: Path) -> Self:
        project, name, *_ = root.relative_to(worktrees_folder()).parts
        return cls(state_folder() / "tasks" / project / name)

    @classmethod
    def list_in(cls, tasks_folder: Path) -> list[Self]:
        return [cls(path.parent) for path in sorted(tasks_folder.glob("*/task.json"))]

    @property
    def path(self) -> Path:
        return self.folder / "task.json"

    @property
    def worktree(self) -> Path:
        return worktrees_folder() / self.folder.parent.name / self.folder.name

    @property
    def kept_capsules(self) -> Path:
        """The capsules move here when the worktree is removed."""
        return self.folder / "capsules"

    @property
    def second_tests(self) -> Path:
        """They and their logs stay here, out of the fixer's sight, until the task ends."""
        return self.folder / SECOND_TESTS

    @property
    def sandbox(self) -> Path:
        """Holds the home and the temporary folder of its confined commands."""
        return self.folder / "sandbox"

    @property
    def owner_lock(self) -> Path:
        """Whoever works in the worktree holds this: the task's worker, or `land`."""
        return self.folder / "owner.lock"

    @property
    def is_owned(self) -> bool:
        return is_locked(self.owner_lock)

    @property
    def process_lock(self) -> RunLock:
        """The running agent or `setup` has this lock, and is stopped if its file is removed."""
        return RunLock(self.folder / "process.lock")

    def read(self) -> Task:
        try:
            data = parse_json(read_limited(self.path) or b"")
            if isinstance(data, dict) and (data := upgrade_task(data))["format"] != FORMAT:
                raise UserError("a later release wrote it, so upgrade wrought-tui")
            task = Task.model_validate(data)
        except (UserError, ValidationError, LookupError, TypeError) as error:
            cause = error if isinstance(error, UserError) else "it does not describe a task"
            raise UserError(
                f"{self.path} can't be used: {cause}. Its work is still in {self.worktree}. "
                "To begin the task again, remove the file."
            ) from None
        spec = task.spec
        learn_secrets(Path(task.project), spec.setup, spec.verifier, spec.regression, spec.teardown)
        return task

    def read_situation(self, loop: Loop | None = None) -> Situation:
        # The lock comes first: a worker writes its last state before it lets go.
        is_owned, task = self.is_owned, self.read()
        is_queued = task.state is TaskState.QUEUED
        has_run = is_queued and is_locked(find_run_lock(self.folder.parent), shared=True)
        is_in_line = task.state in (TaskState.REHEARSING, TaskState.LANDING)
        has_line = is_in_line and is_locked(find_land_lock(self.folder.parent))
        return Situation(task, loop, is_owned, has_run, os.path.isdir(task.worktree), has_line)

    def list_namesakes(self) -> list["TaskFiles"]:
        """Return other projects' tasks of this name."""
        paths = self.folder.parent.parent.glob(f"*/{self.folder.name}/task.json")
        return [TaskFiles(path.parent) for path in paths if path != self.path]

    def locked(self) -> AbstractContextManager[None]:
        # It holds the launch's variables, which are the user's alone.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return state_lock(self.folder / "task.lock", writing=True)

    def write(self, task: Task) -> Task:
        write_atomically(self.path, task.model_dump_json(indent=2).encode(), mode=0o600)
        with suppress(OSError):
            os.utime(self.folder.parent)  # One stamp tells a dashboard that some task has changed.
        return task

    def change(self, edit: Callable[[Task], Task]) -> Task:
        with self.locked():
            before = self.read()
            after = edit(before)
            return after if after == before else self.write(after)

    def update(self, **changes: Any) -> Task:
        return self.change(lambda task: task.replace(**changes))

    def add_warning(self, text: str) -> None:
        if text and text not in self.read().warnings:
            self.change(lambda task: task.replace(warnings=(*task.warnings, text)))


def find_run_lock(tasks_folder: Path) -> Path:
    """Each live `run` shares this lock."""
    return tasks_folder / ".run.lock"


def find_land_lock(tasks_folder: Path) -> Path:
    """`land` or a rehearsal holds this lock."""
    return tasks_folder / ".land.lock"
