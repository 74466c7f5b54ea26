"""Reads a project's loops for `status` and the dashboard. It changes no file."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop.phases import Status
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.store import caches, capsules
from wrought_tui.store.layout import Store
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.task.messages import LOSSES
from wrought_tui.task.reasons import Loss
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_names, pluralize
from wrought_tui.times import parse_time, sort_key

STALE_AFTER = 600
_REWOUND = "Files changed since verified: the operator rewound them."


class LoopView(NamedTuple):
    store: Store
    loop: Loop
    capsules: Path
    current: bool = True
    """A past loop is known only from its capsules, and no control applies to it."""
    stale: str = ""
    """Why the agent seems to be gone."""
    visitors: caches.Visitors | None = None
    """These other sessions stopped here, and were ignored."""
    task: Task | None = None
    edited: tuple[str, ...] = ()
    """These files have changed since its pass. Few readers pay git to learn that."""

    @property
    def project(self) -> Path:
        return self.store.root

    @property
    def has_fix_in_place(self) -> bool:
        """The loop has passed, and its folder should still hold the files that were verified."""
        loop = self.loop
        is_resting = not self.task or self.task.state is TaskState.RESTING
        is_recorded = loop.settled_tree or loop.proof is not Proof.UNCHECKED
        is_void = loop.rewound or loop.untrusted
        return bool(self.current and is_resting and loop.proof and is_recorded and not is_void)

    @property
    def edits(self) -> str:
        names = join_names(self.edited)
        where = "in its worktree" if self.task else "of the fix"
        return f"Files {where} have changed since: {names}." if self.edited else ""

    @property
    def needs_operator(self) -> bool:
        """Every screen, count and `status --json` shares this one definition."""
        loop = self.loop
        blocked = bool(self.task and self.task.state in (TaskState.BLOCKED, TaskState.REJECTED))
        return self.current and (
            loop.needs_operator or loop.is_given_up or blocked or bool(self.stale)
        )

    @property
    def cost_usd(self) -> float | None:
        """Only a task's client reports what its agent has cost."""
        cost = self.task.total_usage.cost_usd if self.task else None
        return None if cost is None else round(cost + (self.loop.escalation.cost_usd or 0), 6)

    @property
    def warnings(self) -> tuple[str, ...]:
        """The loop's own warnings, and those that follow from the present."""
        derived = [f"The loop is stale: {self.stale}."] if self.stale else []
        derived += [_REWOUND] * self.loop.rewound + [self.edits] * bool(self.edited)
        if self.visitors and self.visitors.stops:
            derived.append(
                f"Ignored {pluralize(self.visitors.stops, 'stop')} from other sessions, last from "
                f"{self.visitors.sessions[0]}. `wrought-tui handover` passes the loop on."
            )
        own = (*self.loop.warnings, *(self.task.warnings if self.task else ()))
        return tuple(dict.fromkeys((*own, *derived)))


class ProjectView(NamedTuple):
    path: Path
    loops: tuple[LoopView, ...] = ()
    """The current loop comes first, then investigations, then past loops, newest first."""
    problems: tuple[str, ...] = ()


def read_project(root: Path, *, past: bool = False) -> ProjectView:
    if not os.path.isdir(root):
        return ProjectView(root, problems=(f"{root} is gone.",))
    problems: list[str] = []
    loops = [
        *_read_views([Store(root)], problems),
        *_read_views(Store.investigations(root), problems),
    ]
    if cut_off := swap.describe_cut_off_swap(root):
        problems.append(cut_off)
    if past:
        shown = {view.loop.loop_id for view in loops}
        loops += [view for view in read_past_loops(root) if view.loop.loop_id not in shown]
    return ProjectView(root, tuple(loops), tuple(problems))


def list_worktrees(root: Path) -> list[Path]:
    """Return the project's other worktrees, but not those of tasks, which are read as tasks."""
    return [other for other in queries.other_worktrees(root) if not Store(other).is_task]


def read_worktrees(root: Path) -> list[ProjectView]:
    return list(map(read_project, list_worktrees(root)))


def read_investigations(root: Path) -> list[LoopView]:
    return _read_views(Store.investigations(root), [])


def read_past_loops(root: Path) -> list[LoopView]:
    found = (
        (folder, capsules.read_finished(folder)) for folder in capsules.find_finished_folders(root)
    )
    return _sort_newest_first(
        [LoopView(Store(root), loop, at, False) for at, loop in found if loop]
    )


def read_view(store: Store) -> LoopView | None:
    loop = LoopFile(store).read()
    if loop is None:
        return None
    if loop.task and store.is_task:
        return _add_task(LoopView(store, loop, store.capsules(loop)))
    visitors = caches.read_visitors(store, loop.loop_id) if loop.active else None
    view = LoopView(store, loop, store.capsules(loop), visitors=visitors)
    return view._replace(stale=why_stale(view))


def _add_task(view: LoopView) -> LoopView:
    files = TaskFiles.of_worktree(view.project)
    task = files.read()
    view = view._replace(task=task, current=task.loop_id == view.loop.loop_id and not task.finished)
    return view._replace(stale=why_stale(view))


def _read_views(stores: list[Store], problems: list[str]) -> list[LoopView]:
    views = []
    for store in stores:
        try:
            views.append(read_view(store))
        except (UserError, OSError) as error:
            problems.append(describe_error(error))
    return _sort_newest_first([view for view in views if view])


def _sort_newest_first(views: list[LoopView]) -> list[LoopView]:
    def started(view: LoopView) -> tuple[object, int]:
        # Start times are whole seconds. The ignore file is written once, when a store is made.
        with suppress(OSError):
            return sort_key(view.loop.started_at), (
                view.store.private / ".gitignore"
            ).stat().st_mtime_ns
        return sort_key(view.loop.started_at), 0

    return sorted(views, key=started, reverse=True)


def why_stale(view: LoopView) -> str:
    loop = view.loop
    if not loop.active:
        return ""
    if view.task:
        loss = TaskFiles.of_worktree(view.project).read_situation(loop).loss
        return LOSSES[loss] if loss in (Loss.WORKER, Loss.RUN) and loss else ""
    if loop.session.id is None:
        return _explain_no_agent(loop)
    if loop.session.pid and not _is_alive(loop.session.pid):
        return "the agent's process is gone"
    if loop.status is not Status.RUNNING or loop.session.waiting:
        return ""
    try:
        last_sign = os.stat(loop.session.transcript_path).st_mtime
    except (OSError, ValueError):
        moment = parse_time(loop.session.last_stop_at)
        last_sign = moment.timestamp() if moment else time.time()
    return "no sign of the agent for ten minutes" if time.time() - last_sign > STALE_AFTER else ""


def _explain_no_agent(loop: Loop) -> str:
    if loop.status is not Status.RUNNING or loop.session.waiting:
        return ""
    since = parse_time(loop.history[-1].timestamp if loop.history else loop.started_at)
    waited = (
        time.time() - since.timestamp() - ((loop.baseline and loop.baseline.seconds) or 0)
        if since
        else 0
    )
    return "no agent has stopped for it in ten minutes" if waited > STALE_AFTER else ""


def _is_alive(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (ProcessLookupError, OverflowError):
        return False
    except PermissionError:
        pass
    return True
