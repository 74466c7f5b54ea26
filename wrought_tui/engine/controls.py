"""The CLI and the dashboard both call these controls for the operator.

Each takes the view that the operator was looking at, and acts on that loop or on none.
"""

import os

from wrought_tui.clients.registry import find_caller
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop import events
from wrought_tui.loop.machine import step
from wrought_tui.loop.state import Loop
from wrought_tui.store.transaction import LoopFile, Superseded, Transition, now
from wrought_tui.system import swap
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
    """Raise the error that `act` would raise on the loop as it was seen, and change nothing."""
    require_operator()
    _require_current(view)
    step(view.loop, event, now())


def act(view: LoopView, event: events.Event) -> Transition:
    require_operator()
    _require_current(view)
    swap.recover(view.project)
    return LoopFile(view.store).apply(view.loop.loop_id, event)


def cancel(view: LoopView) -> Loop:
    """Cancel the loop, and wait for its process to die. An agent may use this control too."""
    _require_current(view)
    event = events.Cancel("agent" if find_caller(os.environ) else "operator")
    with view.store.run_lock(view.loop).wait_on_exit(_PATIENCE_WITH_A_DYING_RUN):
        loop = LoopFile(view.store).apply(view.loop.loop_id, event).loop
    swap.recover(view.project)
    return loop


def accept(view: LoopView) -> Loop:
    return act(view, events.Accept()).loop


def decline(view: LoopView) -> Loop:
    return act(view, events.Decline()).loop


def pause(view: LoopView) -> Loop:
    return act(view, events.Pause()).loop


def resume(view: LoopView, *, adopt: bool = False) -> Loop:
    return act(view, events.Resume(adopt)).loop


def steer(view: LoopView, text: str) -> Loop:
    return act(view, events.Steer(mask(strip_controls(text)))).loop


def extend(view: LoopView, iterations: int, note: str = "") -> Loop:
    return act(view, events.Extend(iterations, mask(strip_controls(note)))).loop


def fix_oracle(
    view: LoopView, note: str, verifier: str = "", regression: str | None = None
) -> Loop:
    note, regression = mask(strip_controls(note)), regression and regression.strip()
    return act(view, events.FixOracle(note, verifier.strip(), regression)).loop


def hand_over(view: LoopView, session_id: str | None = None) -> Loop:
    """With no session named, the next other one that prompts or stops takes the loop."""
    return act(view, events.HandOver(one_line(session_id or "") or None)).loop


def rewind(view: LoopView, number: int | None) -> Loop:
    """Restore the files of iteration `number`. 0 is the start, and None undoes the last rewind."""
    loop = view.loop
    check(view, events.Rewound("", ""))
    swap.recover(view.project)
    target, tree = _find_checkpoint(loop, number)
    checkpoints = Checkpoints.open(view.project)
    if checkpoints is None or not tree:
        raise UserError(f"There is no checkpoint of {target}. {_describe_checkpoints(loop)}")
    present = checkpoints.snapshot().tree
    checkpoints.changes(present, tree)  # Fails now, and not halfway, if git has discarded it.
    checkpoints.keep(present, loop.loop_id, f"undo-{present[:12]}")
    # Recorded first, so that a rewind that breaks off can be undone too.
    loop = act(view, events.Rewound(target, present)).loop
    checkpoints.restore(tree, present)
    return loop


def _find_checkpoint(loop: Loop, number: int | None) -> tuple[str, str]:
    if number is None:
        return "the files before the last rewind", loop.undo_tree
    if number == 0:
        return "the start", loop.start_tree
    trees = [row.tree for row in loop.attempts if row.iteration == number - 1]
    return f"iteration {number}", trees[-1] if trees else ""


def _describe_checkpoints(loop: Loop) -> str:
    numbers = [0] if loop.start_tree else []
    numbers += [row.number for row in loop.attempts if row.tree]
    if not numbers:
        return "This loop has none: they need git, and investigations keep none."
    return f"Choose from {numbers[0]} to {numbers[-1]}."
