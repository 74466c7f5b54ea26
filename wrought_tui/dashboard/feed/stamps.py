"""Telling cheaply that files have changed."""

import os
from pathlib import Path

Stamp = tuple[int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    # The engine backdates mtimes, and a change of permissions moves only the ctime.
    return status.st_ino, status.st_size, status.st_ctime_ns


class Tripwire:
    """Ask it before reading the files, so that a write during the read trips it again."""

    def __init__(self, *paths: Path) -> None:
        self._stamps: dict[str, Stamp] = {}
        self._unasked = True
        self.lay(*paths)

    def lay(self, *paths: Path) -> None:
        known = self._stamps
        self._stamps = {n: known[n] if n in known else stamp(n) for n in map(str, paths)}

    def tripped(self) -> bool:
        before, self._stamps = self._stamps, {name: stamp(name) for name in self._stamps}
        first, self._unasked = self._unasked, False
        return first or before != self._stamps
