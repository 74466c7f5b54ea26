"""Any failure becomes one line for the user. A traceback goes to a file."""

import traceback
from contextlib import suppress

from wrought_tui.errors import UserError
from wrought_tui.system.paths import state_folder
from wrought_tui.text import one_line


def describe_error(error: BaseException) -> str:
    if isinstance(error, OSError):
        where = f"{error.filename}: " if error.filename else ""
        return f"{where}{error.strerror or error}. Check the disk space and the permissions."
    return str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"


def explain_error(error: BaseException) -> str:
    """Describe the error in one line and, if it is a bug of ours, save the traceback."""
    line = one_line(describe_error(error), 1000)
    if isinstance(error, UserError | OSError):
        return line
    line = f"This is a bug in wrought-tui: {line}."
    with suppress(OSError, RuntimeError):
        state_folder().mkdir(parents=True, exist_ok=True)
        log = state_folder() / "last-error.log"
        log.write_text("".join(traceback.format_exception(error)), errors="replace")
        line += f" Please report it with {log}."
    return line
