"""The CLI and the dashboard both call these controls for the operator.

Each takes the view that the operator was looking at, and acts on that loop or on none.
"""

import os

from wrought_tui.clients.registry import VERIFIER_VARIABLE, find_caller
from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.machine import step
from wrought_tui.loop.state import Loop
from wrought_tui.store.transaction import LoopFile, Superseded, Transition, now
from wrought_tui.system import swap
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line, strip_controls
from wrought_tui.views.status import LoopView

_PATIENCE_WITH_A_DYING_RUN = 5.0


def is_operator() -> bool:
    return not (find_caller(os.environ) or os.environ.get(VERIFIER_VARIABLE))


def require_operator() -> None:
    if not is_operator():
        signs = [name for name, value in os.environ.items() if value and find_caller({name: value})]
        raise UserError(
            f"Only the operator may do this, and {(*signs, VERIFIER_VARIABLE)[0]} marks this as an "
            "agent's shell. Ask the user to run it in a terminal of their own."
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
    event = events.Cancel("operator" if is_operator() else "agent")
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
