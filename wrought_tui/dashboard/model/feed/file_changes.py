"""Polling finds every change to a file. File events only make the feed notice it sooner."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from threading import Event, Thread

# Each step wakes the thread, so this trades idle cost against delay.
_STEP_MS = 45
_LONGEST_BATCH_MS = 20

Stamp = tuple[int, int, int] | None


def read_stamp(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    # The engine backdates mtimes, and a change of permissions moves only the ctime.
    return status.st_ino, status.st_size, status.st_ctime_ns


class ChangeDetector:
    """A ChangeDetector compares file stamps. Ask it before reading, so no write is missed."""

    def __init__(self, *paths: Path) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._first_check = True
        self.watch(*paths)

    def watch(self, *paths: Path, as_changed: bool = False) -> None:
        """With `as_changed`, a new path counts as changed, since it was read before its stamp."""
        known, stamp = self._stamps, (lambda _: None) if as_changed else read_stamp
        self._stamps = {n: known[n] if n in known else stamp(n) for n in map(str, paths)}

    def has_changed(self) -> bool:
        before, self._stamps = self._stamps, {name: read_stamp(name) for name in self._stamps}
        first, self._first_check = self._first_check, False
        return first or before != self._stamps


class FolderWatcher:
    """A FolderWatcher doesn't recurse, because starting on a big tree stalls every thread."""

    def __init__(self, on_event: Callable[[], None]) -> None:
        self._on_event = on_event
        self._watched: dict[str, int] = {}
        self._stop_event = Event()
        self._threads: list[Thread] = []

    def watch(self, folders: Iterable[Path]) -> bool:
        """Watch these folders. Return True after a restart, which may have missed an event."""
        # By inode, because a folder that is deleted and made again is silent under the old watch.
        wanted = dict(map(_find_nearest_existing, folders))
        if wanted == self._watched:
            return False
        self._stop_event.set()
        self._watched, self._stop_event = wanted, Event()
        thread = Thread(target=self._listen, args=(list(wanted), self._stop_event), daemon=True)
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        thread.start()
        return True

    def stop(self) -> None:
        self._stop_event.set()
        for thread in self._threads:
            # A thread that is inside watchfiles when Python exits aborts the process.
            thread.join()

    def _listen(self, folders: list[str], stop_event: Event) -> None:
        from watchfiles import watch

        # A folder may be gone already, or the system out of watches.
        with suppress(OSError, RuntimeError, ValueError):
            for _ in watch(
                *folders,
                watch_filter=None,
                debounce=_LONGEST_BATCH_MS,
                step=_STEP_MS,
                stop_event=stop_event,
                rust_timeout=0,
                force_polling=False,
                recursive=False,
                ignore_permission_denied=True,
            ):
                self._on_event()


def _find_nearest_existing(folder: Path) -> tuple[str, int]:
    for path in chain([folder], folder.parents):
        if stamp := read_stamp(path):
            return str(path), stamp[0]
    return os.sep, 0
