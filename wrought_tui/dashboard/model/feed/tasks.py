"""A task reader reads a project's tasks again, but only those that have changed."""

import os
import time
from pathlib import Path

from wrought_tui.dashboard.model.feed.board import LoopEntry, identify_task
from wrought_tui.dashboard.model.feed.file_changes import ChangeDetector
from wrought_tui.git.head import list_head_files
from wrought_tui.store.tasks import TaskFiles, find_run_lock, locate_loop
from wrought_tui.system.faults import explain_error
from wrought_tui.system.locks import is_locked
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task.state import TaskState
from wrought_tui.views.tasks import TaskView, read_task

_HANDOVER_SECONDS = 1.0


class TaskReader:
    def __init__(self, root: Path) -> None:
        self.entries: tuple[LoopEntry, ...] = ()
        self._root, self._folder = root, find_tasks_folder(root)
        self._any_record = ChangeDetector(self._folder)
        self._head = ChangeDetector()
        self._tasks: dict[TaskFiles, _WatchedTask] = {}
        self._run_is_alive = False

    @property
    def folders(self) -> list[Path]:
        """A file event in one of these folders triggers a refresh."""
        at_work = (e.view for e in self.entries if e.task and e.task.is_owned)
        return [self._folder] * bool(self._tasks) + [v.store.private for v in at_work if v]

    def refresh(self) -> bool:
        """Read whatever has changed, and return True if `entries` was replaced."""
        before = self._tasks
        # A damaged record may be removed by hand, which leaves the folder's stamp as it was.
        has_damage = any(entry.problem for entry in self.entries)
        if records_changed := self._any_record.has_changed() or has_damage:
            listed = TaskFiles.list_in(self._folder) if os.path.isdir(self._folder) else []
            self._tasks = {f: before.get(f) or _WatchedTask(self._root, f) for f in listed}
        changed = before.keys() != self._tasks.keys()
        run_changed = bool(self._tasks) and self._has_run_changed()
        is_rehearsed = any(task.is_rehearsed for task in self._tasks.values())
        head_moved = is_rehearsed and self._has_head_moved()
        for task in self._tasks.values():
            if records_changed or not task.is_filed_away:
                changed |= task.refresh(run_changed=run_changed, head_moved=head_moved)
        if changed:
            self.entries = tuple(task.entry for task in self._tasks.values())
        return changed

    def _has_head_moved(self) -> bool:
        if moved := self._head.has_changed():  # It may be on another branch now.
            self._head.watch(*list_head_files(self._root))
        return moved

    def _has_run_changed(self) -> bool:
        was_alive = self._run_is_alive
        self._run_is_alive = is_locked(find_run_lock(self._folder), shared=True)
        return was_alive != self._run_is_alive


class _WatchedTask:
    def __init__(self, root: Path, files: TaskFiles) -> None:
        self.entry = LoopEntry(root)
        self._files = files
        self._detector = ChangeDetector(files.path)
        self._doubted_until = 0.0

    @property
    def is_filed_away(self) -> bool:
        return bool(self.entry.task and self.entry.task.task.finished)

    @property
    def is_rehearsed(self) -> bool:
        return bool(self.entry.task and self.entry.task.task.rehearsal and not self.is_filed_away)

    def refresh(self, *, run_changed: bool, head_moved: bool) -> bool:
        before, found = self.entry, self.entry.task
        is_waiting = run_changed and found and found.task.state is TaskState.QUEUED
        # No file change tells that a process has died, or that a task is readable again.
        is_due = is_waiting or self._doubted_until or not found or _has_died(found)
        if not (self._detector.has_changed() or is_due or (head_moved and self.is_rehearsed)):
            return False
        try:
            found = read_task(self._files)
        except Exception as error:
            # One task's fault must not hide the others.
            name, problem = self._files.folder.name, explain_error(error)
            stands_for = identify_task(name), name
            self.entry = LoopEntry(before.checkout, problem=problem, stands_for=stands_for)
            return self.entry != before
        self._detector.watch(*_list_files(found), as_changed=True)
        if found.loss and before.task and not before.task.loss:
            # A control reopens the loop a moment before it starts the worker.
            self._doubted_until = self._doubted_until or time.monotonic() + _HANDOVER_SECONDS
            if time.monotonic() < self._doubted_until:
                return False
        self._doubted_until = 0.0
        project = found.view.project if found.view else Path(found.task.project)
        branch = "" if found.task.finished else found.task.branch
        self.entry = LoopEntry(
            project, found.view, branch=branch, revision=before.revision + 1, task=found
        )
        return True


def _list_files(found: TaskView) -> list[Path]:
    task, view = found.task, found.view
    paths = [found.files.path]
    if task.loop_id and not task.finished:
        store = locate_loop(task)
        paths += [store.private_state, store.private]
    if view and view.current:
        running = [view.capsules / view.loop.activity.folder] if view.loop.activity else []
        paths += [view.capsules, *running]
    return paths


def _has_died(found: TaskView) -> bool:
    view = found.view
    if view and view.loop.activity and not view.store.run_lock(view.loop).held:
        return True
    return (found.is_owned or bool(found.loss)) and found.is_owned != found.files.is_owned
