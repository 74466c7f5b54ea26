"""Confines a command: with bubblewrap on Linux, and `sandbox-exec` on macOS."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from wrought_tui.process.supervisor import Command
from wrought_tui.sandbox import bubblewrap, private, protection, seatbelt, services
from wrought_tui.sandbox.policy import Policy, list_rules
from wrought_tui.text import one_line

_backend = seatbelt if sys.platform == "darwin" else bubblewrap
NAME: str = _backend.NAME
REMEDY: str = _backend.REMEDY
_NOT_FOUND = 127


@cache
def find_fault() -> str:
    """Say why nothing can be confined, as a clause. A failing sandbox exits like a failing test."""
    try:
        done = subprocess.run(_backend.build_probe(), capture_output=True, check=False, env={})
    except OSError:
        return f"{NAME} is not installed"
    why = one_line(done.stderr.decode(errors="replace"), 200) or f"exit {done.returncode}"
    return f"{NAME} does not work here ({why})" if done.returncode else ""


def explain_fault() -> str:
    fault = find_fault()
    way_out = "To run it with all your rights instead, set confine = false in your config."
    return fault and f"The agent's code can't be confined: {fault}. {REMEDY} {way_out}"


def find_start_error(exit_code: int, output: str) -> str:
    """Tell the sandbox's own failure from the command's. A stop pays for a probe only here."""
    is_own = output.startswith(_backend.ERROR_PREFIX)
    if (is_own or exit_code == _NOT_FOUND) and (fault := explain_fault()):
        return fault
    return one_line(output, 200) if is_own and "\n" not in output.strip() else ""


def confine(command: Command, policy: Policy) -> Command:
    for folder in (policy.home, policy.temp):
        folder.mkdir(parents=True, exist_ok=True)
    rules = list_rules(policy)
    private.link_home(policy, rules)
    env = private.redirect_variables(command.env, policy)
    if not policy.network:
        env["npm_config_fetch_retries"] = "0"  # `npx` would try for minutes, and say nothing.
    if policy.keeps_services:
        env[services.VARIABLE] = str(policy.top)
    confined: Command = _backend.wrap(command._replace(env=env), policy, rules)
    return confined._replace(enclose=partial(_enclose, policy))


@contextmanager
def _enclose(policy: Policy, command: Command) -> Iterator[Command]:
    with protection.hold_places(policy):
        yield _backend.connect(command, policy)
