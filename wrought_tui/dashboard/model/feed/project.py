import os
from dataclasses import replace
from pathlib import Path

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.feed.file_changes import ChangeDetector
from wrought_tui.dashboard.model.feed.tasks import TaskReader
from wrought_tui.git import queries
from wrought_tui.git.command import ask_git
from wrought_tui.store.layout import Store, investigations_folder
from wrought_tui.system import swap
from wrought_tui.system.faults import explain_error
from wrought_tui.system.paths import CAPSULES, PRIVATE_FOLDER, STATE_FILE
from wrought_tui.views.status import LoopView, read_past_loops, read_project, why_stale


class ProjectReader:
    def __init__(self, root: Path) -> None:
        self.root, self.tasks = root, TaskReader(root)
        self.entries: tuple[LoopEntry, ...] = ()
        self.folders = [root / STATE_FILE.parent, root / PRIVATE_FOLDER]
        """A file event in one of these folders triggers a refresh."""
        head, self.worktree_list = _find_git_files(root)
        self._investigations = investigations_folder(root)
        store = Store(root)
        self._files = root / STATE_FILE, store.private_state, store.private, self._investigations
        self._head = ChangeDetector(head)
        self._archive = ChangeDetector(root / CAPSULES)
        self._state = ChangeDetector(*self._files)
        self._loops = ChangeDetector(root / STATE_FILE, self._investigations)
        self._current: list[LoopView] = []
        self._past: list[LoopView] = []
        self._problems: tuple[str, ...] = ()
        self._cut_off = self._branch = ""
        self._revision = 0

    def may_have_changed(self) -> bool:
        """Check cheaply for a change, when there are too many projects to refresh them all."""
        return self._loops.has_changed() or any(view.loop.activity for view in self._current)

    def refresh(self, *, past: bool = True) -> bool:
        """Read whatever has changed, and return True if `entries` was replaced."""
        try:
            state_changed = self._state.has_changed() or any(map(_is_outdated, self._current))
            # No file change tells that an unreadable project is readable again, so always retry.
            if state_changed or self._problems:
                state_changed |= self._read_state()
            archive_changed = past and self._archive.has_changed()
            if archive_changed:
                self._past = read_past_loops(self.root)
            branch_changed = bool(self._current) and self._head.has_changed()
            if branch_changed:
                self._branch = queries.current_branch(self.root)
        except Exception as error:
            # One project's fault must not hide the others.
            self._current, self._problems = [], (explain_error(error),)
        else:
            if not (state_changed or archive_changed or branch_changed):
                return False
        self._revision += 1
        self.entries = self._build_entries()
        return True

    def _read_state(self) -> bool:
        # An investigation's folder is made a moment before its state.
        private = [folder / "state" for folder in self._investigations.glob("*")]
        self._loops.watch(self.root / STATE_FILE, self._investigations, *private)
        self._state.watch(*self._files, *private, self.root)
        found = read_project(self.root)
        before = self._current, self._problems
        self._current, self._problems = list(found.loops), found.problems
        self._cut_off = swap.describe_cut_off_swap(self.root) if found.problems else ""
        if {v.loop.loop_id for v in before[0]} - {v.loop.loop_id for v in found.loops}:
            # The loop that has just given way is now among the past ones.
            self._archive = ChangeDetector(self.root / CAPSULES)
        capsules = [view.capsules for view in found.loops]
        running = [v.capsules / v.loop.activity.folder for v in found.loops if v.loop.activity]
        vanishing = [] if found.loops else [self.root]
        self._state.watch(*self._files, *private, *capsules, *running, *vanishing)
        citing = [v.store.private for v in found.loops if v.loop.active and v.store.investigation]
        self.folders = [self.root / STATE_FILE.parent, self.root / PRIVATE_FOLDER, *citing]
        return before != (self._current, self._problems)

    def _build_entries(self) -> tuple[LoopEntry, ...]:
        shown = {view.loop.loop_id: view for view in (*self._past, *self._current)}
        now = LoopEntry(self.root, None, "", self._branch, self._revision, self._cut_off)
        past = LoopEntry(self.root)
        entries = [replace(now if v.current else past, view=v) for v in shown.values()]
        if self._problems:
            problem = " ".join(self._problems)
            entries.append(LoopEntry(self.root, problem=problem, cut_off=self._cut_off))
        return tuple(entries)


def _is_outdated(view: LoopView) -> bool:
    """Return True if the agent went quiet or the run died, which no file shows."""
    loop = view.loop
    if not loop.active:
        return False
    died = loop.activity is not None and not view.store.run_lock(loop).held
    return died or why_stale(view) != view.stale


def _find_git_files(root: Path) -> tuple[Path, Path]:
    """Return the paths that change with the branch and with the set of worktrees."""
    if os.path.isdir(root) and not os.path.isdir(root / ".git"):
        answer = ask_git(root, "rev-parse", "--git-path", "HEAD", "--git-path", "worktrees") or ""
        if len(lines := answer.splitlines()) == 2:
            return root / lines[0], root / lines[1]
    return root / ".git" / "HEAD", root / ".git" / "worktrees"
