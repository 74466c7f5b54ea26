"""A loop is always in one phase. Its public `status` follows from that phase."""

from enum import StrEnum
from typing import Literal


class Phase(StrEnum):
    WORKING = "Working"
    """The agent is at work, and is graded when it stops."""
    BASELINE = "Baseline"
    VERIFYING = "Verifying"
    PAUSED = "Paused"
    OFFERED = "Offered"
    """The budget is spent on a repeated failure, and the operator may escalate."""
    RERUNNING = "Rerunning"
    ASKING = "Asking"
    """A command is asking the stronger model."""
    MANUAL = "Manual"
    """The operator is asking the stronger model, inside the agent's own conversation."""
    EXHAUSTED = "Exhausted"
    PASSED = "Passed"
    CANCELLED = "Cancelled"


class Status(StrEnum):
    RUNNING = "running"
    VERIFYING = "verifying"
    PAUSED = "paused"
    REDLINE = "redline"
    PASSED = "passed"
    EXHAUSTED = "exhausted"
    CANCELLED = "cancelled"


class Redline(StrEnum):
    UNUSED = "unused"
    OFFERED = "offered"
    GENERATING = "generating"
    CANDIDATE = "candidate"
    NO_ANSWER = "no_answer"
    DECLINED = "declined"


ActivityKind = Literal["iteration", "baseline", "rerun", "redline"]

GRADING = (Phase.BASELINE, Phase.VERIFYING)
ENDED = (Phase.EXHAUSTED, Phase.PASSED, Phase.CANCELLED)
OPEN = tuple(phase for phase in Phase if phase not in ENDED)
SPENT = (Redline.CANDIDATE, Redline.NO_ANSWER, Redline.DECLINED)

ACTIVITY_IN: dict[Phase, ActivityKind] = {
    Phase.BASELINE: "baseline",
    Phase.VERIFYING: "iteration",
    Phase.RERUNNING: "rerun",
    Phase.ASKING: "redline",
}
REDLINE_IN = {
    Phase.OFFERED: Redline.OFFERED,
    Phase.RERUNNING: Redline.OFFERED,
    Phase.ASKING: Redline.GENERATING,
    Phase.MANUAL: Redline.GENERATING,
}
STATUS_IN = {
    Phase.WORKING: Status.RUNNING,
    **dict.fromkeys(GRADING, Status.VERIFYING),
    Phase.PAUSED: Status.PAUSED,
    **dict.fromkeys(REDLINE_IN, Status.REDLINE),
    Phase.EXHAUSTED: Status.EXHAUSTED,
    Phase.PASSED: Status.PASSED,
    Phase.CANCELLED: Status.CANCELLED,
}


def fit_redline(phase: Phase, redline: Redline) -> Redline:
    """Return the Redline state that goes with a phase. An unanswered escalation is not spent."""
    if phase in REDLINE_IN or redline not in REDLINE_IN.values():
        return REDLINE_IN.get(phase, redline)
    return Redline.OFFERED if phase in ENDED else Redline.UNUSED
