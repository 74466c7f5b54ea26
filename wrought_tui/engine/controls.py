"""The CLI and the dashboard both call these controls for the operator.

Each takes the view that the operator was looking at, and acts on that loop or on none.
"""

import os

from wrought_tui.clients.registry import AGENT_VARIABLE, VERIFIER_VARIABLE, find_caller
from wrought_tui.engine import tasks
from wrought_tui.engine.grading.regression import derive_regression
from wrought_tui.errors import UserError
from wrought_tui.evidence.selection import runs_whole_suite
from wrought_tui.loop import events
from wrought_tui.loop.machine import step
from wrought_tui.loop.rules.on_operator import MAX_NOTE
from wrought_tui.loop.state import Loop
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.store.transaction import LoopFile, Superseded, Transition, now
from wrought_tui.system import swap
from wrought_tui.system.locks import take_lock
from wrought_tui.system.masking import mask
from wrought_tui.task.events import EditedByHand, Redo, Reworded
from wrought_tui.task.next_steps import is_for_task
from wrought_tui.text import one_line, strip_controls
from wrought_tui.views.status import LoopView

_PATIENCE_WITH_A_DYING_RUN = 5.0
_OUR_MARKERS = (VERIFIER_VARIABLE, AGENT_VARIABLE)


def is_operator() -> bool:
    return not (find_caller(os.environ) or any(map(os.environ.get, _OUR_MARKERS)))


def require_operator() -> None:
    if not is_operator():
        signs = [name for name, value in os.environ.items() if value and find_caller({name: value})]
        signs += filter(os.environ.get, _OUR_MARKERS)
        raise UserError(
            f"Only the operator may do this, and {signs[0]} marks this as an "
            "agent's shell. Ask the user to run it in a terminal of their own."
        )


def _require_current(view: LoopView) -> None:
    if not view.current:
        if view.task and view.task.finished:
            raise Superseded(
                f"Task {view.task.name} was {view.task.state}, so nothing can change it."
            )
        raise Superseded(f"{view.loop.label} is a past loop, which nothing can change.")


def check(view: LoopView, event: events.Event) -> None:
    """Raise the error that `act` would raise on the loop as it was seen, and change nothing."""
    require_operator()
    _require_current(view)
    if not _is_for_task(view, event):
        step(view.loop, event, now())


def act(view: LoopView, event: events.Event) -> Transition:
    require_operator()
    _require_current(view)
    swap.recover(view.project)
    transition = LoopFile(view.store).apply(view.loop.loop_id, event)
    tasks.follow_loop(view, transition.loop)
    return transition


def _is_for_task(view: LoopView, event: events.Event) -> bool:
    if not (view.task and view.current):
        return False
    return is_for_task(_find_task(view).read_situation(view.loop), event)


def _find_task(view: LoopView) -> TaskFiles:
    return TaskFiles.of_worktree(view.project)


def cancel(view: LoopView) -> Loop:
    """Cancel the loop, and wait for its process to die. An agent may use this control too."""
    _require_current(view)
    event = events.Cancel("operator" if is_operator() else "agent")
    with view.store.run_lock(view.loop).wait_on_exit(_PATIENCE_WITH_A_DYING_RUN):
        loop = LoopFile(view.store).apply(view.loop.loop_id, event).loop
    tasks.follow_loop(view, loop)
    swap.recover(view.project)
    return loop


def accept(view: LoopView) -> Loop:
    return act(view, events.Accept()).loop


def decline(view: LoopView) -> Loop:
    return act(view, events.Decline()).loop


def dismiss(view: LoopView) -> Loop:
    return act(view, events.Dismiss()).loop


def pause(view: LoopView) -> Loop:
    return act(view, events.Pause()).loop


def resume(view: LoopView, *, adopt: bool = False) -> Loop:
    if not _is_for_task(view, events.Resume()):
        return act(view, events.Resume(adopt)).loop
    require_operator()
    tasks.wake(_find_task(view))
    return view.loop


def steer(view: LoopView, text: str) -> Loop:
    return act(view, events.Steer(mask(strip_controls(text)))).loop


def extend(view: LoopView, iterations: int, note: str = "") -> Loop:
    event = events.Extend(iterations, mask(strip_controls(note)))
    if not _is_for_task(view, event):
        return act(view, event).loop
    check(view, event)
    tasks.send(_find_task(view), Redo(view.loop, iterations, event.note))
    tasks.wake(_find_task(view))
    return view.loop


def regrade(view: LoopView) -> None:
    """Have a worker grade and prove the task's worktree as it stands."""
    check(view, events.Regrade())
    files = _find_task(view)
    if (lock := take_lock(files.owner_lock, _PATIENCE_WITH_A_DYING_RUN)) is None:
        raise UserError("The task is busy. Try again when it rests.")
    try:
        swap.recover(view.project)
        tasks.send(files, EditedByHand())
        LoopFile(view.store).apply(view.loop.loop_id, events.Regrade())
    finally:
        os.close(lock)
    tasks.start_worker(files)
    tasks.outdate_later(files.read())


def reword(view: LoopView, message: str) -> None:
    """Give the task's commit this message. An empty one brings back the agent's."""
    require_operator()
    _require_current(view)
    if not view.task:
        raise UserError("Only a task has a commit to word.")
    if len(message) > MAX_NOTE:
        raise UserError(f"The message is over {MAX_NOTE:,} characters. Shorten it.")
    if _find_task(view).read_situation().is_landing:
        raise UserError("It is being landed. Wait for the outcome.")
    tasks.send(_find_task(view), Reworded(mask(strip_controls(message)).strip()))


def fix_oracle(
    view: LoopView, note: str, verifier: str = "", regression: str | None = None
) -> Loop:
    note, regression = mask(strip_controls(note)), regression and regression.strip()
    verifier = verifier.strip()
    derived = derive_regression(view.store.root, verifier)
    event = events.FixOracle(note, verifier, regression, derived, runs_whole_suite(verifier))
    return act(view, event).loop


def hand_over(view: LoopView, session_id: str | None = None) -> Loop:
    """With no session named, the next other one that prompts or stops takes the loop."""
    return act(view, events.HandOver(one_line(session_id or "") or None)).loop
