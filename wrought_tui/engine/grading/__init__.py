"""A grader judges the agent's work when it stops. Each kind of grading has one module here."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from wrought_tui.clients.events import HookEvent
from wrought_tui.loop.events import Event, RunFinished
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import RunLock


class Job(NamedTuple):
    """A job is a loop's running activity, and the lock that shows it to be alive."""

    loop_file: LoopFile
    loop: Loop
    lock: RunLock

    @property
    def root(self) -> Path:
        return self.loop_file.store.root

    def make_folder(self) -> Path:
        """Return the activity's capsule folder, empty."""
        assert self.loop.activity
        folder = self.loop_file.store.capsules(self.loop) / self.loop.activity.folder
        return capsules.make_empty(capsules.confine(self.root, folder))

    def report(self, make_event: Callable[[int], Event]) -> None:
        self.loop_file.apply(self.loop.loop_id, make_event(self.loop.activities))


class Grader(Protocol):
    def mark_start(self, root: Path, loop: Loop) -> Loop:
        """Record how the files stand when the loop begins."""

    def find_changes(self, root: Path, loop: Loop) -> tuple[str, ...] | None:
        """Return the files that changed since the last run, or None if that is unknown."""

    def grade(self, job: Job, event: HookEvent, folder: Path) -> RunFinished:
        """Judge the work, and write the log into the capsule folder."""

    def follow_up_pass(self, root: Path, loop: Loop, client: str) -> str:
        """Do what follows a pass, and return the end of the closing message."""


def find_grader(loop: Loop) -> Grader:
    # Imported on use, so that a stop loads only its own grader.
    return cast(Grader, import_module(f"{__name__}.{loop.preset.grading.name}"))
