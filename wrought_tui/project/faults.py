"""Turning any failure into one line for people. A traceback goes to a file, never to them."""

import traceback
from contextlib import suppress

from wrought_tui.loop.errors import Problem
from wrought_tui.loop.text import one_line
from wrought_tui.project.locations import state_folder


def describe(error: BaseException) -> str:
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}. Check the disk space and the permissions."
    return str(error) if isinstance(error, Problem) else f"{type(error).__name__}: {error}"


def explain(error: BaseException) -> str:
    """As `describe`, and for a bug of ours it saves the traceback."""
    line = one_line(describe(error), 1000)
    if isinstance(error, Problem | OSError):
        return line
    line = f"This is a bug in wrought-tui: {line}."
    with suppress(OSError, RuntimeError):
        state_folder().mkdir(parents=True, exist_ok=True)
        log = state_folder() / "last-error.log"
        log.write_text("".join(traceback.format_exception(error)), errors="replace")
        line += f" Please report it with {log}."
    return line
