"""Which loop a command means."""

import os
from pathlib import Path

from wrought_tui.cli.options import say
from wrought_tui.clients.registry import caller
from wrought_tui.engine.survey import LoopView, survey
from wrought_tui.loop import words
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.model import Loop
from wrought_tui.loop.times import sort_key

NO_LOOP = 'No loop in {}. Start one, for example: wrought-tui start test-fix --verifier "pytest"'


def likeliest(views: tuple[LoopView, ...]) -> list[LoopView]:
    """The caller's own open loop, else the open ones, else the one that started last."""
    agent = caller(os.environ)
    open_ones = [view for view in views if view.loop.active]
    session_id = agent and agent.session_id
    own = [view for view in open_ones if session_id and view.loop.session_id == session_id]
    latest = sorted(views, key=lambda view: sort_key(view.loop.started_at), reverse=True)
    return own or open_ones or latest[:1]


def choose(project: Path, loop_id: str | None) -> LoopView:
    found = survey(project, past=loop_id is not None)
    if loop_id is None:
        matches = likeliest(found.loops)
    else:
        matches = [view for view in found.loops if view.loop.loop_id == loop_id]
    if len(matches) == 1:
        return matches[0]
    if found.problems or not found.loops:
        raise Problem(" ".join(found.problems) or NO_LOOP.format(project))
    choices = "; ".join(f"{v.loop.label}, {v.loop.status}" for v in (matches or found.loops)[:8])
    fault = "Several loops are open" if loop_id is None else f"There is no loop {loop_id}"
    raise Problem(f"{fault}. Choose one with --loop ID: {choices}")


def tell(loop: Loop, done: str = "") -> None:
    """The usual end of a control: what was done, and where the loop now stands."""
    say(done)
    say(words.status_line(loop))
    say(words.way_on(loop))
    say(words.delivery(loop))
