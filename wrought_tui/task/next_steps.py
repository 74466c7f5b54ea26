"""What the operator can do about a task. Commands, sentences and keys only render this."""

from wrought_tui.loop import events
from wrought_tui.loop.next_steps import NextStep, Verb, list_loop_steps
from wrought_tui.loop.phases import Phase
from wrought_tui.task.reasons import HookBlocked, Loss
from wrought_tui.task.rules import is_landable
from wrought_tui.task.situation import Situation
from wrought_tui.task.state import TaskState


def list_next_steps(found: Situation) -> list[NextStep]:
    """Return the steps that move it on, the likeliest first."""
    task, loop = found.task, found.loop
    if task.finished or found.is_landing:
        return []
    if task.state is TaskState.REJECTED and loop:
        again = [Verb.LAND_AGAIN] * is_landable(loop)
        is_held = again and isinstance(task.reason, HookBlocked)
        verbs = [*again, Verb.OPEN_PR] if is_held else [Verb.REDO, *again]
    elif found.loss is Loss.LOOP or task.state is TaskState.REJECTED:
        verbs = []
    elif found.is_edited and not found.loss:
        verbs = [Verb.RERUN]
    elif found.may_land or (task.state is TaskState.LANDING and loop and not loop.rewound):
        return [NextStep(Verb.LAND)]
    elif task.state is TaskState.CANCELLED:
        verbs = [Verb.RESUME] if not loop or loop.active else []
    elif task.state is TaskState.LANDING:
        verbs = [Verb.UNDO_REWIND] if loop else [Verb.LAND]
    elif task.state is TaskState.BLOCKED:
        verbs = [Verb.RUN_AGAIN, Verb.RETRY]
    elif found.loss or (loop and loop.paused_by_cap):
        verbs = [Verb.RUN_AGAIN, Verb.RESUME]
    elif loop and (loop.active or loop.needs_operator):
        return list_loop_steps(loop)
    elif loop:
        return [*list_loop_steps(loop), NextStep(Verb.DISCARD)]
    else:
        return []
    return [*map(NextStep, verbs), NextStep(Verb.DISCARD)]


def is_for_task(found: Situation, control: events.Event) -> bool:
    """Tell a control that concerns the task's worker from one that changes its loop."""
    loop = found.loop
    if isinstance(control, events.Extend):
        return found.task.state is TaskState.REJECTED
    if not isinstance(control, events.Resume) or found.task.finished:
        return False
    is_stuck = found.needs_operator or found.task.state is TaskState.CANCELLED
    is_blocked = bool(found.loss) or found.task.state is TaskState.BLOCKED
    if loop and loop.phase is not Phase.WORKING:
        return is_blocked and loop.phase is not Phase.PAUSED
    return is_stuck or not loop or found.task.launch.dry_run
