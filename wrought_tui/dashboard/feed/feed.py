"""The thread that keeps the board current."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from wrought_tui.dashboard.feed.board import Board, Entry, by_urgency
from wrought_tui.dashboard.feed.source import Source
from wrought_tui.dashboard.feed.stamps import Tripwire
from wrought_tui.dashboard.feed.watcher import Watcher
from wrought_tui.git import queries
from wrought_tui.store import caches

CHECK_EVERY = 1.0
_REFRESHED_PER_CHECK = 10
_AFTER_NEW_WATCH = 0.05
_FIRST_READ_PATIENCE = 0.5


class Feed:
    """Calls `changed`, on its own thread, when `board` or the followed file has changed."""

    def __init__(self, projects: list[Path], changed: Callable[[], object], *, everywhere: bool):
        self.board = Board()
        self._projects = list(dict.fromkeys(Path(os.path.realpath(p)) for p in projects))
        self._changed = changed
        self._everywhere = everywhere
        self._sources: dict[Path, Source] = {}
        self._roster = Tripwire()
        self._followed: Path | None = None
        self._followed_wire = Tripwire()
        self._cue, self._first_read, self._go_on = Event(), Event(), Event()
        self._stopped = False
        self._round = 0
        self._watcher = Watcher(self._cue.set)
        self._thread = Thread(target=self._run, daemon=True)

    def start(self) -> Board:
        """Reads only what the first frame needs. The rest waits for `go_on`."""
        self._thread.start()
        self._first_read.wait(_FIRST_READ_PATIENCE)
        return self.board

    def go_on(self) -> None:
        self._go_on.set()

    def check_now(self) -> None:
        self._cue.set()

    def follow(self, path: Path | None) -> None:
        if path != self._followed:
            self._followed = path
            self._cue.set()

    def stop(self) -> None:
        self._stopped = True
        self._go_on.set()
        self._cue.set()
        # It may be waiting for a lock that a suspended process holds.
        if self._thread.is_alive():
            self._thread.join(CHECK_EVERY)
        self._watcher.stop()

    def _run(self) -> None:
        for root in self._projects[:1]:
            self._sources[root] = Source(root)
            self._sources[root].refresh(past=False)
            self.board = Board(by_urgency(self._sources[root].entries))
        self._first_read.set()
        self._go_on.wait()
        watched = None
        while not self._stopped:
            self._cue.clear()
            began, followed = time.monotonic(), self._followed
            if followed != watched:
                watched, self._followed_wire = followed, Tripwire(*filter(None, [followed]))
            moved = self._check() and not self._stopped
            restarted = moved and self._watcher.watch(self._folders(followed))
            pause = 0 if restarted else CHECK_EVERY - (time.monotonic() - began)
            self._cue.wait(max(_AFTER_NEW_WATCH, pause))

    def _check(self) -> bool:
        moved = self._roster.tripped() and self._enrol()
        self._round += 1
        turns = -(-len(self._sources) // _REFRESHED_PER_CHECK)
        for n, source in enumerate(self._sources.values()):
            if not self._stopped and (source.stirs() or n % turns == self._round % turns):
                moved |= source.refresh()
        if moved := moved or not self.board.complete:
            self.board = Board(self._entries(), complete=True)
        if moved := self._followed_wire.tripped() or moved:
            self._changed()
        return moved

    def _enrol(self) -> bool:
        """True if the set of projects is another."""
        roots = [*self._projects, *(caches.known_projects() if self._everywhere else ())]
        for root in self._projects:
            # A project that can't be entered says so in its own row.
            with suppress(OSError, ValueError):
                roots += queries.other_worktrees(root)
        before = self._sources
        self._sources = {root: before.get(root) or Source(root) for root in dict.fromkeys(roots)}
        lists = (self._sources[root].worktree_list for root in self._projects)
        self._roster.lay(caches.known_projects_folder(), *lists)
        return before.keys() != self._sources.keys()

    def _entries(self) -> tuple[Entry, ...]:
        entries = [entry for source in self._sources.values() for entry in source.entries]
        # With --all, the folder that the dashboard was opened in may be no project at all.
        if not (self._everywhere and entries):
            entries += [Entry(root) for root in self._projects if not self._sources[root].entries]
        return by_urgency(entries)

    def _folders(self, followed: Path | None) -> list[Path]:
        folders = [folder for source in self._sources.values() for folder in source.folders]
        folders += [caches.known_projects_folder()] if self._everywhere else []
        return [*folders, followed.parent] if followed else folders
