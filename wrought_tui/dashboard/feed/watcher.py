"""File events. They only make the feed prompt: it finds every change without them too."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

# Each step wakes the thread, so this trades idle cost against delay.
_STEP_MS = 45
_LONGEST_BATCH_MS = 20


class Watcher:
    """Watches folders, never trees: starting on a big tree stalls every thread."""

    def __init__(self, cue: Callable[[], None]) -> None:
        self._cue = cue
        self._watched: dict[str, int] = {}
        self._retired = Event()
        self._threads: list[Thread] = []

    def watch(self, folders: Iterable[Path]) -> bool:
        """True if it had to start anew, and may have missed an event meanwhile."""
        # By inode, because a folder that is deleted and made again is silent under the old watch.
        wanted = dict(map(_nearest_existing, folders))
        if wanted == self._watched:
            return False
        self._retired.set()
        self._watched, self._retired = wanted, Event()
        thread = Thread(target=self._listen, args=(list(wanted), self._retired), daemon=True)
        self._threads = [*filter(Thread.is_alive, self._threads), thread]
        thread.start()
        return True

    def stop(self) -> None:
        self._retired.set()
        for thread in self._threads:
            # A thread that is inside watchfiles when Python exits aborts the process.
            thread.join()

    def _listen(self, folders: list[str], retired: Event) -> None:
        from watchfiles import watch

        # A folder may be gone already, or the system out of watches.
        with suppress(OSError, RuntimeError, ValueError):
            for _ in watch(
                *folders,
                watch_filter=None,
                debounce=_LONGEST_BATCH_MS,
                step=_STEP_MS,
                stop_event=retired,
                rust_timeout=0,
                force_polling=False,
                recursive=False,
                ignore_permission_denied=True,
            ):
                self._cue()


def _nearest_existing(folder: Path) -> tuple[str, int]:
    name = str(folder)
    while True:
        try:
            return name, os.stat(name).st_ino
        except (OSError, ValueError):
            if name == (name := os.path.dirname(name)):
                return os.sep, 0
