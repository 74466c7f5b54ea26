"""This module decides which loop a command means."""

import os
from pathlib import Path

from wrought_tui.cli.options import say
from wrought_tui.clients.registry import find_caller
from wrought_tui.errors import UserError
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.state import Loop
from wrought_tui.times import sort_key
from wrought_tui.views.status import LoopView, read_project

NO_LOOP = 'No loop in {}. Start one, for example: wrought-tui start test-fix --verifier "pytest"'


def find_likeliest(views: tuple[LoopView, ...]) -> list[LoopView]:
    """Return the caller's own open loop, else the open ones, else the one that started last."""
    agent = find_caller(os.environ)
    open_ones = [view for view in views if view.loop.active]
    session_id = agent and agent.session_id
    own = [view for view in open_ones if session_id and view.loop.session.id == session_id]
    latest = sorted(views, key=lambda view: sort_key(view.loop.started_at), reverse=True)
    return own or open_ones or latest[:1]


def select_loop(project: Path, loop_id: str | None) -> LoopView:
    found = read_project(project, past=loop_id is not None)
    if loop_id is None:
        matches = find_likeliest(found.loops)
    else:
        matches = [view for view in found.loops if view.loop.loop_id == loop_id]
    if len(matches) == 1:
        return matches[0]
    if found.problems or not found.loops:
        raise UserError(" ".join(found.problems) or NO_LOOP.format(project))
    choices = "; ".join(f"{v.loop.label}, {v.loop.status}" for v in (matches or found.loops)[:8])
    fault = "Several loops are open" if loop_id is None else f"There is no loop {loop_id}"
    raise UserError(f"{fault}. Choose one with --loop ID: {choices}")


def print_outcome(loop: Loop, done: str = "") -> None:
    """Print what was done, and where the loop now stands."""
    say(done)
    say(to_operator.format_status(loop))
    say(to_operator.suggest_next_step(loop))
    say(to_operator.describe_delivery(loop))
