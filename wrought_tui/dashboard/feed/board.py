"""Everything that the dashboard knows at one moment."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from wrought_tui.times import sort_key
from wrought_tui.views.status import LoopView


class Entry(NamedTuple):
    """A row of the Loops pane: a loop, a project that can't be read, or one with no loop yet."""

    project: Path
    view: LoopView | None = None
    problem: str = ""
    branch: str = ""
    revision: int = 0
    """Grows when the project's files change, which a loop's capsules can do on their own."""

    @property
    def key(self) -> tuple[Path, str]:
        return self.project, self.view.loop.loop_id if self.view else ""

    @property
    def needs_operator(self) -> bool:
        view = self.view
        return bool(view and (view.loop.needs_operator or view.stale or _awaits_trust(view)))


class Board(NamedTuple):
    entries: tuple[Entry, ...] = ()
    complete: bool = False
    """False until every project has been read once."""

    def find(self, key: tuple[Path, str]) -> Entry | None:
        return next((entry for entry in self.entries if entry.key == key), None)


def by_urgency(entries: Iterable[Entry]) -> tuple[Entry, ...]:
    return tuple(sorted(entries, key=_place))


def _awaits_trust(view: LoopView) -> bool:
    return view.loop.untrusted and view.loop.active


def _place(entry: Entry) -> tuple[int, bool, float]:
    if entry.view is None:
        return (2 if entry.problem else 5), False, 0
    loop = entry.view.loop
    rank = 0 if entry.needs_operator else 1 if loop.active else 3 if entry.view.current else 4
    # A loop that asks for a decision comes before one that was only abandoned.
    return rank, not loop.needs_operator, -sort_key(loop.started_at).timestamp()
