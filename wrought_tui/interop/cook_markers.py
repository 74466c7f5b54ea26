"""The cook markers in ~/.claude/cooking/, which other tools use too.

`active-<pid>` holds the client's start time as `ps` prints it, and `iter-<pid>` the cycle.
Callers give only a pid whose marker they created or adopted.
"""

import json
import os
import re
import subprocess
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system import files

_PS_FORMAT = "%a %b %d %H:%M:%S %Y"
_ZONE_OFFSETS = [timedelta(minutes=minutes) for minutes in range(-12 * 60, 14 * 60 + 1, 15)]


def _path(kind: str, pid: int | str) -> Path:
    return Path.home() / ".claude/cooking" / f"{kind}-{pid}"


def create(pid: int) -> bool:
    """Create a marker. Return False if the pid has one, is gone, or the write fails."""
    started = _read_start_time(pid)
    if not started:
        return False
    marker = _path("active", pid)
    draft = marker.with_name(f".draft-{os.getpid()}")
    try:
        files.write_atomically(draft, json.dumps({"start_epoch": started}).encode() + b"\n")
        # A link appears whole and never overwrites. Others delete a marker they can't read.
        os.link(draft, marker)
    except OSError:
        return False
    finally:
        with suppress(OSError):
            draft.unlink()
    set_cycle(pid, 0)
    return True


def exists(pid: int) -> bool:
    return os.path.exists(_path("active", pid))


def set_cycle(pid: int, n: int) -> None:
    # Only other tools read the counter, so a loop goes on without it.
    with suppress(OSError):
        if exists(pid):
            files.write_atomically(_path("iter", pid), str(n).encode(), mode=0o600)


def remove(pid: int) -> None:
    for kind in ("active", "iter"):
        with suppress(OSError):
            _path(kind, pid).unlink()


def find_adoptable() -> int | None:
    """Return the nearest ancestor process that has a marker with its own start time."""
    pattern = _path("active", "*")
    if not any(pattern.parent.glob(pattern.name)):
        return None
    import psutil

    try:
        ancestors = [process.pid for process in psutil.Process().parents()]
    except psutil.Error:
        return None
    return next((pid for pid in ancestors if exists(pid) and _is_current(pid)), None)


def _is_current(pid: int) -> bool:
    marker = _path("active", pid)
    try:
        claimed = " ".join(json.loads(files.read_limited(marker) or b"")["start_epoch"].split())
        written = marker.stat().st_mtime
    except (UserError, OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
    if claimed and claimed.split() == _read_start_time(pid).split():
        return True
    started = _parse_ps_time(_ask_ps_for_start(pid, TZ="UTC0", LC_ALL="C"))
    # Another zone or locale is safe to allow for only because a marker left by an earlier owner
    # of the pid was written before this process began.
    if started is None or written < started.replace(tzinfo=UTC).timestamp():
        return False
    return any(_is_same_time(claimed, started + offset) for offset in _ZONE_OFFSETS)


def _is_same_time(text: str, moment: datetime) -> bool:
    if parsed := _parse_ps_time(text):
        return parsed == moment
    clock = f"{moment:%H:%M:%S}"
    numbers = {int(number) for number in re.findall(r"\d{1,4}", text.replace(clock, ""))}
    return clock in text and {moment.day, moment.year} <= numbers


def _parse_ps_time(text: str) -> datetime | None:
    try:
        return datetime.strptime(text, _PS_FORMAT)
    except ValueError:
        return None


def _ask_ps_for_start(pid: int, **variables: str) -> str:
    try:
        finished = subprocess.run(
            ("ps", "-o", "lstart=", "-p", str(pid)),
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=10,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return finished.stdout.decode(errors="replace").strip()


def _read_start_time(pid: int) -> str:
    if started := _ask_ps_for_start(pid):
        return started
    import psutil

    try:
        return time.ctime(psutil.Process(pid).create_time())
    except (psutil.Error, ValueError):
        return ""
