"""A pass holds only while the files of its fix, or a task's worktree, stay as verified."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.feed.file_changes import ChangeDetector
from wrought_tui.errors import UserError
from wrought_tui.git.work_files import is_never_work, list_files
from wrought_tui.system.paths import list_parents
from wrought_tui.views.status import LoopView

_CHECKED_PER_ROUND = 10
_STAMPS_PER_PART = 30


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
                    task = entry.task and entry.task.with_edits(view)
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
        self._others: deque[ChangeDetector] = deque()
        """The rest of a task's worktree. A large one would cost too much to look at all at once."""

    def refresh(self) -> bool:
        before, root, loop = self.edited, self._view.project, self._view.loop
        self._others.rotate()
        if self._detector.has_changed() or (self._others and self._others[0].has_changed()):
            from wrought_tui.engine.checkpointing import list_fix
            from wrought_tui.runner.edits import find_edits

            with suppress(UserError, OSError):
                self._detector.watch(*(root / path for path in {*list_fix(root, loop), *before}))
                if self._view.task:
                    self._others = deque(_watch_in_parts(root))
                self.edited = tuple(find_edits(self._view))
        return self.edited != before


def _watch_in_parts(root: Path) -> Iterator[ChangeDetector]:
    files = [path for path in list_files(root) if not is_never_work(path)]
    # A new file changes the stamp of its folder.
    folders = {"", *(folder for path in files for folder in list_parents(path))}
    paths = [root / path for path in (*folders, *files)]
    for start in range(0, len(paths), _STAMPS_PER_PART):
        detector = ChangeDetector(*paths[start : start + _STAMPS_PER_PART])
        detector.has_changed()  # The first answer is always yes.
        yield detector
