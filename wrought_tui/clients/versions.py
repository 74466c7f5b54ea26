"""Refuses a client that is too old for the flags and events that its driver relies on."""

import re
import subprocess

from wrought_tui.clients.registry import CLIENTS, find_driver
from wrought_tui.errors import UserError

_TIMEOUT = 10


def require_version(client: str) -> None:
    """A version that can't be read is no reason to refuse: it may be a wrapper's silence."""
    if client not in CLIENTS:
        return
    found, oldest = _ask_version(client), find_driver(client).oldest_version
    if any(found) and found < oldest:  # A build from source says 0.0.0.
        has, needs = (".".join(map(str, version)) for version in (found, oldest))
        raise UserError(
            f"{CLIENTS[client].title} {has} is too old: `run` needs {needs} or later. "
            f"Update `{client}`, or choose another agent with --client."
        )


def _ask_version(program: str) -> tuple[int, ...]:
    try:
        printed = subprocess.check_output(
            [program, "--version"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=_TIMEOUT,
        )
    except (OSError, subprocess.SubprocessError):
        return ()
    # A version manager may name itself first.
    found = re.findall(rb"(?m)^(?:\S+ )?(\d{1,9})\.(\d{1,9})\.(\d{1,9})", printed)
    return tuple(map(int, found[-1])) if found else ()
