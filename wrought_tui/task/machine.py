"""Every change to a task's state: `step(task, event) -> (task, effects)`.

The first move that fits is made. The rules run nothing: `engine/tasks.py` stores the task, and then
carries out the effects. A worker's death is no event, since a killed process sends none.
`situation.py` infers it from the free lock.
"""

from collections.abc import Callable
from enum import Enum, auto
from typing import Any, NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.task import events as e
from wrought_tui.task import messages, rules
from wrought_tui.task.state import AT_WORK, FINISHED, Task, TaskState


class Effect(Enum):
    START_WORKER = auto()
    LIFT_CAP = auto()
    """Resume the loop, if a cap has paused it."""
    NOTIFY = auto()


class TaskMove(NamedTuple):
    event: type
    states: tuple[TaskState, ...]
    leads_to: TaskState | None
    """None keeps the state and the reason."""
    change: Callable[[Task, Any], Task] | None = None
    effects: tuple[Effect, ...] = ()
    when: Callable[[Task, Any], bool] | None = None


QUEUED, PREPARING, WORKING, RESTING, BLOCKED, CANCELLED, *_LATER = TaskState
REHEARSING, LANDING, REJECTED, LANDED, DISCARDED = _LATER
START_WORKER, LIFT_CAP, NOTIFY = Effect
# A killed worker leaves a task in any of these, whatever its loop has reached.
OPEN = (*AT_WORK, RESTING, BLOCKED, REHEARSING)
AT_REST = (RESTING, REHEARSING)
UNFINISHED = tuple(state for state in TaskState if state not in FINISHED)

# fmt: off
MOVES = (
    # `run` and its scheduler.
    TaskMove(e.Relisted, FINISHED, QUEUED, rules.renew, when=rules.is_new_work),
    TaskMove(e.Relisted, (LANDED,), QUEUED, rules.renew, when=rules.was_never_begun),
    TaskMove(e.Relisted, (*AT_WORK, BLOCKED), QUEUED, rules.take_up, (LIFT_CAP,)),
    TaskMove(e.Relisted, AT_REST, QUEUED, rules.take_up, (LIFT_CAP,), when=rules.has_work),
    TaskMove(e.Relisted, AT_REST, None, rules.take_up),
    TaskMove(e.Relisted, (REJECTED,), RESTING, rules.take_launch, when=rules.is_held_by_hooks),
    TaskMove(e.Relisted, (CANCELLED, LANDING, REJECTED), None, rules.take_launch),
    TaskMove(e.Edited, (*OPEN, LANDING, REJECTED), QUEUED, rules.reopen, when=rules.is_reopened),
    TaskMove(e.Edited, UNFINISHED, None, rules.take_edits),
    TaskMove(e.Replaced, UNFINISHED, QUEUED, rules.start_over),
    TaskMove(e.FoundCommits, (QUEUED, RESTING), QUEUED, rules.import_commits),
    TaskMove(e.FoundMerged, (QUEUED,), LANDED),
    TaskMove(e.KeptWaiting, (QUEUED,), QUEUED),

    # Its worker.
    TaskMove(e.Started, AT_WORK, PREPARING),
    TaskMove(e.Prepared, AT_WORK, WORKING),
    TaskMove(e.Held, (WORKING,), WORKING),
    TaskMove(e.Withdrawn, AT_WORK, QUEUED),
    TaskMove(e.LoopRested, OPEN, RESTING),
    TaskMove(e.Faulted, OPEN, BLOCKED, effects=(NOTIFY,)),

    # The operator.
    TaskMove(e.CancelEarly, (*OPEN, CANCELLED), CANCELLED),
    TaskMove(e.Wake, (*OPEN, CANCELLED), QUEUED, rules.extend_deadline, (START_WORKER,)),
    TaskMove(e.EditedByHand, (*OPEN, LANDING, REJECTED), QUEUED, rules.outdate),
    TaskMove(e.Reworded, (*AT_REST, LANDING, REJECTED), RESTING, rules.reword, (START_WORKER,)),
    TaskMove(e.Redo, (REJECTED,), QUEUED, rules.begin_anew),
    TaskMove(e.Discard, UNFINISHED, DISCARDED),

    # A rehearsal.
    TaskMove(e.Rehearse, (*OPEN, LANDING), REHEARSING, rules.forget_rehearsal, when=rules.has_pass),
    TaskMove(e.Rehearsed, AT_REST, RESTING, rules.note_rehearsal),
    TaskMove(e.SentBack, AT_REST, QUEUED, rules.send_back),
    TaskMove(e.Outdated, (*AT_REST, REJECTED), RESTING, rules.outdate, (START_WORKER,)),

    # `land`.
    TaskMove(e.Land, (*OPEN, LANDING, REJECTED), LANDING, when=rules.has_pass),
    TaskMove(e.Published, (*OPEN, LANDING), LANDED, rules.note_outcome),
    TaskMove(e.Obstructed, (*AT_REST, LANDING), RESTING),
    TaskMove(e.Misfit, (*AT_REST, LANDING), REJECTED, rules.forget_rehearsal, (NOTIFY,)),
)
# fmt: on


def step(task: Task, event: e.Event) -> tuple[Task, tuple[Effect, ...]]:
    """Apply one event. A control that fits no move raises UserError."""
    for move in MOVES:
        fits = move.event is type(event) and task.state in move.states
        if fits and (move.when is None or move.when(task, event)):
            task = move.change(task, event) if move.change else task
            if move.leads_to:
                reason = getattr(event, "reason", None)
                task = task.model_copy(update={"state": move.leads_to, "reason": reason})
            return task, move.effects
    if isinstance(event, e.Control):
        raise UserError(messages.explain_illegal_move(task, event))
    return task, ()  # A control has overtaken the process that sent it.
