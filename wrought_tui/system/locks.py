"""The kernel frees a dead holder's lock, so none goes stale."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.errors import UserError

_WAIT_SECONDS = 20.0
_RETRY = 0.005


def _lock_within(fd: int, how: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(fd, how | fcntl.LOCK_NB)
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_RETRY)


@contextmanager
def _open_lock_file(path: Path, *, create: bool) -> Iterator[int | None]:
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | (os.O_CREAT if create else 0), 0o666)
    except OSError:
        if create:
            raise
        fd = None
    try:
        yield fd
    finally:
        if fd is not None:
            os.close(fd)


@contextmanager
def state_lock(path: Path, *, writing: bool) -> Iterator[None]:
    """Hold the lock for one read, or one read-modify-write. A reader never creates the file."""
    with _open_lock_file(path, create=writing) as fd:
        how = fcntl.LOCK_EX if writing else fcntl.LOCK_SH
        if fd is not None and not _lock_within(fd, how, _WAIT_SECONDS):
            raise UserError(f"{path} stays locked. End the wrought-tui process that is suspended.")
        yield


@contextmanager
def lock_folder(folder: Path, seconds: float) -> Iterator[bool]:
    """Lock a folder itself, which needs no file. Yield whether that worked in time."""
    fd = os.open(folder, os.O_RDONLY)
    try:
        try:
            held = _lock_within(fd, fcntl.LOCK_EX, seconds)
        except OSError:  # Some network file systems can't lock a folder.
            held = True
        yield held
    finally:
        os.close(fd)


def take_lock(path: Path, patience: float = 0.1, *, shared: bool = False) -> int | None:
    """Return a descriptor that holds the lock, or None. A reader may hold it for a moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    fd = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    if _lock_within(fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, patience):
        return fd
    os.close(fd)
    return None


def is_locked(path: Path, *, shared: bool = False) -> bool:
    """Return whether a process holds the lock. `shared` says that it is held in that way."""
    with _open_lock_file(path, create=False) as fd:
        if fd is None or not shared:
            return fd is not None and not _lock_within(fd, fcntl.LOCK_SH, 0)
        # Readers take turns, so that they don't take each other for a holder.
        with lock_folder(path.parent, _RETRY * 20):
            is_held = not _lock_within(fd, fcntl.LOCK_EX, 0)
            fcntl.flock(fd, fcntl.LOCK_UN)
            return is_held


class RunLock:
    """Shows that an activity is alive. Removing its file makes the supervisor kill it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._fd: int | None = None

    def acquire(self) -> None:
        self.path.unlink(missing_ok=True)
        self._fd = os.open(self.path, os.O_RDONLY | os.O_CREAT | os.O_EXCL, 0o666)
        fcntl.flock(self._fd, fcntl.LOCK_EX)

    def release(self) -> None:
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    @property
    def revoked(self) -> bool:
        return not os.path.exists(self.path)

    @property
    def held(self) -> bool:
        return is_locked(self.path)

    @contextmanager
    def wait_on_exit(self, seconds: float) -> Iterator[None]:
        """After the block, wait for the holders to let go, even if the file was removed in it."""
        with _open_lock_file(self.path, create=False) as fd:
            yield
            if fd is not None:
                _lock_within(fd, fcntl.LOCK_SH, seconds)
