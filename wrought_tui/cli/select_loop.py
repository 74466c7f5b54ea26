"""Which loop a command means."""

import os
import re
from pathlib import Path

from wrought_tui.cli.options import say
from wrought_tui.clients.registry import find_caller
from wrought_tui.engine.controls import is_operator
from wrought_tui.errors import UserError
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.state import Loop
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system import swap
from wrought_tui.task.spec import NAME_PATTERN
from wrought_tui.times import sort_key
from wrought_tui.views.status import LoopView, read_project, read_worktrees
from wrought_tui.views.tasks import TaskView, find_checkout, read_task, read_tasks

NO_LOOP = 'No loop in {}. Start one, for example: wrought-tui start test-fix --verifier "pytest"'


def find_likeliest(views: tuple[LoopView, ...]) -> list[LoopView]:
    """Return the caller's own open loop, else the open ones, else the one that started last."""
    agent = find_caller(os.environ)
    open_ones = [view for view in views if view.loop.active]
    session_id = agent and agent.session_id
    own = [view for view in open_ones if session_id and view.loop.session.id == session_id]
    latest = sorted(views, key=lambda view: sort_key(view.loop.started_at), reverse=True)
    return own or open_ones or latest[:1]


def find_task(project: Path, name: str | None) -> TaskView | None:
    """Return the task of this name, if there is one."""
    if not (name and re.fullmatch(NAME_PATTERN, name)):
        return None
    files = TaskFiles.named(find_checkout(project), name)
    return read_task(files) if files.path.exists() else None


def select_loop(project: Path, loop_id: str | None) -> LoopView:
    found = read_project(project, past=loop_id is not None)
    views = found.loops
    matches = _match(views, loop_id)
    if not matches and (task := find_task(project, loop_id)):
        if task.view is None:
            raise UserError(f"Task {task.name} has no loop: it is {task.state}. {task.reason}")
        return task.view
    # An agent's `cancel` must not reach a loop in another checkout by default.
    if not (matches or found.problems) and (loop_id or is_operator()):
        views = (*views, *_read_elsewhere(project))
        # Among several checkouts, the loop that started last is no likelier than another.
        is_any_open = any(view.loop.active for view in views)
        matches = _match(views, loop_id) if loop_id or is_any_open else list(views)
    if len(matches) == 1:
        return matches[0]
    if found.problems or not views:
        raise UserError(" ".join(found.problems) or NO_LOOP.format(project))
    choices = "; ".join(f"{v.loop.label}, {v.loop.status}" for v in (matches or views)[:8])
    fault = "Several loops could be meant" if loop_id is None else f"There is no loop {loop_id}"
    raise UserError(f"{fault}. Choose one with --loop ID: {choices}")


def _match(views: tuple[LoopView, ...], loop_id: str | None) -> list[LoopView]:
    if loop_id is None:
        return find_likeliest(views)
    return [view for view in views if view.loop.loop_id == loop_id]


def _read_elsewhere(project: Path) -> list[LoopView]:
    """Return the loops of the project's tasks, and of its other worktrees."""
    tasks = [found.view for found in read_tasks(find_checkout(project), []) if found.view]
    return tasks + [view for other in read_worktrees(project) for view in other.loops]


def print_outcome(loop: Loop, done: str = "") -> None:
    """Print what was done, and where the loop now stands."""
    say(done)
    say("\n".join(swap.report_kept_files(Path(loop.checkout))))
    say(to_operator.format_status(loop))
    say(to_operator.suggest_next_step(loop))
    say(to_operator.describe_delivery(loop))
