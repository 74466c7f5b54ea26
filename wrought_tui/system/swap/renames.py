"""Replaces or removes a file, but never one that someone saves at that very moment.

The file is moved aside before the last look at it, so no save can come between the two.
"""

import fcntl
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

DRAFT = ".wrought-swap"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2
_PATIENCE = 0.5


def remove(file: Path, is_expected: Callable[[Path], bool], *, wait: bool) -> bool:
    if not is_expected(file):
        return False
    return _drop_or_return(file.rename(file.with_name(DRAFT)), file, is_expected, wait)


def replace(file: Path, is_expected: Callable[[Path], bool] | None, *, wait: bool) -> bool:
    """Put the draft in the file's place. Without `is_expected`, no file should be there."""
    draft = file.with_name(DRAFT)
    try:
        if not is_expected:
            with suppress(OSError):  # Unlike a rename, a link replaces nothing.
                os.link(draft, file, follow_symlinks=False)
                return True
        if not (is_expected(file) if is_expected else not os.path.lexists(file)):
            return False
        if is_expected and exchange(draft, file):
            return _drop_or_return(draft, file, is_expected, wait)
        draft.replace(file)
        return True
    finally:
        draft.unlink(missing_ok=True)


def exchange(one: Path, other: Path) -> bool:
    """Trade two files in one step, where the system can."""
    with suppress(ImportError, OSError, AttributeError):
        import ctypes

        names = (_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other))
        return not ctypes.CDLL(None).renameat2(*names, _RENAME_EXCHANGE)
    return False


def _drop_or_return(
    aside: Path, file: Path, is_expected: Callable[[Path], bool], wait: bool
) -> bool:
    deadline = time.monotonic() + _PATIENCE
    while wait and _has_writer(aside) and time.monotonic() < deadline:
        time.sleep(0.002)
    if is_expected(aside):
        aside.unlink()
        return True
    aside.replace(file)
    return False


def _has_writer(file: Path) -> bool:
    """An editor may have opened the file and not written yet. Linux then refuses a lease."""
    if sys.platform == "linux" and not file.is_symlink():
        with suppress(OSError), file.open("rb") as opened:
            fcntl.fcntl(opened, fcntl.F_SETSIG, signal.SIGURG)  # The default would kill us.
            try:
                fcntl.fcntl(opened, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
    return False
