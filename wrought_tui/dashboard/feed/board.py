"""A board holds everything that the dashboard knows at one moment."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from wrought_tui.times import sort_key
from wrought_tui.views.status import LoopView


class LoopEntry(NamedTuple):
    """A LoopEntry is a row of the Loops pane: a loop, or an unreadable or empty project."""

    project: Path
    view: LoopView | None = None
    problem: str = ""
    branch: str = ""
    revision: int = 0
    """The revision grows when any file changes, even a capsule under an unchanged state."""
    cut_off: str = ""
    """This says that a proof was cut off, and has left old text in the project's files."""

    @property
    def key(self) -> tuple[Path, str]:
        return self.project, self.view.loop.loop_id if self.view else ""

    @property
    def needs_operator(self) -> bool:
        return bool(self.view and self.view.needs_operator)


class Board(NamedTuple):
    entries: tuple[LoopEntry, ...] = ()
    complete: bool = False
    """The board is complete once every project has been read."""

    def find(self, key: tuple[Path, str]) -> LoopEntry | None:
        return next((entry for entry in self.entries if entry.key == key), None)


def sort_by_urgency(entries: Iterable[LoopEntry]) -> tuple[LoopEntry, ...]:
    return tuple(sorted(entries, key=_rank_entry))


def _rank_entry(entry: LoopEntry) -> tuple[int, bool, float]:
    if entry.view is None:
        return (2 if entry.problem else 5), False, 0
    loop = entry.view.loop
    rank = 0 if entry.needs_operator else 1 if loop.active else 3 if entry.view.current else 4
    # A loop that asks for a decision comes before one that was only abandoned.
    return rank, not loop.needs_operator, -sort_key(loop.started_at).timestamp()
