"""The state machine makes every change to a loop: `step(loop, event, now) -> (loop, effect)`.

MOVES lists every legal move. Tests try thousands of event orders against four promises:

- a loop passes only after a passing run;
- the counter never exceeds the budget, and only the operator raises the budget;
- a model answers at most one escalation;
- nothing revives a cancelled loop, and only the operator reopens a pass.

The rules run nothing. They return an effect, and the engine carries it out. A process reports
back with its activity's serial, so a control that ends the activity also voids its result.
Loading is the one way round this table: `store/state_file.py` gives a phase to a state file
that someone else wrote.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop import events as e
from wrought_tui.loop.effects import Answer, DropResult, RuleResult
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.phases import ENDED, GRADING, OPEN, Phase
from wrought_tui.loop.rules import on_operator, on_redline, on_result, on_session, on_worker
from wrought_tui.loop.state import Loop


class Move(NamedTuple):
    event: type
    phases: tuple[Phase, ...]
    rule: Callable[[Loop, Any, str], RuleResult]
    leads_to: tuple[Phase, ...] = ()
    """The rule leaves the loop in one of these phases, or in the one that it was in."""


ANY = tuple(Phase)
WORKING, BASELINE, VERIFYING, PAUSED, OFFERED, RERUNNING, ASKING, MANUAL = OPEN
EXHAUSTED, PASSED, CANCELLED = ENDED

# fmt: off
MOVES = (
    # The session that owns the loop.
    Move(e.AgentStopped, (WORKING,), on_session.grade_stop, (VERIFYING, PAUSED, PASSED, EXHAUSTED)),
    Move(e.AgentStopped, GRADING, on_session.await_run),
    Move(e.AgentStopped, (MANUAL,), on_session.take_manual_reply, (PAUSED, EXHAUSTED)),
    Move(e.AgentStopped, (PAUSED, OFFERED, RERUNNING, ASKING, *ENDED), on_session.allow_rest),
    Move(e.AgentIdle, (MANUAL,), on_session.note_manual_idle, (EXHAUSTED,)),
    Move(e.AgentIdle, tuple(p for p in ANY if p is not MANUAL), on_session.note_idle),
    Move(e.Prompted, ANY, on_session.join_prompt),
    Move(e.UsedTool, ANY, on_session.join_tool_call),
    Move(e.DeliverMessages, ANY, on_session.deliver_messages),

    # The worker that drives a task's loop.
    Move(e.TurnBegan, ANY, on_worker.begin_turn),
    Move(e.TurnWithheld, (WORKING,), on_worker.pause_task, (PAUSED,)),
    Move(e.TurnWithheld, tuple(p for p in ANY if p is not WORKING), on_worker.waive_account),

    # The processes that the engine runs.
    Move(e.BaselineBegan, (WORKING,), on_result.begin_baseline, (BASELINE,)),
    Move(e.MarkerTaken, OPEN, on_result.note_marker),
    Move(e.StepBegan, (*GRADING, RERUNNING), on_result.begin_step),
    Move(e.BaselineFinished, (BASELINE,), on_result.finish_baseline, (WORKING, PAUSED)),
    Move(e.BaselineFinished, (VERIFYING,), on_result.note_baseline),
    Move(e.RunFinished, (VERIFYING,), on_result.finish_iteration,
         (WORKING, PAUSED, OFFERED, PASSED, EXHAUSTED, CANCELLED)),
    Move(e.Interrupted, GRADING, on_result.interrupt_run, (WORKING, PAUSED)),
    Move(e.Interrupted, (RERUNNING, ASKING), on_redline.interrupt, (OFFERED,)),
    Move(e.RerunsFinished, (RERUNNING,), on_redline.finish_reruns, (OFFERED,)),
    Move(e.RedlineAnswered, (ASKING,), on_redline.finish_asking, (WORKING, OFFERED, EXHAUSTED)),

    # The operator.
    Move(e.Cancel, OPEN, on_operator.cancel, (CANCELLED,)),
    Move(e.Pause, (WORKING,), on_operator.pause, (PAUSED,)),
    Move(e.Pause, GRADING, on_operator.pause_after_run),
    Move(e.Resume, (PAUSED, WORKING), on_operator.resume, (WORKING,)),
    Move(e.Resume, GRADING, on_operator.withdraw_pause),
    Move(e.Steer, OPEN, on_operator.steer),
    Move(e.Extend, (WORKING, *GRADING, PAUSED), on_operator.extend),
    Move(e.Extend, (OFFERED, RERUNNING, EXHAUSTED), on_operator.reopen, (WORKING,)),
    Move(e.Extend, (PASSED,), on_operator.send_pass_back, (WORKING,)),
    Move(e.Regrade, (PAUSED, OFFERED, EXHAUSTED, PASSED), on_operator.regrade, (WORKING,)),
    Move(e.Revise, (WORKING, PAUSED, OFFERED, EXHAUSTED, PASSED), on_operator.revise, (WORKING,)),
    Move(e.Accept, (PASSED,), on_operator.accept),
    Move(e.Dismiss, (EXHAUSTED,), on_operator.dismiss),
    Move(e.FixOracle, OPEN, on_operator.fix_oracle, (WORKING,)),
    Move(e.Rewound, (PAUSED, OFFERED, MANUAL, *ENDED), on_operator.note_rewind),
    Move(e.HandOver, (WORKING, PAUSED, OFFERED, RERUNNING, ASKING), on_operator.hand_over),
    Move(e.Approve, (OFFERED,), on_redline.approve, (ASKING, MANUAL)),
    Move(e.Rerun, (OFFERED,), on_redline.rerun, (RERUNNING,)),
    Move(e.Decline, (OFFERED, RERUNNING, MANUAL), on_redline.decline, (EXHAUSTED,)),
)
# fmt: on
_MOVE_FOR = {(phase, move.event): move for move in MOVES for phase in move.phases}


def step(loop: Loop, event: e.Event, now: str) -> RuleResult:
    """Apply one event. A control that is no legal move raises UserError."""
    if isinstance(event, e.SessionEvent):
        if loop.untrusted or not loop.belongs_to(event.sender.id):
            return loop, Answer()
        if isinstance(event, e.AgentStopped) and (seen := on_session.skip_repeat(loop, event)):
            return seen
    elif isinstance(event, e.ActivityEvent):
        if not loop.activity or loop.activity.serial != event.serial:
            return loop, DropResult()
    elif loop.untrusted and not isinstance(event, e.Cancel):
        if not (isinstance(event, e.Resume) and event.adopt):
            raise UserError(f"{to_operator.UNTRUSTED} {to_operator.suggest_next_step(loop)}")
        loop = loop.replace(untrusted=False)
        if not loop.active:
            return loop, Answer()

    move = _MOVE_FOR.get((loop.phase, type(event)))
    if move is None:
        raise UserError(to_operator.explain_illegal_move(loop, event))
    after, effect = move.rule(loop, event, now)
    assert after.phase in (loop.phase, *move.leads_to), f"{move} led to {after.phase}"
    return on_worker.keep_for_worker(after, effect) if after.task else (after, effect)
