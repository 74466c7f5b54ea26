"""Capsules are the folders that keep each run. Nothing in them is overwritten, only moved."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.errors import UserError
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.results import Iteration, Run, iteration_folder
from wrought_tui.loop.state import Loop
from wrought_tui.store.schema import dump_loop, parse_loop
from wrought_tui.system.files import (
    encode_json,
    open_without_waiting,
    parse_json,
    read_limited,
    write_atomically,
)
from wrought_tui.system.masking import mask, mask_output
from wrought_tui.system.paths import CAPSULES
from wrought_tui.times import parse_time

LOG = "run.log"
RESULT = "result.json"
DIFF = "changes.diff"
FINISHED = "loop.json"
AGENT_LOG = "agent.jsonl"
EARLIER = "earlier"
GENERALIZE = "generalize"
_LOG_BYTES_READ = 1_000_000
REPRODUCED = "reproduced"
_OURS = (
    "iter_*",
    "baseline",
    "redline",
    "landing",
    f"{GENERALIZE}*",
    REPRODUCED,
    FINISHED,
    AGENT_LOG,
)


def confine(root: Path, folder: Path) -> Path:
    """Refuse a capsule folder that a symbolic link leads out of the project."""
    if folder.is_relative_to(root / CAPSULES) and not folder.resolve().is_relative_to(root):
        raise UserError(f"{folder} leads outside the project. Remove the symbolic link.")
    return folder


def _find_unused_name(path: Path) -> Path:
    names = (path if n == 1 else path.with_name(f"{path.name}-{n}") for n in count(1))
    return next(name for name in names if not os.path.lexists(name))


def make_empty(folder: Path) -> Path:
    """Make the folder empty. What a run that didn't count left there goes to `unfinished/`."""
    left = [path for path in folder.glob("*") if not path.name.startswith("unfinished")]
    if left:
        aside = _find_unused_name(folder / "unfinished")
        aside.mkdir()
        for path in left:
            path.rename(aside / path.name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def rename(folder: Path, name: str) -> None:
    folder.rename(_find_unused_name(folder.with_name(name)))


def archive(folder: Path) -> None:
    """Move an earlier loop's capsules to `earlier/<its start time>/`."""
    paths = [path for pattern in _OURS for path in folder.glob(pattern)]
    if not paths:
        return
    loop = read_finished(folder)
    started = loop and parse_time(loop.started_at)
    started = started or datetime.fromtimestamp(min(p.lstat().st_mtime for p in paths), UTC)
    target = _find_unused_name(folder / EARLIER / started.strftime("%Y-%m-%dT%H-%M-%SZ"))
    target.mkdir(parents=True)
    for path in paths:
        path.rename(target / path.name)


def write_result(folder: Path, run: Run) -> None:
    # Not synced, like the log beside it. The state holds the result too.
    write_atomically(folder / RESULT, encode_json(run.model_dump(mode="json")), sync=False)


def read_result(folder: Path) -> Run | None:
    try:
        return Run.model_validate_json(read_limited(folder / RESULT) or b"")
    except (UserError, ValidationError):
        return None


def read_run(loops_capsules: Path, row: Iteration) -> Run | None:
    """Return the run behind a row, or None for a cancel or a capsule that is gone."""
    if row.result == "cancelled":
        return None
    folder = loops_capsules / iteration_folder(row.iteration)
    if run := read_result(folder):
        return run
    # wrought kept only a log, which is read anew.
    if not (output := read_tail(folder / LOG, _LOG_BYTES_READ)):
        return None
    report = read_output(mask_output(output), row.exit_code)
    return Run(outcome=row.result, exit_code=row.exit_code, report=report)


def write_finished(folder: Path, loop: Loop) -> None:
    shareable = loop.replace(
        environment={},
        checkout="",
        verifier_command=mask(loop.verifier_command),
        regression_command=mask(loop.regression_command),
        warnings=tuple(map(mask, loop.warnings)),
    )
    write_atomically(folder / FINISHED, encode_json(dump_loop(shareable)))


def read_finished(folder: Path) -> Loop | None:
    try:
        loop = parse_loop(parse_json(read_limited(folder / FINISHED) or b""))
    except UserError:
        return None
    return None if loop.active else loop


def find_finished_folders(root: Path) -> Iterator[Path]:
    for pattern in (f"*/{FINISHED}", f"*/{EARLIER}/*/{FINISHED}"):
        yield from (path.parent for path in (root / CAPSULES).glob(pattern))


def read_tail(path: Path, size: int) -> str:
    """Return the end of a log, or "" if there is none."""
    try:
        with open_without_waiting(path) as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - size))
            return file.read(size).decode(errors="replace")
    except OSError:
        return ""
