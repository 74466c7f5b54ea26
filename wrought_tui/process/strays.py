"""A stray is a process that has outlived its parent. Only its variables tell whose it is."""

import os
from contextlib import suppress


def kill_strays(variable: str, value: str) -> bool:
    """Kill every other process whose variable has this value. Return whether there was one."""
    import psutil  # Not at the top: most workers never need it.

    found = False
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.pid != os.getpid() and process.environ().get(variable) == value:
                found = True
                process.kill()
    return found
