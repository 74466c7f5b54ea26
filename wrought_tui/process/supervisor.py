"""The supervisor is a forked process between the engine and a command. It outlives neither.

It has a session of its own, so it survives whatever kills the engine, and then kills the command.
It inherits the run lock, so the activity reads as alive until the command is really gone.
"""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path
from typing import Any, NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.system.locks import RunLock

TIMED_OUT = "timeout"
STOPPED = "stopped"
STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)

_POLL = 0.02
_GRACE = 0.5
_EXIT_GRACE = 0.1
_AGENTS_GRACE = 1.2
_PR_SET_CHILD_SUBREAPER = 36


class Command(NamedTuple):
    argv: list[str]
    cwd: Path
    env: Mapping[str, str]
    timeout: float
    stdin: int | None = None
    stderr: int = subprocess.STDOUT
    setting: Callable[[], AbstractContextManager[None]] = nullcontext
    """The supervisor enters this around the command, so it is left even if the engine is killed."""
    is_agent: bool = False
    """An agent is stopped as by Ctrl+C, so that it saves its conversation. It leaves no daemon."""
    enclose: Callable[[Any], AbstractContextManager["Command"]] = nullcontext
    """Entered with the command, inside `setting`. A sandbox gives it its last form there."""
    pass_fds: tuple[int, ...] = ()


def supervise(command: Command, lock: RunLock, output: int, lifeline: int, report: int) -> None:
    """Run the command. Write its pid to `report`, then its exit code or why it has none."""
    os.setsid()
    # The client waits for the hook's pipes to close, and must not wait for us.
    nowhere = os.open(os.devnull, os.O_RDWR)
    for fd in (0, 1, 2):
        os.dup2(nowhere, fd)
    signals, signal_writer = os.pipe()
    os.set_blocking(signal_writer, False)
    signal.set_wakeup_fd(signal_writer)
    for number in (*STOP_SIGNALS, signal.SIGCHLD):
        signal.signal(number, lambda *_: None)
    _adopt_orphans()
    with ExitStack() as stack:
        try:
            stack.enter_context(command.setting())
            command = stack.enter_context(command.enclose(command))
            child = subprocess.Popen(
                command.argv,
                cwd=command.cwd,
                env=command.env,
                stdin=nowhere if command.stdin is None else command.stdin,
                stdout=output,
                stderr=command.stderr,
                pass_fds=command.pass_fds,
                start_new_session=True,
            )
        except (OSError, ValueError, UserError) as error:
            why = getattr(error, "strerror", None) or error
            os.write(
                output, f"{command.argv[0]} can't be started: {why}\n".encode(errors="replace")
            )
            os.write(report, b"0\n127\n")
            return
        with suppress(BrokenPipeError):
            os.write(report, b"%d\n" % child.pid)
        ending = _watch(child, command.timeout, lock, lifeline, signals, output)
        if command.is_agent and ending in (TIMED_OUT, STOPPED):
            # Sent to the group, the signal would leave Gemini's running command behind.
            child.send_signal(signal.SIGINT)
            _wait_until(lambda: child.poll() is not None, _AGENTS_GRACE)
        if command.is_agent or ending in (TIMED_OUT, STOPPED):
            _terminate_then_kill(child.pid)
        elif not _wait_until(lambda: _all_gone(child.pid), _EXIT_GRACE):
            # What put itself in another session, such as a build daemon, means to stay, and may.
            _kill_descendants(child.pid, spare_daemons=True)
    os.write(report, f"{ending}\n".encode())


def _watch(
    child: subprocess.Popen[bytes],
    timeout: float,
    lock: RunLock,
    lifeline: int,
    signals: int,
    output: int,
) -> str:
    deadline = time.monotonic() + timeout
    while True:
        began = time.monotonic()
        ready, _, _ = select.select([lifeline, signals], [], [], _POLL)
        caught = os.read(signals, 256) if signals in ready else b""
        if lifeline in ready or lock.revoked or any(number in STOP_SIGNALS for number in caught):
            return STOPPED
        if (code := child.poll()) is not None:
            return str(code if code >= 0 else 128 - code)
        if _is_held_up(output):
            deadline += time.monotonic() - began
        if time.monotonic() >= deadline:
            return TIMED_OUT


def _is_held_up(output: int) -> bool:
    """A suspended engine reads no output, so the command waits through no fault of its own."""
    if select.select([], [output], [], 0)[1]:
        return False
    import psutil

    with suppress(psutil.Error):
        return psutil.Process(os.getppid()).status() == psutil.STATUS_STOPPED
    return False


def _adopt_orphans() -> None:
    """On Linux, become the parent of the command's orphans, so that they can be found."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill_group(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def _reap_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return True
    return False


def _group_is_gone(group: int) -> bool:
    _reap_children()
    return not kill_group(group, 0)


def _wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() >= deadline:
            return False
        time.sleep(0.005)
    return True


def _all_gone(group: int) -> bool:
    return _reap_children() and _group_is_gone(group)


def _kill_descendants(group: int, *, spare_daemons: bool = False) -> bool:
    import psutil

    kill_group(group, signal.SIGKILL)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error, OSError):
            if not spare_daemons or os.getsid(process.pid) == group:
                process.kill()
    return _all_gone(group)


def _terminate_then_kill(group: int) -> None:
    kill_group(group, signal.SIGTERM)
    _wait_until(lambda: _group_is_gone(group), _GRACE)
    if not _all_gone(group):
        _wait_until(lambda: _kill_descendants(group), _GRACE)
