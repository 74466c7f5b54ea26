"""Textual does not notice when its terminal closes, and SIGTERM would leave it raw."""

import io
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from textual.app import App

_STDIN, _STDOUT, _STDERR = 0, 1, 2
_POLL_SECONDS = 1.0


class _LossyFile(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


@contextmanager
def exit_on_hangup(app: App[Any]) -> Iterator[None]:
    """Have the app, which runs in this block, exit on a signal or when its terminal is gone."""
    is_over, got_signal = threading.Event(), threading.Event()

    def watch() -> None:
        # Only a controlling terminal sends SIGHUP, and a shell may not pass it on.
        while not is_over.is_set():
            if got_signal.wait(_POLL_SECONDS) or not os.isatty(_STDIN):
                app.call_later(app.exit)
                is_over.wait(_POLL_SECONDS)

    def note_hangup(*_: object) -> None:
        got_signal.set()
        # SIGCONT follows, at which Textual would start threads that nothing ends.
        signal.signal(signal.SIGCONT, lambda *_: None)

    # The handler stays, since a second SIGHUP may come while the caller cleans up.
    for number in (signal.SIGHUP, signal.SIGTERM):
        signal.signal(number, note_hangup)
    threading.Thread(target=watch, daemon=True).start()
    try:
        with _drop_failed_writes():
            yield
    except Exception:
        # Textual takes a failed read of the keys for a crash.
        if os.isatty(_STDIN):
            raise
    finally:
        is_over.set()
        if not os.isatty(_STDIN):
            with open(os.devnull, "wb") as nowhere:
                for descriptor in (_STDOUT, _STDERR):
                    os.dup2(nowhere.fileno(), descriptor)


@contextmanager
def _drop_failed_writes() -> Iterator[None]:
    """A failed write would end Textual's output thread, and the app would wait for it forever."""
    before = sys.__stderr__
    lossy = io.BufferedWriter(_LossyFile(_STDERR, "w", closefd=False))
    screen = io.TextIOWrapper(lossy, sys.stderr.encoding, sys.stderr.errors)
    sys.__stderr__ = screen  # type: ignore[misc]
    try:
        yield
    finally:
        sys.__stderr__ = before  # type: ignore[misc]
