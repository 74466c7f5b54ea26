"""Every change to a loop: `step(loop, event, now) -> (loop, answer)`.

No clock, file or process is in here, so tests can try thousands of event orders. They hold
the rules to four promises:

- `passed` follows only a passing run (`runs.passed` is the one place that sets it);
- the counter never exceeds the budget, and only an operator's grant raises the budget;
- a model answers at most one Redline pass;
- nothing revives a passed or cancelled loop.

The rules never run anything. They set `loop.activity`, and the engine that sees a new one
does the work and reports back with its serial. Whatever clears the activity meanwhile, such
as a cancel, thereby kills the process and voids its result.

A control that does not apply raises `UserError`. An event from a client never does.
"""

from collections.abc import Callable
from typing import Any

from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.model import Loop
from wrought_tui.loop.rules import controls, redline, runs, sessions
from wrought_tui.loop.rules.moves import Outcome

_Rule = Callable[[Loop, Any, str], Outcome]

_FROM_SESSION: dict[type, _Rule] = {
    events.AgentStopped: sessions.stopped,
    events.Prompted: sessions.prompted,
    events.UsedTool: sessions.used_tool,
    events.DeliverMessages: sessions.collect,
    events.AgentIdle: sessions.stalled,
}
_FROM_ACTIVITY: dict[type, _Rule] = {
    events.RegressionBegan: runs.regression_began,
    events.RunFinished: runs.finished,
    events.Interrupted: runs.interrupted,
    events.RerunsFinished: redline.reruns_finished,
    events.RedlineAnswered: redline.pass_finished,
}
_CONTROLS: dict[type, Callable[[Loop, Any, str], Loop]] = {
    events.BaselineBegan: runs.baseline_began,
    events.MarkerTaken: runs.marker_taken,
    events.Approve: redline.approve,
    events.Decline: redline.decline,
    events.Rerun: redline.rerun,
    events.Cancel: controls.cancel,
    events.FixOracle: controls.fix_oracle,
    events.Pause: controls.pause,
    events.Resume: controls.resume,
    events.Steer: controls.steer,
    events.Extend: controls.extend,
    events.Rewound: controls.rewound,
    events.HandOver: controls.hand_over,
}


def step(loop: Loop, event: events.Event, now: str) -> Outcome:
    kind = type(event)
    if session := getattr(event, "session", None):
        if loop.untrusted or not loop.belongs_to(session.id):
            return loop, Answer()
        return _FROM_SESSION[kind](loop, event, now)
    if kind in _FROM_ACTIVITY:
        if not loop.activity or loop.activity.serial != getattr(event, "serial", None):
            return loop, Answer()
        return _FROM_ACTIVITY[kind](loop, event, now)
    if loop.untrusted and kind not in (events.Resume, events.Cancel):
        raise UserError(controls.UNTRUSTED)
    return _CONTROLS[kind](loop, event, now), Answer()
