import os
import select
import shutil
import signal
import time
from collections.abc import Callable

from wrought_tui.process import supervisor
from wrought_tui.process.supervisor import Command
from wrought_tui.system.locks import RunLock

_CHUNK = 1 << 16
_TICK = 0.1
_MOST_LEFT_IN_A_PIPE = 1 << 20
_KILLED_BY_STOP_SIGNAL = tuple(str(128 + number) for number in supervisor.STOP_SIGNALS)


class ProcessKilled(Exception):
    """The command was ended from outside, so it has no result."""


def interrupt_on_signals() -> None:
    """Make SIGTERM and SIGHUP unwind the stack as Ctrl+C does, so that the loop is told."""

    def interrupt(*_: object) -> None:
        for number in supervisor.STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in supervisor.STOP_SIGNALS:
        # `nohup` has it ignored, so that we outlive the terminal.
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):
            signal.signal(number, interrupt)


def bash_argv(script: str) -> list[str]:
    return [shutil.which("bash") or "/bin/bash", "-o", "pipefail", "-c", script]


def run_command(
    command: Command, lock: RunLock, sink: Callable[[bytes], None], tick: Callable[[], None]
) -> int | None:
    """Return the exit code, or None on a timeout. This forks, so no other thread may be running."""
    output, output_writer = os.pipe()
    lifeline, lifeline_writer = os.pipe()
    report, report_writer = os.pipe()
    # Never written: it closes when the supervisor ends. The report is read only then, and whole,
    # since a signal between two reads could lose the pid and leave an exit code in its place.
    presence, presence_writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            for fd in (output, lifeline_writer, report, presence):
                os.close(fd)
            supervisor.supervise(command, lock, output_writer, lifeline, report_writer)
        finally:
            os._exit(0)
    try:
        for fd in (output_writer, lifeline, report_writer, presence_writer):
            os.close(fd)
        _forward_output(output, presence, sink, tick)
    finally:
        os.close(lifeline_writer)
        os.waitpid(pid, 0)
        group, ending, *_ = [*os.read(report, 256).decode().split(), "", ""]
        if group and not ending:
            # The supervisor was killed, so its last duty is ours.
            supervisor.kill_group(int(group), signal.SIGKILL)
        for fd in (output, report, presence):
            os.close(fd)
    if ending in ("", supervisor.STOPPED):
        raise ProcessKilled
    if ending in _KILLED_BY_STOP_SIGNAL:
        # A client signals every descendant, in any order. If ours is coming, this is no failure.
        time.sleep(_TICK * 2)
    return None if ending == supervisor.TIMED_OUT else int(ending)


def _forward_output(
    output: int, presence: int, sink: Callable[[bytes], None], tick: Callable[[], None]
) -> None:
    """Forward output until the supervisor ends, even if a child still holds the pipe open."""
    sources, next_tick = [output, presence], 0.0
    while presence in sources:
        if time.monotonic() >= next_tick:
            tick()
            next_tick = time.monotonic() + _TICK
        for fd in select.select(sources, [], [], _TICK)[0]:
            if chunk := os.read(fd, _CHUNK):
                sink(chunk)
            else:
                sources.remove(fd)
    for _ in range(_MOST_LEFT_IN_A_PIPE // _CHUNK):
        if not (select.select([output], [], [], 0)[0] and (chunk := os.read(output, _CHUNK))):
            break
        sink(chunk)
