"""Tasks that begin alike share each run on their first commit, for the length of one `run`."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from wrought_tui.engine.confinement import is_confined
from wrought_tui.engine.grading import Job
from wrought_tui.loop.chains import split_chain
from wrought_tui.loop.record import LazyRecord
from wrought_tui.loop.results import Run, Step
from wrought_tui.runner import by_products, commands
from wrought_tui.store.layout import digest
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import remove_tree, write_atomically
from wrought_tui.task.state import Task

_FOLDER = ".baselines"
# In a run's time, for the reruns that may follow it. A maker that takes longer is suspended.
_PATIENCE = 3


class _Shared(LazyRecord):
    run: Run
    log: str
    written: tuple[str, ...]
    """The tests left these files, so they are nobody's fix."""


def forget_baselines(tasks_folder: Path) -> None:
    remove_tree(tasks_folder / _FOLDER)


class SharedBaselines:
    def __init__(self, files: TaskFiles, task: Task) -> None:
        self._files, self._task = files, task
        self._own_name = task.name * commands.reads_its_name(task)
        self.written: set[str] = set()

    def take(self, job: Job, log: RunLog, step: Step, make: Callable[[], Run]) -> Run:
        """Make the run, or take its result and its log from the task that did."""
        path = self._locate(job, step, confined=is_confined(self._task))
        with _take_turn(path, job):
            if shared := self._read(path):
                log.say(shared.log)
                self.written.update(shared.written)
                return shared.run
            start, before = log.path.stat().st_size, self._stamp_uncommitted()
            run = make()
            if run.outcome != "cannot_start":  # Quick, and it may be this worktree's own trouble.
                text = log.path.read_bytes()[start:].decode(errors="replace")
                written = tuple(name for name, _ in self._stamp_uncommitted() - before)
                self._write(path, _Shared(run=run, log=text, written=written))
            return run

    def take_unconfined(self, job: Job, step: Step, make: Callable[[], Run]) -> Run:
        path = self._locate(job, step, confined=False).with_suffix(".compared")
        with _take_turn(path, job):
            if shared := self._read(path):
                return shared.run
            self._write(path, _Shared(run=(run := make()), log="", written=()))
            return run

    def _stamp_uncommitted(self) -> set[tuple[str, str]]:
        stamps = set()
        for name in by_products.list_uncommitted(self._task):
            try:
                stamps.add((name, by_products.read_stamp(Path(self._task.worktree), name)))
            except OSError:
                stamps.add((name, "removed"))
        return stamps

    def _locate(self, job: Job, step: Step, *, confined: bool) -> Path:
        task, loop = self._task, job.loop
        causes = (
            # Each `run` and each control sets a new deadline, with the variables and the
            # machine as they are then.
            task.launch.deadline,
            (task.base, task.spec.setup, task.python_folders, self._own_name),
            confined and task.spec.allow,
            (step, step == "verifier" and loop.verifier_command, loop.regression_command),
            # A regression check may need what the verifier's first steps build.
            (split_chain(loop.verifier_command) or [""])[:-1],
            (loop.junit, loop.timeout, loop.ignore_known_failures, loop.can_prove),
        )
        return self._files.folder.parent / _FOLDER / digest(repr(causes).encode())

    # A test's name or message may hold the worktree's path. No JSON text holds a raw NUL.
    def _write(self, path: Path, shared: _Shared) -> None:
        with suppress(OSError, ValueError):
            text = json.dumps(shared.model_dump(mode="json", by_alias=True))
            write_atomically(path, text.replace(self._top, "\0").encode(), mode=0o600, sync=False)

    def _read(self, path: Path) -> _Shared | None:
        with suppress(OSError, ValueError):
            return _Shared.model_validate(json.loads(path.read_text().replace("\0", self._top)))
        return None

    @property
    def _top(self) -> str:
        return json.dumps(self._task.worktree)[1:-1]


def _take_turn(path: Path, job: Job) -> AbstractContextManager[None]:
    """Wait for the task that is making this run. If that is killed, its lock is free."""
    return job.wait_for_lock(path.with_name(f"{path.name}.lock"), job.loop.timeout * _PATIENCE)
