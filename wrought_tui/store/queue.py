"""The queue's record holds what a project's workers share: a hold, and the next start."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from wrought_tui.loop.record import LazyRecord
from wrought_tui.system.files import write_atomically
from wrought_tui.system.locks import state_lock


class QueueState(LazyRecord):
    held_until: float = 0
    """No agent is launched before this time, because of a usage limit."""
    limits_in_a_row: int = 0
    login_error: str = ""
    billing_error: str = ""
    """After either error, no agent is launched until the operator has acted."""
    next_start: float = 0


class Queue:
    """Losing this record loses no work, so a damaged one reads as empty."""

    def __init__(self, tasks_folder: Path) -> None:
        self._path = tasks_folder / ".queue.json"

    def read(self) -> QueueState:
        with suppress(OSError, ValidationError):
            return QueueState.model_validate_json(self._path.read_bytes())
        return QueueState()

    def write(self, state: QueueState) -> None:
        write_atomically(self._path, state.model_dump_json().encode(), sync=False)

    @contextmanager
    def locked(self) -> Iterator[QueueState]:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with state_lock(self._path.with_suffix(".lock"), writing=True):
            yield self.read()

    def update(self, **changes: Any) -> None:
        with self.locked() as state:
            self.write(state.replace(**changes))
