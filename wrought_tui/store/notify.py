"""The user's `notify_command` runs once each time a loop needs its operator or ends."""

import os
import subprocess
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.loop.messages.to_operator import format_status
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop

# In the background, so that a slow command delays no stop. The text is never part of a script.
_LAUNCHER = 'printf "%s\\n" "$WROUGHT_MESSAGE" | sh -c "$1" &'


def find_command(before: Loop, loop: Loop) -> tuple[str, Loop]:
    """Return the command that this change calls for, if any. A broken config becomes a warning."""
    if not loop.alert or loop.alert == before.alert or loop.proof is Proof.ACCEPTED:
        return "", loop
    from wrought_tui.config import read_config

    try:
        return read_config().notify_command, loop
    except UserError as problem:
        return "", loop.with_warnings(f"No notification was sent. {problem}")


def send(command: str, project: Path, loop: Loop) -> None:
    if not command:
        return
    facts = {
        "WROUGHT_MESSAGE": format_status(loop),
        "WROUGHT_STATUS": loop.status.value,
        "WROUGHT_PROOF": loop.proof or "",
        "WROUGHT_PROJECT": str(project),
        "WROUGHT_LOOP_ID": loop.loop_id,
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
