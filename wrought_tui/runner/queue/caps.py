"""The caps and holds that keep an agent from being launched. None costs budget."""

import time
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task import reasons
from wrought_tui.task.spec import Launch
from wrought_tui.task.state import Task

_STAGGER = 1.0
_FIRST_BACKOFF = 30
_LONGEST_BACKOFF = 30 * 60
_SMALLEST_BUDGET = 1e-6


def find_cap(tasks_folder: Path, launch: Launch) -> reasons.Cap | None:
    """Return why no agent may be launched again in this run."""
    queue = Queue(tasks_folder).read()
    if time.time() >= launch.deadline:
        return reasons.OutOfTime(deadline=launch.deadline)
    if queue.login_error:
        return reasons.LoginFailed(message=queue.login_error)
    if queue.billing_error:
        return reasons.BillingFailed(message=queue.billing_error)
    if queue.held_until >= launch.deadline:
        return reasons.UsageLimit(until=queue.held_until, outlasts_run=True)
    if launch.max_cost is not None:
        spent = _add_costs([task for _, task in _read_batch(tasks_folder, launch)])
        if launch.max_cost - spent < _SMALLEST_BUDGET:
            return reasons.OutOfMoney(spent=spent, limit=launch.max_cost)
    return None


def find_hold(tasks_folder: Path) -> reasons.UsageLimit | None:
    until = Queue(tasks_folder).read().held_until
    return reasons.UsageLimit(until=until) if time.time() < until else None


def hold_for_limit(tasks_folder: Path, resets_at: float | None) -> None:
    """Hold the whole queue, since its agents share a quota. With no reset time, back off."""
    queue = Queue(tasks_folder)
    with queue.locked() as state:
        now = time.time()
        if resets_at and resets_at > now:
            queue.write(state.replace(held_until=max(state.held_until, resets_at + 1)))
        elif state.held_until <= now:
            first = 1 if resets_at else _FIRST_BACKOFF
            until = now + min(first * 2 ** min(state.limits_in_a_row, 20), _LONGEST_BACKOFF)
            queue.write(state.replace(held_until=until, limits_in_a_row=state.limits_in_a_row + 1))


def note_success(tasks_folder: Path) -> None:
    if (queue := Queue(tasks_folder)).read().limits_in_a_row:
        queue.update(limits_in_a_row=0)


def claim_start(tasks_folder: Path) -> bool:
    """Clients that start together can lose their login, so they take turns."""
    queue = Queue(tasks_folder)
    with queue.locked() as state:
        if 0 < state.next_start - time.time() <= _STAGGER:
            return False
        queue.write(state.replace(next_start=time.time() + _STAGGER))
    return True


def reserve_budget(files: TaskFiles, launch: Launch) -> float:
    """Set aside this turn's share of what is left, so that agents at work can't each spend it all.

    Return 0 if the others have taken everything.
    """
    assert launch.max_cost is not None
    with Queue(files.folder.parent).locked():
        batch = _read_batch(files.folder.parent, launch)
        others = [task for other, task in batch if other != files and other.is_owned]
        left = launch.max_cost - _add_costs([task for _, task in batch])
        left -= sum(task.reserved_usd for task in others)
        share = left / (1 + sum(not task.reserved_usd for task in others))
        return files.update(reserved_usd=share if share >= _SMALLEST_BUDGET else 0).reserved_usd


def _add_costs(tasks: list[Task]) -> float:
    return sum(task.total_usage.cost_usd or 0 for task in tasks)


def _read_batch(tasks_folder: Path, launch: Launch) -> list[tuple[TaskFiles, Task]]:
    batch = []
    for files in TaskFiles.list_in(tasks_folder):
        with suppress(UserError):
            if (task := files.read()).launch.batch == launch.batch and not task.finished:
                batch.append((files, task))
    return batch
