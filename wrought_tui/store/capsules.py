"""The capsule folders. Nothing in them is overwritten: what is in the way is moved."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.errors import UserError
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Run
from wrought_tui.store.state_file import parse_loop
from wrought_tui.system.files import (
    encode_json,
    open_without_waiting,
    parse_json,
    read_limited,
    write_atomically,
)
from wrought_tui.system.paths import CAPSULES
from wrought_tui.times import parse_time

LOG = "run.log"
RESULT = "result.json"
DIFF = "changes.diff"
FINISHED = "loop.json"
EARLIER = "earlier"
GENERALIZE = "generalize"
_OURS = ("iter_*", "baseline", "redline", GENERALIZE, FINISHED)


def confine(root: Path, folder: Path) -> Path:
    """Refuses a capsule folder that a symbolic link leads out of the project."""
    if folder.is_relative_to(root / CAPSULES) and not folder.resolve().is_relative_to(root):
        raise UserError(f"{folder} leads outside the project. Remove the symbolic link.")
    return folder


def _unused(path: Path) -> Path:
    names = (path if n == 1 else path.with_name(f"{path.name}-{n}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def make_empty(folder: Path) -> Path:
    """An empty folder. What a run that didn't count left there goes to `unfinished/`."""
    left = [path for path in folder.glob("*") if not path.name.startswith("unfinished")]
    if left:
        aside = _unused(folder / "unfinished")
        aside.mkdir()
        for path in left:
            path.rename(aside / path.name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def rename(folder: Path, name: str) -> None:
    folder.rename(_unused(folder.with_name(name)))


def archive(folder: Path) -> None:
    """Moves an earlier loop's capsules to `earlier/<its start time>/`."""
    paths = [path for pattern in _OURS for path in folder.glob(pattern)]
    if not paths:
        return
    loop = read_finished(folder)
    started = loop and parse_time(loop.started_at)
    started = started or datetime.fromtimestamp(min(p.lstat().st_mtime for p in paths), UTC)
    target = _unused(folder / EARLIER / started.strftime("%Y-%m-%dT%H-%M-%SZ"))
    target.mkdir(parents=True)
    for path in paths:
        path.rename(target / path.name)


def write_result(folder: Path, run: Run) -> None:
    write_atomically(folder / RESULT, encode_json(run.model_dump(mode="json")))


def read_result(folder: Path) -> Run | None:
    try:
        return Run.model_validate_json(read_limited(folder / RESULT) or b"")
    except (UserError, ValidationError):
        return None


def write_finished(folder: Path, loop: Loop) -> None:
    write_atomically(folder / FINISHED, encode_json(loop.as_json()))


def read_finished(folder: Path) -> Loop | None:
    try:
        loop = parse_loop(parse_json(read_limited(folder / FINISHED) or b""))
    except UserError:
        return None
    return None if loop.active else loop


def finished_folders(root: Path) -> Iterator[Path]:
    for pattern in (f"*/{FINISHED}", f"*/{EARLIER}/*/{FINISHED}"):
        yield from (path.parent for path in (root / CAPSULES).glob(pattern))


def read_tail(path: Path, size: int) -> str:
    """The end of a log, or "" if there is none."""
    try:
        with open_without_waiting(path) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size).decode(errors="replace")
    except OSError:
        return ""
