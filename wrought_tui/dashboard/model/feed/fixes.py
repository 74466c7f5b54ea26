"""A pass holds only while the files of its fix stay as they were verified."""

from contextlib import suppress
from dataclasses import replace

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.feed.file_changes import ChangeDetector
from wrought_tui.errors import UserError
from wrought_tui.views.status import LoopView

_CHECKED_PER_ROUND = 10


class FixWatcher:
    """It asks git only when the stamp of such a file has changed."""

    def __init__(self) -> None:
        self._fixes: dict[tuple[object, ...], _WatchedFix] = {}
        self._turn = 0

    def mark(self, entries: list[LoopEntry]) -> list[LoopEntry]:
        """Watch the fixes of these entries, and add what is known of them."""
        before, self._fixes = self._fixes, {}
        marked = list(entries)
        for place, entry in enumerate(entries):
            if (view := entry.view) and view.has_fix_in_place:
                key = *entry.key, view.loop.settled_tree
                fix = self._fixes[key] = before.get(key) or _WatchedFix(view)
                if fix.edited:
                    view = view._replace(edited=fix.edited)
                    task = entry.task and replace(entry.task, view=view)
                    marked[place] = replace(entry, view=view, task=task)
        return marked

    def refresh(self) -> bool:
        """Look at the next few fixes, and return True if `mark` has news."""
        fixes = list(self._fixes.values())
        turns = -(-len(fixes) // _CHECKED_PER_ROUND) or 1
        self._turn += 1
        return sum(fix.refresh() for fix in fixes[self._turn % turns :: turns]) > 0


class _WatchedFix:
    def __init__(self, view: LoopView) -> None:
        self.edited: tuple[str, ...] = ()
        self._view = view
        self._detector = ChangeDetector()

    def refresh(self) -> bool:
        before, root, loop = self.edited, self._view.project, self._view.loop
        if self._detector.has_changed():
            from wrought_tui.engine.checkpointing import find_edits_to_fix, list_fix

            with suppress(UserError, OSError):
                self._detector.watch(*(root / path for path in list_fix(root, loop)))
                self.edited = tuple(find_edits_to_fix(root, loop))
        return self.edited != before
