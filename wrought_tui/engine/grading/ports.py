"""Tasks with no loopback of their own may collide on a fixed port. The loser runs again, alone."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from wrought_tui.engine.grading import Job
from wrought_tui.process.run import ProcessKilled
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import state_folder

_TAKEN = r"(?i)address already in use|EADDRINUSE|AddrInUse"
_TICK = 0.1


def run_undisturbed(job: Job, log: RunLog, run: Callable[[], int | None]) -> int | None:
    if not (job.loop.task and _shares_loopback(job)):
        return run()
    with _take_turn(job, alone=False):
        exit_code = run()
    log.flush()
    if not (exit_code and re.search(_TAKEN, log.output())):
        return exit_code
    log.say("\nA port was taken, so it runs again while no other task's tests do.\n")
    with _take_turn(job, alone=True):
        return run()


def _shares_loopback(job: Job) -> bool:
    from wrought_tui.engine.confinement import find_allow  # Not at the top: most stops need none.

    allow = find_allow(job.root, job.loop)
    return allow is None or allow.network or sys.platform == "darwin"


@contextmanager
def _take_turn(job: Job, *, alone: bool) -> Iterator[None]:
    """One that waits to be alone holds the gate, so that no new run overtakes it."""
    with ExitStack() as turn:
        with _hold(job, "gate.lock", shared=False):
            turn.enter_context(_hold(job, "tests.lock", shared=not alone))
        yield


@contextmanager
def _hold(job: Job, name: str, *, shared: bool) -> Iterator[None]:
    path, end = state_folder() / "slots" / name, time.monotonic() + job.loop.timeout
    while (fd := take_lock(path, _TICK, shared=shared)) is None and time.monotonic() < end:
        job.tick()
        if job.lock.revoked:
            raise ProcessKilled
    try:
        yield
    finally:
        if fd is not None:
            os.close(fd)
