"""Positional reads of a file that may grow, shrink or be replaced meanwhile."""

import errno
import os
import stat
import threading
from pathlib import Path

_SAMPLE_BYTES = 512


class LogFile:
    """One generation of a file. Any thread may read it, even after it is closed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        # Non-blocking, so that a pipe in the file's place can't hang the dashboard.
        self._descriptor: int | None = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        # Without the lock, a thread could read a descriptor that was closed and given out again.
        self._lock = threading.Lock()
        self._status = os.fstat(self._descriptor)
        if not stat.S_ISREG(self._status.st_mode):
            self.close()
            raise OSError(errno.EINVAL, "Not a regular file")
        self._sample = self._ends(self.size)

    @property
    def size(self) -> int:
        """The size at the last `catch_up`."""
        return self._status.st_size

    @property
    def closed(self) -> bool:
        return self._descriptor is None

    def read(self, start: int, end: int) -> bytes:
        """Short or empty if the bytes are gone, which the next `catch_up` will notice."""
        with self._lock:
            if self._descriptor is None or end <= start:
                return b""
            try:
                return os.pread(self._descriptor, end - start, start)
            except OSError:
                return b""

    def catch_up(self) -> bool:
        """Take in growth. False if the path no longer holds what was read from it."""
        try:
            status = self._path.stat()
        except OSError:
            return False
        if not os.path.samestat(status, self._status) or status.st_size < self.size:
            return False
        if (status.st_size, status.st_mtime_ns) == (self.size, self._status.st_mtime_ns):
            return True
        # By its size alone, a file that was emptied and refilled looks like one that grew.
        if self._ends(self.size) != self._sample:
            return False
        self._status, self._sample = status, self._ends(status.st_size)
        return True

    def close(self) -> None:
        with self._lock:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None

    def _ends(self, size: int) -> bytes:
        length = min(size, _SAMPLE_BYTES)
        return self.read(0, length) + self.read(size - length, size)
