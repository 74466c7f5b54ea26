"""The summary's list of changed files needs git, so a thread fetches it."""

import asyncio
from collections.abc import Callable
from functools import partial

from textual.cache import LRUCache
from textual.widget import Widget

from wrought_tui.dashboard.model import changes
from wrought_tui.dashboard.model.changes import ChangedFile
from wrought_tui.dashboard.model.timeline import Selection


class WholeChanges:
    def __init__(self, owner: Widget, redraw: Callable[[], None]) -> None:
        self._owner, self._redraw = owner, redraw
        self._known: LRUCache[object, list[ChangedFile] | None] = LRUCache(200)
        self._wanted: object = None

    def get(self, selection: Selection) -> list[ChangedFile] | None:
        """Return None until the list is there. Its arrival redraws the panes."""
        view, report = selection.view, changes.find_report(selection)
        if not (view and view.loop.trees and (tree := changes.find_tree(selection))):
            return None
        key = view.project, view.loop.trees[0], tree, report.tests, report.code
        if key not in self._known and key != self._wanted:
            self._wanted = key
            fetch = partial(self._fetch, key, selection)
            self._owner.run_worker(fetch, group="whole change", exclusive=True)  # type: ignore[arg-type]
        return self._known.get(key)

    async def _fetch(self, key: object, selection: Selection) -> None:
        self._known[key] = await asyncio.to_thread(changes.list_whole_change, selection)
        self._redraw()
