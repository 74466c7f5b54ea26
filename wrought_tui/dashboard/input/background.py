"""Long work runs as a separate command, so that closing the dashboard doesn't end it."""

import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from typing import IO

from wrought_tui.errors import UserError


class BackgroundCommand:
    def __init__(self, *arguments: str) -> None:
        # Files, since a pipe would break when the dashboard closes.
        self._output, self._errors = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", "wrought_tui", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._errors,
            start_new_session=True,
        )
        self._waiter = threading.Thread(target=self._child.wait, daemon=True)
        self._waiter.start()

    def wait(self, is_under_way: Callable[[], bool] | None = None) -> str:
        """Wait until it ends or is under way. Return its output, or raise its error."""
        with self._output, self._errors:
            while self._waiter.is_alive():
                if is_under_way and is_under_way():
                    return ""
                self._waiter.join(0.03 if is_under_way else None)
            output, errors = _read(self._output), _read(self._errors)
        if self._child.returncode:
            raise UserError(f"{output}{errors}".strip() or "It failed.")
        return output


def _read(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")
