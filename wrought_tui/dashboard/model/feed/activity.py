import time
from collections.abc import Iterable

from wrought_tui.dashboard.model.feed.board import EntryKey, LoopEntry
from wrought_tui.loop.phases import Status
from wrought_tui.views.activity import describe_latest
from wrought_tui.views.overview import STATUS_STANDINGS

# Ten busy agents would otherwise redraw the list faster than anyone reads.
_SHORTEST_GAP = 0.9


class LatestActions:
    def __init__(self) -> None:
        self._actions: dict[EntryKey, str] = {}
        self._next_read = 0.0

    def read(self, entries: Iterable[LoopEntry]) -> dict[EntryKey, str]:
        running = STATUS_STANDINGS[Status.RUNNING]
        views = {e.key: e.view for e in entries if e.view and e.row.standing == running}
        if time.monotonic() >= self._next_read:
            self._next_read = time.monotonic() + _SHORTEST_GAP
            self._actions = {key: describe_latest(view) for key, view in views.items()}
        return {key: text for key, text in self._actions.items() if text and key in views}
