"""A board holds everything that the dashboard knows at one moment."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from wrought_tui.text import one_line
from wrought_tui.times import sort_key
from wrought_tui.views.overview import Group, Row, Standing, summarize_loop, summarize_task
from wrought_tui.views.status import LoopView
from wrought_tui.views.tasks import TaskView

EntryKey = tuple[Path, str]
_GROUP_ORDER = {group: place for place, group in enumerate(Group)}


@dataclass(frozen=True)
class LoopEntry:
    """A row of the list: a loop, a task, or an unreadable or empty project."""

    project: Path
    """A task's project is in its worktree, until the task is filed away."""
    view: LoopView | None = None
    problem: str = ""
    branch: str = ""
    revision: int = 0
    """The revision grows when any file changes, even a capsule under an unchanged state."""
    cut_off: str = ""
    """Says that a proof was cut off, and has left old text in the project's files."""
    task: TaskView | None = None
    stands_for: tuple[str, str] = ("", "")
    """The id and the name of a loop or a task that is gone or can't be read."""

    @cached_property
    def checkout(self) -> Path:
        return Path(self.task.task.project) if self.task else self.project

    @cached_property
    def key(self) -> EntryKey:
        """A task keeps its key from the queue to its landing, whichever loop it has."""
        if self.task:
            return self.checkout, identify_task(self.task.name)
        return self.project, self.view.loop.loop_id if self.view else self.stands_for[0]

    @cached_property
    def row(self) -> Row:
        if self.task:
            return summarize_task(self.task)
        if self.view:
            return summarize_loop(self.view)
        name = one_line(self.stands_for[1] or self.project.name, 60)
        if not self.problem:
            why = "Its files are gone." if self.stands_for[0] else "No loop has run here yet."
            return Row(name, Group.FINISHED, Standing("○", "no loop", "muted"), why)
        standing = Standing("!", "cut off" if self.cut_off else "unreadable", "bad")
        group = Group.NEEDS_YOU if os.path.isdir(self.project) else Group.FINISHED
        return Row(name, group, standing, one_line(self.problem, 400))

    @property
    def needs_operator(self) -> bool:
        return self.row.group is Group.NEEDS_YOU

    @property
    def is_current(self) -> bool:
        """A control may still change this loop or task."""
        return not self.task.task.finished if self.task else bool(self.view and self.view.current)

    @property
    def is_placeholder(self) -> bool:
        return not (self.view or self.task)


class Board(NamedTuple):
    entries: tuple[LoopEntry, ...] = ()
    complete: bool = False
    """The board is complete once every project has been read."""
    latest: Mapping[EntryKey, str] = MappingProxyType({})
    """Each working agent's latest action."""

    def find_again(self, view: LoopView) -> LoopView | None:
        """Return the same loop as it is now."""
        views = (entry.view for entry in self.entries if entry.project == view.project)
        return next((v for v in views if v and v.loop.loop_id == view.loop.loop_id), None)

    @property
    def ready_tasks(self) -> list[TaskView]:
        tasks = (entry.task for entry in self.entries if entry.task)
        return [task for task in tasks if task.may_land and not task.is_landing]


def identify_task(name: str) -> str:
    return f"task {name}"


def sort_by_urgency(entries: Iterable[LoopEntry]) -> tuple[LoopEntry, ...]:
    return tuple(sorted(entries, key=_rank_entry))


def _rank_entry(entry: LoopEntry) -> tuple[int, int, float, int]:
    row, task = entry.row, entry.task and entry.task.task
    if entry.is_placeholder:
        return _GROUP_ORDER[row.group], 2 if entry.problem else 4, 0, 0
    # A loop that asks for a decision comes before one that was only abandoned.
    asks = bool(entry.view and entry.view.loop.needs_operator)
    rank = (0 if asks else 1) if entry.is_current else 3
    began = sort_key(task.created_at if task else row.started_at).timestamp()
    return _GROUP_ORDER[row.group], rank, -began, task.position if task else 0
