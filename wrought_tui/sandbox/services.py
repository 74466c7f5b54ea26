"""Services are the processes that `setup` has left running in a folder."""

from contextlib import suppress
from pathlib import Path

from wrought_tui.process.strays import kill_strays

VARIABLE = "WROUGHT_SERVICES"


def find_keeper(top: Path) -> int | None:
    """Return the first process of their sandbox. When it ends, they all do."""
    import psutil  # Not at the top: only `setup` and `teardown` need it.

    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            if process.name() == "bwrap" and process.environ().get(VARIABLE) == str(top):
                return process.pid
    return None


def end_services(top: Path) -> bool:
    """Return whether there were any."""
    return kill_strays(VARIABLE, str(top))
