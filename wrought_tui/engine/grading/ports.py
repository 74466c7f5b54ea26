"""Tasks with no loopback of their own may collide on a fixed port. The loser runs again, alone."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from wrought_tui.engine.grading import Job
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.paths import state_folder

_TAKEN = r"(?i)address already in use|EADDRINUSE|AddrInUse"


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
    folder, patience = state_folder() / "slots", job.loop.timeout
    with ExitStack() as turn:
        with job.wait_for_lock(folder / "gate.lock", patience):
            turn.enter_context(job.wait_for_lock(folder / "tests.lock", patience, shared=not alone))
        yield
