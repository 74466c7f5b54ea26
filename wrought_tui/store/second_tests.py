"""A task's second tests, with what their last run found. The fixer never sees this folder."""

from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.loop.record import LazyRecord
from wrought_tui.system.files import write_atomically

SECOND_TESTS = "second-tests"
FILES = "files"
_FAILURES = "failures.json"


class Failure(LazyRecord):
    name: str
    reason: str = ""
    path: str
    """Its file, under `files/`."""
    line: int = 0
    source: str = ""


class _Failures(LazyRecord):
    failures: tuple[Failure, ...] = ()


def write_failures(folder: Path, failures: list[Failure]) -> None:
    data = _Failures(failures=tuple(failures)).model_dump_json(indent=2).encode()
    write_atomically(folder / _FAILURES, data, mode=0o600, sync=False)


def read_failures(folder: Path) -> tuple[Failure, ...]:
    with suppress(OSError, ValidationError):
        return _Failures.model_validate_json((folder / _FAILURES).read_bytes()).failures
    return ()
