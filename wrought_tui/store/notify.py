"""The user's `notify_command` runs once each time a loop needs its operator or ends."""

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.loop.messages.to_operator import format_status
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop

# In the background, so that a slow command delays no stop. The text is never part of a script.
_LAUNCHER = 'printf "%s\\n" "$WROUGHT_MESSAGE" | sh -c "$1" &'


def find_command(before: Loop, loop: Loop) -> tuple[str, Loop]:
    """Return the command that this change calls for, if any. A broken config becomes a warning."""
    if not loop.alert or loop.alert == before.alert or loop.proof is Proof.ACCEPTED:
        return "", loop
    if loop.task and not (loop.needs_operator or loop.phase is Phase.EXHAUSTED):
        return "", loop  # `run` tells of these once, at its end.
    from wrought_tui.config import read_config

    try:
        return read_config().notify_command, loop
    except UserError as problem:
        return "", loop.with_warnings(f"No notification was sent. {problem}")


def announce_loop(command: str, project: Path, loop: Loop) -> None:
    facts = {"WROUGHT_PROOF": loop.proof or "", "WROUGHT_LOOP_ID": loop.loop_id}
    if command:
        _send(command, project, format_status(loop), loop.status.value, loop.task, facts)


def announce_blocked(project: Path, task: str, reason: str) -> None:
    _announce_without_loop(project, f"{task} is blocked. {reason}", "blocked", task)


def announce_end_of_run(project: Path, totals: str) -> None:
    _announce_without_loop(project, f"the run in {project.name} has ended: {totals}.", "finished")


def _announce_without_loop(project: Path, message: str, status: str, task: str = "") -> None:
    from wrought_tui.config import read_config

    with suppress(UserError):  # `run` has already refused a broken config.
        if command := read_config().notify_command:
            facts = {"WROUGHT_PROOF": "", "WROUGHT_LOOP_ID": ""}
            _send(command, project, f"wrought-tui: {message}", status, task, facts)


def _send(
    command: str, project: Path, message: str, status: str, task: str, facts: dict[str, str]
) -> None:
    facts = facts | {
        "WROUGHT_MESSAGE": message,
        "WROUGHT_STATUS": status,
        "WROUGHT_PROJECT": str(project),
        "WROUGHT_TASK": task,
    }
    subprocess.run(
        ["/bin/sh", "-c", _LAUNCHER, "sh", command],
        env={**os.environ, **facts},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        check=False,
    )
