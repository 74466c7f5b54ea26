"""`--agent CMD`: any program that reads a task and prints its last message."""

import shlex
import shutil
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.client import find_cause
from wrought_tui.clients.driver import Driver, Outcome
from wrought_tui.system.masking import MAX_MESSAGE

_KEY_LINES = 200


class CommandDriver(Driver):
    own_mode = "with your rights, and with no sandbox of ours"
    streams = False
    _output = ""
    _key_lines: tuple[str, ...] = ()

    def build_argv(self) -> list[str]:
        return build_shell_argv(self.request.launch.agent, self.request.launch.agent_args)

    def read_lines(self, data: bytes) -> Iterator[AgentEvent]:
        lines = data.decode(errors="replace")
        self._output = f"{self._output}{lines}\n"[-2 * MAX_MESSAGE :]
        for said in lines.split("\n"):
            # A private key spans lines, and can be masked only when it is whole.
            if self._key_lines or "-----BEGIN" in said:
                self._key_lines += (said,)
                if "-----END" in said or len(self._key_lines) > _KEY_LINES:
                    yield from self.flush()
            elif said.strip():
                yield AgentEvent("words", said)

    def flush(self) -> Iterator[AgentEvent]:
        lines, self._key_lines = self._key_lines, ()
        if lines:
            yield AgentEvent("words", "\n".join(lines))

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        if exit_code:
            said = (stderr or self._output).strip()
            why = f": {find_cause(said, exit_code)}" if said else ""
            return Outcome("crash", f"exit {exit_code}{why}")
        return Outcome("done", self._output.strip())


def build_shell_argv(command: str, arguments: tuple[str, ...]) -> list[str]:
    script = " ".join([command, *map(shlex.quote, arguments)])
    return [shutil.which("bash") or "/bin/bash", "-c", script]


DRIVER = CommandDriver
