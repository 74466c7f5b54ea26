"""One project's entries, read again only when something about them has changed."""

import os
from pathlib import Path

from wrought_tui.dashboard.feed.board import Entry
from wrought_tui.dashboard.feed.stamps import Tripwire
from wrought_tui.git import queries
from wrought_tui.git.command import ask_git
from wrought_tui.store.layout import Store, investigations_folder
from wrought_tui.system.faults import explain_error
from wrought_tui.system.paths import CAPSULES, PRIVATE_FOLDER, STATE_FILE
from wrought_tui.views.status import LoopView, read_past_loops, read_project, why_stale


class Source:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.entries: tuple[Entry, ...] = ()
        self.folders = [root / STATE_FILE.parent, root / PRIVATE_FOLDER]
        """Where a file event is a cue to refresh."""
        head, self.worktree_list = _git_files(root)
        self._investigations = investigations_folder(root)
        self._head = Tripwire(head)
        self._archive = Tripwire(root / CAPSULES)
        self._state = Tripwire(*self._state_files())
        self._loops = Tripwire(root / STATE_FILE, self._investigations)
        self._current: list[LoopView] = []
        self._past: list[LoopView] = []
        self._problems: tuple[str, ...] = ()
        self._branch = ""
        self._revision = 0

    def stirs(self) -> bool:
        """A glance, for when there are too many projects to refresh each at every check."""
        return self._loops.tripped() or any(view.loop.activity for view in self._current)

    def refresh(self, *, past: bool = True) -> bool:
        """True if `entries` are new."""
        try:
            state_moved = self._state.tripped() or any(map(_outdated, self._current))
            # What could not be read leaves no trace by which to notice that it now can be.
            if state_moved or self._problems:
                state_moved |= self._read_state()
            archive_moved = past and self._archive.tripped()
            if archive_moved:
                self._past = read_past_loops(self.root)
            branch_moved = bool(self._current) and self._head.tripped()
            if branch_moved:
                self._branch = queries.current_branch(self.root)
        except Exception as error:
            # One project's fault must not blind the operator to the others.
            self._current, self._problems = [], (explain_error(error),)
        else:
            if not (state_moved or archive_moved or branch_moved):
                return False
        self._revision += 1
        self.entries = self._entries()
        return True

    def _state_files(self) -> list[Path]:
        store = Store(self.root)
        return [self.root / STATE_FILE, store.private_state, store.private, self._investigations]

    def _read_state(self) -> bool:
        # An investigation's folder is made a moment before its state.
        private = [folder / "state" for folder in self._investigations.glob("*")]
        self._loops.lay(self.root / STATE_FILE, self._investigations, *private)
        self._state.lay(*self._state_files(), *private, self.root)
        found = read_project(self.root)
        before = self._current, self._problems
        self._current, self._problems = list(found.loops), found.problems
        if {v.loop.loop_id for v in before[0]} - {v.loop.loop_id for v in found.loops}:
            # The loop that has just given way is now among the past ones.
            self._archive = Tripwire(self.root / CAPSULES)
        capsules = [view.capsules for view in found.loops]
        running = [v.capsules / v.loop.activity.folder for v in found.loops if v.loop.activity]
        vanishing = [] if found.loops else [self.root]
        self._state.lay(*self._state_files(), *private, *capsules, *running, *vanishing)
        inquiries = [v.store.private for v in found.loops if v.loop.active and v.loop.kind.cites]
        self.folders = [self.root / STATE_FILE.parent, self.root / PRIVATE_FOLDER, *inquiries]
        return before != (self._current, self._problems)

    def _entries(self) -> tuple[Entry, ...]:
        shown = {view.loop.loop_id: view for view in (*self._past, *self._current)}
        entries = [
            Entry(self.root, view, branch=self._branch, revision=self._revision)
            if view.current
            else Entry(self.root, view)
            for view in shown.values()
        ]
        if self._problems:
            entries.append(Entry(self.root, problem=" ".join(self._problems)))
        return tuple(entries)


def _outdated(view: LoopView) -> bool:
    """An agent can go quiet, and a run can die, with no file the wiser."""
    loop = view.loop
    if not loop.active:
        return False
    died = loop.activity is not None and not view.store.run_lock(loop).held
    return died or why_stale(loop) != view.stale


def _git_files(root: Path) -> tuple[Path, Path]:
    """Those that change with the branch, and with the set of worktrees."""
    if os.path.isdir(root) and not os.path.isdir(root / ".git"):
        answer = ask_git(root, "rev-parse", "--git-path", "HEAD", "--git-path", "worktrees") or ""
        if len(lines := answer.splitlines()) == 2:
            return root / lines[0], root / lines[1]
    return root / ".git" / "HEAD", root / ".git" / "worktrees"
