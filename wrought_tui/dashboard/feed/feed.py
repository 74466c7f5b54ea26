"""The thread that keeps the board current."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Event, Thread

from wrought_tui.dashboard.feed.board import Board, Entry, by_urgency
from wrought_tui.dashboard.feed.source import Source
from wrought_tui.dashboard.feed.stamps import Tripwire
from wrought_tui.dashboard.feed.watcher import Watcher
from wrought_tui.project import git, notes

CHECK_EVERY = 1.0
_AFTER_NEW_WATCH = 0.05
_FIRST_READ_PATIENCE = 0.5


class Feed:
    """Calls `changed`, on its own thread, when `board` or the followed file has changed."""

    def __init__(self, projects: list[Path], changed: Callable[[], object], *, everywhere: bool):
        self.board = Board()
        self._projects = list(dict.fromkeys(project.resolve() for project in projects))
        self._changed = changed
        self._everywhere = everywhere
        self._sources: dict[Path, Source] = {}
        self._roster = Tripwire()
        self._followed: Path | None = None
        self._followed_wire = Tripwire()
        self._cue, self._first_read, self._go_on = Event(), Event(), Event()
        self._stopped = False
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
            pause = CHECK_EVERY
            if self._check(followed) or watched != followed:
                watched = followed
                if not self._stopped and self._watcher.watch(self._folders(followed)):
                    pause = _AFTER_NEW_WATCH
            self._cue.wait(max(_AFTER_NEW_WATCH, pause - (time.monotonic() - began)))

    def _check(self, followed: Path | None) -> bool:
        moved = self._roster.tripped() and self._enrol()
        for source in self._sources.values():
            moved |= not self._stopped and source.refresh()
        if moved := moved or not self.board.complete:
            self.board = Board(self._entries(), complete=True)
        self._followed_wire.lay(*([followed] if followed else []))
        if moved := self._followed_wire.tripped() or moved:
            self._changed()
        return moved

    def _enrol(self) -> bool:
        """True if the set of projects is another."""
        roots = [*self._projects, *(notes.known_projects() if self._everywhere else ())]
        roots += [other for root in self._projects for other in git.worktrees(root)]
        before = self._sources
        self._sources = {root: before.get(root) or Source(root) for root in dict.fromkeys(roots)}
        lists = (self._sources[root].worktree_list for root in self._projects)
        self._roster.lay(notes.known_projects_folder(), *lists)
        return before.keys() != self._sources.keys()

    def _entries(self) -> tuple[Entry, ...]:
        entries = [entry for source in self._sources.values() for entry in source.entries]
        # With --all, the folder that the dashboard was opened in may be no project at all.
        if not (self._everywhere and entries):
            entries += [Entry(root) for root in self._projects if not self._sources[root].entries]
        return by_urgency(entries)

    def _folders(self, followed: Path | None) -> list[Path]:
        folders = [folder for source in self._sources.values() for folder in source.folders]
        return [*folders, followed.parent] if followed else folders
