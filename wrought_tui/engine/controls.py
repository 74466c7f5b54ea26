"""The operator's controls. The CLI and the dashboard both call these.

Each takes the view that the operator was looking at, and acts on that loop or on none.
"""

import os

from wrought_tui.clients.registry import find_caller
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop import events
from wrought_tui.loop.model import Loop
from wrought_tui.loop.rules import step
from wrought_tui.store.transaction import LoopFile, Superseded, Transition, now
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line, strip_controls
from wrought_tui.views.status import LoopView

_PATIENCE_WITH_A_DYING_RUN = 5.0


def require_operator() -> None:
    if find_caller(os.environ):
        raise UserError(
            "Only the operator may do this, and this is an agent's shell. Ask the user to run "
            "it in a terminal of their own, or from the dashboard."
        )


def _require_current(view: LoopView) -> None:
    if not view.current:
        raise Superseded(f"{view.loop.label} is a past loop, which nothing can change.")


def check(view: LoopView, event: events.Event) -> None:
    """Raises the Problem that `act` would raise on the loop as it was seen. Changes nothing."""
    require_operator()
    _require_current(view)
    step(view.loop, event, now())


def act(view: LoopView, event: events.Event) -> Transition:
    require_operator()
    _require_current(view)
    return LoopFile(view.store).apply(view.loop.loop_id, event)


def cancel(view: LoopView) -> Loop:
    """The one control that an agent may use. Returns when any running process is dead."""
    _require_current(view)
    event = events.Cancel("agent" if find_caller(os.environ) else "operator")
    with view.store.run_lock(view.loop).awaited(_PATIENCE_WITH_A_DYING_RUN):
        return LoopFile(view.store).apply(view.loop.loop_id, event).after


def decline(view: LoopView) -> Loop:
    return act(view, events.Decline()).after


def pause(view: LoopView) -> Loop:
    return act(view, events.Pause()).after


def resume(view: LoopView, *, adopt: bool = False) -> Loop:
    return act(view, events.Resume(adopt)).after


def steer(view: LoopView, text: str) -> Loop:
    return act(view, events.Steer(mask(strip_controls(text)))).after


def extend(view: LoopView, iterations: int) -> Loop:
    return act(view, events.Extend(iterations)).after


def fix_oracle(view: LoopView, note: str, verifier: str = "") -> Loop:
    return act(view, events.FixOracle(mask(strip_controls(note)), verifier.strip())).after


def hand_over(view: LoopView, session_id: str | None = None) -> Loop:
    """With no session named, the next other one that prompts or stops takes the loop."""
    return act(view, events.HandOver(one_line(session_id or "") or None)).after


def rewind(view: LoopView, number: int | None) -> Loop:
    """To iteration `number`, to the start for 0, or for None to before the last rewind."""
    loop = view.loop
    check(view, events.Rewound("", ""))
    target, tree = _checkpoint(loop, number)
    checkpoints = Checkpoints.open(view.project)
    if checkpoints is None or not tree:
        raise UserError(f"There is no checkpoint of {target}. {_kept_checkpoints(loop)}")
    present = checkpoints.snapshot().tree
    checkpoints.changes(present, tree)  # Fails now, and not halfway, if git has discarded it.
    checkpoints.keep(present, loop.loop_id, f"undo-{present[:12]}")
    # Recorded first, so that a rewind that breaks off can be undone too.
    loop = act(view, events.Rewound(target, present)).after
    checkpoints.restore(tree, present)
    return loop


def _checkpoint(loop: Loop, number: int | None) -> tuple[str, str]:
    if number is None:
        return "the files before the last rewind", loop.undo_tree
    if number == 0:
        return "the start", loop.start_tree
    trees = [row.tree for row in loop.attempts if row.iteration == number - 1]
    return f"iteration {number}", trees[-1] if trees else ""


def _kept_checkpoints(loop: Loop) -> str:
    numbers = [0] if loop.start_tree else []
    numbers += [(row.iteration or 0) + 1 for row in loop.attempts if row.tree]
    if not numbers:
        return "This loop has none: they need git, and investigations keep none."
    return f"Choose from {numbers[0]} to {numbers[-1]}."
