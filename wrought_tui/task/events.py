"""What can happen to a task. An event's `reason`, if it has one, becomes the task's."""

from typing import NamedTuple

from wrought_tui.loop.state import Loop
from wrought_tui.task import reasons
from wrought_tui.task.spec import TaskSpec
from wrought_tui.task.state import Rehearsal, Task

# From `run`.


class Relisted(NamedTuple):
    """A `run` lists the task again, and would make this `fresh` record of it."""

    fresh: Task
    head: str
    loop: Loop | None
    has_worktree: bool


class Edited(NamedTuple):
    """The list has changed since its agent was launched. Its loop has taken that in."""

    spec: TaskSpec
    loop: Loop | None


class Replaced(NamedTuple):
    """The list has changed, and its loop can't go on."""

    spec: TaskSpec


class FoundCommits(NamedTuple):
    tip: str


class FoundMerged(NamedTuple):
    reason: reasons.NothingToLand


class KeptWaiting(NamedTuple):
    reason: reasons.Cap | None


# From its worker.


class Started(NamedTuple):
    reason: reasons.Busy


class Prepared(NamedTuple):
    pass


class Held(NamedTuple):
    reason: reasons.UsageLimit | reasons.AgentCrashed | None


class Withdrawn(NamedTuple):
    """Its worker ends before any agent was launched."""

    reason: reasons.DryRun | reasons.RunInterrupted


class LoopRested(NamedTuple):
    pass


class Faulted(NamedTuple):
    reason: reasons.Blockage


# From the operator.


class CancelEarly(NamedTuple):
    """Once it has a loop, it is the loop that is cancelled."""


class Wake(NamedTuple):
    now: float


class Redo(NamedTuple):
    loop: Loop
    iterations: int
    note: str = ""


class EditedByHand(NamedTuple):
    """Its loop is about to grade the worktree as it stands."""


class Reworded(NamedTuple):
    message: str


class Discard(NamedTuple):
    reason: reasons.Saved


# From a rehearsal.


class Rehearse(NamedTuple):
    """The next step of its rehearsal begins."""

    loop: Loop | None
    reason: reasons.Busy


class Rehearsed(NamedTuple):
    rehearsal: Rehearsal


class SentBack(NamedTuple):
    loop: Loop
    rejection: reasons.Rejection


class Outdated(NamedTuple):
    """The operator has taken back its pass, or that of a task that it was redone upon."""


# From `land`. A rehearsal that fails sends the last two as well.


class Land(NamedTuple):
    """The next step of its landing begins."""

    loop: Loop | None
    reason: reasons.Busy


class Published(NamedTuple):
    reason: reasons.Outcome


class Obstructed(NamedTuple):
    reason: reasons.Delay


class Misfit(NamedTuple):
    reason: reasons.Rejection


RunEvent = Relisted | Edited | Replaced | FoundCommits | FoundMerged | KeptWaiting
WorkerEvent = Started | Prepared | Held | Withdrawn | LoopRested | Faulted
Control = CancelEarly | Wake | EditedByHand | Reworded | Redo | Discard | Land | Rehearse
RehearsalEvent = Rehearsed | SentBack | Outdated
Event = RunEvent | WorkerEvent | Control | RehearsalEvent | Published | Obstructed | Misfit
