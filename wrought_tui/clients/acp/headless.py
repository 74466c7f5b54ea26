"""Launches an ACP agent for one turn, and keeps time for it."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from wrought_tui.clients.acp import opencode
from wrought_tui.clients.acp.permissions import Rights
from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.command import build_shell_argv
from wrought_tui.clients.driver import Driver, Outcome
from wrought_tui.clients.fields import parse_object
from wrought_tui.task.spec import Usage

if TYPE_CHECKING:
    from wrought_tui.clients.acp.session import Session

HANDSHAKE_SECONDS = 120
_CANCEL_SECONDS = 3
_EXIT_SECONDS = 2
_MOST_BANNER_LINES = 50


class AcpDriver(Driver):
    own_mode = (
        "with your rights, and with no sandbox of ours. When it asks, it may only edit its "
        "worktree and run the task's tests. Its own settings decide what it does without asking"
    )
    keeps_cut_turns = False  # Gemini CLI drops a cancelled turn, with its prompt.
    _session: "Session | None" = None
    _is_ending = False
    _banner_lines = 0

    def build_argv(self) -> list[str]:
        return build_shell_argv(self.request.launch.acp, self.request.launch.agent_args)

    def build_variables(self) -> dict[str, str]:
        return opencode.build_variables(self.request.project)

    @contextmanager
    def open_stdin(self, prompt: str, folder: Path, worktree: Path) -> Iterator[int]:
        self._prompt, self._unsent = prompt.encode(errors="replace").decode(), bytearray()
        self._rights = Rights(worktree, folder, self.request.commands)
        self._deadline = time.monotonic() + HANDSHAKE_SECONDS
        # The supervisor inherits our end. Unlike a pipe, a socket can be shut all the same.
        self._socket, theirs = socket.socketpair()
        with self._socket, theirs:
            self._socket.setblocking(False)
            yield theirs.fileno()

    @property
    def session(self) -> "Session":
        """Begun on first use, so that the SDK's import overlaps with the agent's start."""
        if self._session is None:
            from wrought_tui.clients.acp.session import Session

            self._session = Session(self.request, self._prompt, self._rights, self._write)
        return self._session

    def must_end(self, *, is_stopped: bool) -> bool:
        session, now = self.session, time.monotonic()
        self._write(b"")
        if self._is_ending:
            return now >= self._deadline
        if not session.is_prompted:
            if now >= self._deadline:
                self.outcome = Outcome("crash", f"it opened no session in {HANDSHAKE_SECONDS} s")
            return is_stopped or now >= self._deadline
        if is_stopped:
            session.cancel()
            self._is_ending, self._deadline = True, now + _CANCEL_SECONDS
        return False

    def read_lines(self, data: bytes) -> Iterator[AgentEvent]:
        session = self.session
        for line in data.decode(errors="replace").split("\n"):
            if (message := parse_object(line)).get("jsonrpc") == "2.0":
                yield from session.read_message(message)
            elif line.strip() and not (self.outcome or session.outcome):
                self._banner_lines += 1
                # A wrapper may greet us. Later, the line may be an answer that we wait for.
                if session.is_prompted or self._banner_lines > _MOST_BANNER_LINES:
                    self._end(Outcome("crash", f"it wrote something other than ACP: {line}"))
                else:
                    yield AgentEvent("note", line)
        self.conversation = session.conversation
        if session.outcome and not self.outcome:
            self._end(session.outcome)

    def flush(self) -> Iterator[AgentEvent]:
        return self.session.steps.flush()

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        if self.outcome and self.outcome.ending == "done":
            return Outcome("done", self.session.steps.last_words.strip())
        outcome = super().judge(exit_code, stderr)
        if outcome.ending != "crash" or self.session.is_greeted:
            return outcome
        return outcome._replace(
            text=f"it never answered in ACP, so check its flags: {outcome.text}"
        )

    def add_usage(self, before: Usage) -> Usage:
        return self.session.add_usage(before)

    def _end(self, outcome: Outcome) -> None:
        """At the end of its input, an agent saves its session and exits."""
        self.outcome, self._is_ending = outcome, True
        self._deadline = time.monotonic() + _EXIT_SECONDS
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def _write(self, data: bytes) -> None:
        """Never wait for an agent that doesn't read. What is left goes with the next call."""
        self._unsent += data
        with suppress(OSError):
            while self._unsent:
                del self._unsent[: self._socket.send(self._unsent)]


DRIVER = AcpDriver
