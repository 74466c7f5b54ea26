"""This module keeps each working agent's latest action, for its row."""

import time
from collections.abc import Iterable

from wrought_tui.dashboard.feed.board import EntryKey, LoopEntry
from wrought_tui.dashboard.feed.file_changes import Stamp, read_stamp
from wrought_tui.loop.phases import Phase
from wrought_tui.views.activity import describe_latest, find_source

# Ten busy agents would otherwise redraw the list faster than anyone reads.
_SHORTEST_GAP = 0.9


class LatestActions:
    def __init__(self) -> None:
        self._known: dict[EntryKey, tuple[Stamp, str]] = {}
        self._next_read = 0.0

    def read(self, entries: Iterable[LoopEntry]) -> dict[EntryKey, str]:
        if is_due := time.monotonic() >= self._next_read:
            self._next_read = time.monotonic() + _SHORTEST_GAP
        before, self._known = self._known, {}
        for entry in entries:
            view = entry.view
            is_working = view and view.loop.phase is Phase.WORKING
            if view and is_working and entry.row.standing.word == "running":
                known = before.get(entry.key, (None, ""))
                source = find_source(view) if is_due else None
                if source and (stamp := read_stamp(source)) != known[0]:
                    known = stamp, describe_latest(view)
                self._known[entry.key] = known
        return {key: text for key, (_, text) in self._known.items() if text}
