"""A turn is one launch of a task's agent, from its prompt to its exit."""

import os
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import IO

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.driver import Driver, Outcome
from wrought_tui.clients.registry import AGENT_VARIABLE
from wrought_tui.engine.confinement import find_top
from wrought_tui.process.run import ProcessKilled, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.runner.strays import end_strays
from wrought_tui.runner.worker.credentials import withhold_secrets
from wrought_tui.store.agent_log import AgentLog
from wrought_tui.store.environment import put_own_code_first
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system.masking import MAX_MESSAGE, mask
from wrought_tui.task.state import Task
from wrought_tui.text import one_line

MAX_LINE_BYTES = 10_000_000
_SILENCE = 30 * 60
_STDERR_READ = 20_000


class Turn:
    def __init__(
        self,
        files: TaskFiles,
        task: Task,
        driver: Driver,
        log: AgentLog,
        tests_root: Path | None = None,
    ) -> None:
        """With `tests_root`, the agent is the writer of second tests, and works there."""
        self._is_writer = tests_root is not None
        self._root = tests_root or locate_project(task)
        self._files = files
        self._task = task
        self._driver = driver
        self._log = log
        self._line = bytearray()
        self._is_overlong = False
        self._calls: dict[str, str] = {}
        self._denials: list[str] = []
        self.has_answered = False
        """The model has called a tool, so it has the prompt."""
        self._last_event_at = time.monotonic()
        self._is_stopped = False

    @property
    def is_silent(self) -> bool:
        return self._driver.streams and time.monotonic() - self._last_event_at > _SILENCE

    def run(self, prompt: str, must_stop: Callable[[], bool]) -> Outcome | None:
        """Return None if `must_stop`, which is asked ten times a second, has ended the turn."""
        lock = self._files.process_lock

        def tick() -> None:
            if not lock.revoked:
                self._is_stopped = self._is_stopped or must_stop()
                if self._driver.must_end(is_stopped=self._is_stopped):
                    lock.path.unlink()

        self._driver.write_files()
        with (
            self._driver.open_stdin(prompt, self._root, find_top(self._root)) as stdin,
            tempfile.TemporaryFile() as stderr,
            self._open_temp() as temp,
        ):
            lock.acquire()
            try:
                exit_code = run_command(
                    self._build_command(stdin, stderr, temp), lock, self._feed, tick
                )
                self._feed(b"\n" if self._line else b"")
                stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_READ))
                outcome = self._driver.judge(exit_code or 0, stderr.read().decode(errors="replace"))
                return None if self._is_stopped and outcome.ending == "crash" else outcome
            except ProcessKilled:
                end_strays(self._files)
                if lock.revoked and self._driver.outcome and not self._is_stopped:
                    return self._driver.judge(0, "")  # Its turn was over, but it lingered.
                return None if lock.revoked else Outcome("crash", "it was killed")
            finally:
                lock.release()
                self._driver.remove_litter(self._root)
                self._record(self._driver.flush())
                self._files.change(self._account)

    def _open_temp(self) -> AbstractContextManager[str]:
        """The task's own temporary folder may hold a copy of the fix."""
        if not self._is_writer:
            return nullcontext("")
        beside = os.path.dirname(os.environ["TMPDIR"])
        return tempfile.TemporaryDirectory(
            prefix="wrought-", dir=beside, ignore_cleanup_errors=True
        )

    def _build_command(self, stdin: int, stderr: IO[bytes], temp: str) -> Command:
        model = self._task.launch.model
        environ = withhold_secrets(dict(os.environ), self._driver, self._task.spec.allow.secrets)
        environ = put_own_code_first(environ, find_top(self._root), self._task.python_folders)
        environ |= {"TMPDIR": temp} if temp else {}
        environ |= self._driver.build_variables() | {AGENT_VARIABLE: str(self._files.folder)}
        environ["WROUGHT_ROLE"] = "tests" if self._is_writer else "fix"
        return Command(
            self._driver.build_argv(),
            self._root,
            environ | ({"WROUGHT_MODEL": model} if model else {}),
            float("inf"),
            stdin,
            stderr.fileno(),
            is_agent=True,
        )

    def _feed(self, chunk: bytes) -> None:
        if not self._is_stopped:  # Its answer to a cancel is no sign of life.
            self._last_event_at = time.monotonic()
        lines, newline, rest = chunk.rpartition(b"\n")
        if newline:
            if self._is_overlong:
                self._record([AgentEvent("note", "An event of over 10 MB is left out.")])
            whole = lines.partition(b"\n")[2] if self._is_overlong else bytes(self._line) + lines
            self._record(self._driver.read_lines(whole))
            self._line.clear()
            self._is_overlong = False
        self._line += rest
        if len(self._line) > MAX_LINE_BYTES:
            self._line.clear()
            self._is_overlong = True
        known = (self._task.writer if self._is_writer else self._task).conversation
        if (conversation := self._driver.conversation) not in ("", known):
            self._task = self._files.change(lambda task: self._set(task, conversation=conversation))

    def _set(self, task: Task, **changes: object) -> Task:
        return (
            task.replace(writer=task.writer.replace(**changes))
            if self._is_writer
            else task.replace(**changes)
        )

    def _record(self, found: Iterable[AgentEvent]) -> None:
        events = list(found)
        for event in events:
            if event.kind == "call":
                self.has_answered = True
                self._calls[event.call_id] = f"{event.tool} {event.text}"[:MAX_MESSAGE]
            elif event.call_id:
                call = self._calls.pop(event.call_id, "a tool")
                self._denials += [one_line(mask(call), 80)] if event.kind == "denial" else []
        with suppress(OSError):  # A log that can't be written must not end the agent's work.
            self._log.add(events)

    def _account(self, task: Task) -> Task:
        usage = self._driver.add_usage((task.writer if self._is_writer else task).usage)
        return self._set(task, usage=usage).replace(
            reserved_usd=0,
            denials=task.denials + len(self._denials),
            last_denial="".join(self._denials[-1:]) or task.last_denial,
        )
