"""The scheduler starts one worker for each task, a few at a time, until all of them rest."""

import subprocess
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wrought_tui.engine.tasks import send, start_worker
from wrought_tui.errors import UserError
from wrought_tui.runner.queue import caps
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task import events, reasons
from wrought_tui.task.spec import Launch
from wrought_tui.task.state import AT_WORK, TaskState

_POLL = 0.03
_LOOK_ROUND = 1.0
_MOST_STARTS = 4
_PATIENCE = 30


class Scheduler:
    def __init__(self, tasks_folder: Path, tasks: list[TaskFiles], launch: Launch) -> None:
        self._folder = tasks_folder
        self._tasks = tasks
        self._launch = launch
        self._waiting = deque(tasks)
        self._starts: Counter[TaskFiles] = Counter()
        self._waiting_reason: reasons.Cap | None = None
        self._workers: dict[TaskFiles, subprocess.Popen[bytes] | None] = {}
        """A worker that another `run` or a control has started has no process here."""

    def run(self, on_tick: Callable[[], None]) -> None:
        next_look = 0.0
        try:
            while True:
                self._collect_ended()
                if time.monotonic() >= next_look or not (self._workers or self._waiting):
                    next_look = time.monotonic() + _LOOK_ROUND
                    self._workers = {f: None for f in self._tasks if f.is_owned} | self._workers
                if not (self._start_more() or self._workers):
                    return
                on_tick()
                time.sleep(_POLL)
        except BaseException:
            self._stop_workers()
            raise

    def _collect_ended(self) -> None:
        for files, process in list(self._workers.items()):
            if (process and process.poll() is None) or files.is_owned:
                continue
            del self._workers[files]
            # Its worker was killed.
            if self._starts[files] < _MOST_STARTS and files not in self._waiting:
                self._waiting.appendleft(files)

    def _start_more(self) -> bool:
        """Fill the free slots. Return whether any task still waits for one."""
        while self._waiting and len(self._workers) < self._launch.jobs:
            files = self._waiting[0]
            if files in self._workers or not self._has_work(files):
                self._waiting.popleft()
                continue
            if files.read().state is TaskState.QUEUED and not self._launch.dry_run:
                cap = caps.find_cap(self._folder, self._launch)
                hold = cap or caps.find_hold(self._folder)
                self._tell_waiting(hold)
                if hold:
                    return not cap
            self._starts[files] += 1
            self._workers[self._waiting.popleft()] = start_worker(files)
        return bool(self._waiting)

    def _has_work(self, files: TaskFiles) -> bool:
        with suppress(UserError):
            task = files.read()
            is_previewed = self._launch.dry_run and task.state is TaskState.QUEUED and task.prepared
            return task.state in AT_WORK and not is_previewed
        return False

    def _tell_waiting(self, reason: reasons.Cap | None) -> None:
        if reason != self._waiting_reason:
            self._waiting_reason = reason
            for files in self._waiting:
                with suppress(UserError):
                    send(files, events.KeptWaiting(reason))

    def _stop_workers(self) -> None:
        processes = list(filter(None, self._workers.values()))
        for process in processes:
            process.terminate()
        for process in processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE)
