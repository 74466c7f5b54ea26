import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from wrought_tui.dashboard.model.feed.board import Board, EntryKey, LoopEntry, sort_by_urgency
from wrought_tui.dashboard.model.feed.file_changes import ChangeDetector, FolderWatcher
from wrought_tui.dashboard.model.feed.fixes import FixWatcher
from wrought_tui.dashboard.model.feed.project import ProjectReader
from wrought_tui.dashboard.model.feed.tasks import TaskReader
from wrought_tui.errors import UserError
from wrought_tui.loop.phases import Status
from wrought_tui.store import caches
from wrought_tui.store.layout import Store
from wrought_tui.views.activity import describe_latest
from wrought_tui.views.overview import STATUS_STANDINGS
from wrought_tui.views.status import list_worktrees
from wrought_tui.views.tasks import find_checkout

CHECK_EVERY = 1.0
_REFRESHED_PER_CHECK = 10
_AFTER_NEW_WATCH = 0.05
_FIRST_READ_TIMEOUT = 0.5
_GLANCE_EVERY = 0.9  # Ten busy agents would otherwise redraw the list faster than anyone reads.


class Feed:
    """A Feed calls `changed` on its own thread when `board` or the followed file changes."""

    def __init__(self, projects: list[Path], changed: Callable[[], object], *, everywhere: bool):
        self.board = Board()
        self._projects = list(dict.fromkeys(map(_find_root, projects)))
        self._on_change = changed
        self._everywhere = everywhere
        self._readers: dict[Path, ProjectReader] = {}
        self._fixes = FixWatcher()
        self._next_glance = 0.0
        self._project_lists = ChangeDetector()
        self._followed: Path | None = None
        self._followed_detector = ChangeDetector()
        self._wake, self._first_read, self._may_continue = Event(), Event(), Event()
        self._stopped = False
        self._round = 0
        self._watcher = FolderWatcher(self._wake.set)
        self._thread = Thread(target=self._run, daemon=True)

    def start(self) -> None:
        """Read only what the first frame needs. The rest waits for `read_the_rest`."""
        self._thread.start()
        self._first_read.wait(_FIRST_READ_TIMEOUT)

    def read_the_rest(self) -> None:
        self._may_continue.set()

    def check_now(self) -> None:
        self._wake.set()

    def follow(self, path: Path | None) -> None:
        if path != self._followed:
            self._followed = path
            self._wake.set()

    def stop(self) -> None:
        self._stopped = True
        self._may_continue.set()
        self._wake.set()
        # It may be waiting for a lock that a suspended process holds.
        if self._thread.is_alive():
            self._thread.join(CHECK_EVERY)
        self._watcher.stop()

    def _run(self) -> None:
        for root in self._projects[:1]:
            loops = self._readers[root] = ProjectReader(root)
            loops.refresh(past=False)
            loops.tasks.refresh()
            self.board = Board(sort_by_urgency((*loops.entries, *loops.tasks.entries)))
        self._first_read.set()
        self._may_continue.wait()
        watched = None
        while not self._stopped:
            self._wake.clear()
            began, followed = time.monotonic(), self._followed
            if followed != watched:
                watched = followed
                self._followed_detector = ChangeDetector(*filter(None, [followed]))
            changed = self._check() and not self._stopped
            restarted = changed and self._watcher.watch(self._list_folders(followed))
            pause = 0 if restarted else CHECK_EVERY - (time.monotonic() - began)
            self._wake.wait(max(_AFTER_NEW_WATCH, pause))

    def _check(self) -> bool:
        changed = self._project_lists.has_changed() and self._update_projects()
        self._round += 1
        turns = -(-len(self._readers) // _REFRESHED_PER_CHECK)
        for n, reader in enumerate(self._readers.values()):
            its_turn = n % turns == self._round % turns
            if not self._stopped and (reader.may_have_changed() or its_turn):
                changed |= reader.refresh()
            changed |= not self._stopped and reader.tasks.refresh()
        changed = self._fixes.refresh() or changed or not self.board.complete
        entries = self._collect_entries() if changed else self.board.entries
        latest = self._read_latest_actions(entries)
        if changed := changed or latest != self.board.latest:
            self.board = Board(entries, True, latest)
        if changed := self._followed_detector.has_changed() or changed:
            self._on_change()
        return changed

    def _read_latest_actions(self, entries: tuple[LoopEntry, ...]) -> dict[EntryKey, str]:
        running, actions = STATUS_STANDINGS[Status.RUNNING], self.board.latest
        views = {e.key: e.view for e in entries if e.view and e.row.standing == running}
        if time.monotonic() >= self._next_glance:
            self._next_glance = time.monotonic() + _GLANCE_EVERY
            actions = {key: describe_latest(view) for key, view in views.items()}
        return {key: text for key, text in actions.items() if text and key in views}

    def _update_projects(self) -> bool:
        """Update the set of projects, and return True if it changed."""
        known = caches.known_projects() if self._everywhere else ()
        roots = [*self._projects, *(root for root in known if not Store(root).is_task)]
        for root in self._projects:
            # A project that can't be entered says so in its own row.
            with suppress(OSError, ValueError):
                roots += list_worktrees(root)
        before = self._readers
        self._readers = {r: before.get(r) or ProjectReader(r) for r in dict.fromkeys(roots)}
        lists = (self._readers[root].worktree_list for root in self._projects)
        self._project_lists.watch(caches.known_projects_folder(), *lists)
        return before.keys() != self._readers.keys()

    @property
    def _all_readers(self) -> list[ProjectReader | TaskReader]:
        return [*self._readers.values(), *(reader.tasks for reader in self._readers.values())]

    def _collect_entries(self) -> tuple[LoopEntry, ...]:
        entries = [entry for reader in self._all_readers for entry in reader.entries]
        # With --all, the folder that the dashboard was opened in may be no project at all.
        if not (self._everywhere and entries):
            in_use = {entry.checkout for entry in entries}
            entries += [LoopEntry(root) for root in self._projects if root not in in_use]
        return sort_by_urgency(self._fixes.mark(entries))

    def _list_folders(self, followed: Path | None) -> list[Path]:
        folders = [folder for reader in self._all_readers for folder in reader.folders]
        folders += [caches.known_projects_folder()] if self._everywhere else []
        return [*folders, followed.parent] if followed else folders


def _find_root(folder: Path) -> Path:
    """A dashboard that is opened in a task's worktree shows the task among the others."""
    root = Path(os.path.realpath(folder))
    with suppress(UserError, OSError, ValueError):
        return find_checkout(root)
    return root
