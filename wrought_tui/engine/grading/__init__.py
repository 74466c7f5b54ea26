"""A grader judges the agent's work when it stops. Each kind of grading has one module here."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from wrought_tui.clients.events import HookEvent
from wrought_tui.loop.events import Event, RunFinished
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.process.supervisor import Command
from wrought_tui.store import capsules
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import RunLock, take_lock

_TICK = 0.1


class Job(NamedTuple):
    """A job is a loop's running activity, and the lock that shows it to be alive."""

    root: Path
    loop: Loop
    lock: RunLock
    capsules: Path
    send: Callable[[Event], object]
    tick: Callable[[], None] = lambda: None
    """Called ten times a second while a command runs."""
    bypass_caches: bool = False
    confine: Callable[[Command], Command] | None = None
    """Takes the place of the loop's own confinement."""
    unexplained: Run | None = None
    """The regression check failed so on these files, before its known failures were learnt."""
    examine_pass: "Examine | None" = None

    @classmethod
    def for_activity(cls, loop_file: LoopFile, loop: Loop, lock: RunLock) -> "Job":
        store, send = loop_file.store, partial(loop_file.apply, loop.loop_id)
        return cls(store.root, loop, lock, store.capsules(loop), send, loop_file.notice_edits)

    def make_folder(self, name: str = "") -> Path:
        """Return a capsule folder, empty. By default it is the activity's own."""
        assert self.loop.activity
        folder = self.capsules / (name or self.loop.activity.folder)
        return capsules.make_empty(capsules.confine(self.root, folder))

    @contextmanager
    def wait_for_lock(self, path: Path, seconds: float, *, shared: bool = False) -> Iterator[None]:
        """A control can end the wait. After `seconds`, the block runs without the lock."""
        end = time.monotonic() + seconds
        while (fd := take_lock(path, _TICK, shared=shared)) is None and time.monotonic() < end:
            self.tick()
            if self.lock.revoked:
                raise ProcessKilled
        try:
            yield
        finally:
            if fd is not None:
                os.close(fd)

    def report(self, make_event: Callable[[int], Event]) -> object:
        return self.send(make_event(self.loop.activities))


Examine = Callable[[Job, Run], Run]
"""A check after the proof, which only a task's worker can make. It gets the pass, and judges it."""


class FilesChanged(Exception):
    """Someone changed files under a proof, so the pass must be checked again."""

    def describe(self) -> str:
        return f"Files changed under the proof, so it was all run again: {self}."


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
