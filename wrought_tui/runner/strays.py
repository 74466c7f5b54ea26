"""Ends what a killed agent has left running."""

import time

from wrought_tui.clients.registry import AGENT_VARIABLE, CLIENTS, find_driver
from wrought_tui.process.strays import kill_strays
from wrought_tui.store.tasks import TaskFiles, locate_project

_MOST_SWEEPS = 10
_SWEEP_SECONDS = 0.02


def end_strays(files: TaskFiles) -> None:
    """Clear away what is left of this task's agent, if its supervisor was killed too."""
    for _ in range(_MOST_SWEEPS):  # A stray may start another before it dies.
        if not kill_strays(AGENT_VARIABLE, str(files.folder)):
            break
        time.sleep(_SWEEP_SECONDS)
    task = files.read()
    # A later `run` may have named another client.
    for client in CLIENTS:
        find_driver(client).remove_litter(locate_project(task))
