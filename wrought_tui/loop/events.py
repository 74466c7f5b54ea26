"""Everything that can happen to a loop."""

from typing import Literal, NamedTuple

from wrought_tui.loop.answer import RedlineReply
from wrought_tui.loop.runs import Run


class Session(NamedTuple):
    id: str
    client: str = "claude"
    pid: int | None = None
    transcript_path: str = ""
    tmux_pane: str = ""
    model: str = ""


# From a client.


class AgentStopped(NamedTuple):
    session: Session
    message: str = ""
    changed: tuple[str, ...] | None = None
    """Files changed since the last run. None if that is unknown."""
    background: bool = False
    registration: str = ""
    digest: str = ""
    """Of the payload, which twin registrations get alike."""


class Prompted(NamedTuple):
    session: Session
    typed: bool = True
    changed: tuple[str, ...] | None = None


class UsedTool(NamedTuple):
    session: Session
    before: bool = True
    subagent: bool = False


class DeliverMessages(NamedTuple):
    """A chance to deliver what waits: at the end of a held stop, or by a wake-up."""

    session: Session
    way: Literal["stop", "wake"]


class AgentIdle(NamedTuple):
    """The agent is not working, and no stop has told so."""

    session: Session
    why: str = ""
    state: Literal["asking", "idle", "gone"] = "idle"
    refusal: bool = False


# From a process that the engine runs. `serial` is that of its Activity.


class BaselineBegan(NamedTuple):
    pass


class RegressionBegan(NamedTuple):
    serial: int


class RunFinished(NamedTuple):
    serial: int
    run: Run
    settled_tree: str = ""
    marker_gone: bool = False


class RerunsFinished(NamedTuple):
    serial: int
    runs: tuple[Run, ...]


class RedlineAnswered(NamedTuple):
    serial: int
    reply: RedlineReply


class Interrupted(NamedTuple):
    serial: int
    cause: str = ""


class MarkerTaken(NamedTuple):
    pid: int


# From the operator.


class Cancel(NamedTuple):
    by: Literal["operator", "agent", "state file", "marker"] = "operator"


class Approve(NamedTuple):
    model: str = ""
    manual_brief: str = ""
    """Given for a pass inside the agent's own conversation."""


class Decline(NamedTuple):
    pass


class Rerun(NamedTuple):
    pass


class FixOracle(NamedTuple):
    note: str
    verifier: str = ""


class Pause(NamedTuple):
    pass


class Resume(NamedTuple):
    adopt: bool = False


class Steer(NamedTuple):
    text: str


class Extend(NamedTuple):
    iterations: int


class Rewound(NamedTuple):
    to: str
    """In words, such as "iteration 2"."""
    saved_tree: str


class HandOver(NamedTuple):
    session_id: str | None = None


Event = (
    AgentStopped
    | Prompted
    | UsedTool
    | DeliverMessages
    | AgentIdle
    | BaselineBegan
    | RegressionBegan
    | RunFinished
    | RerunsFinished
    | RedlineAnswered
    | Interrupted
    | MarkerTaken
    | Cancel
    | Approve
    | Decline
    | Rerun
    | FixOracle
    | Pause
    | Resume
    | Steer
    | Extend
    | Rewound
    | HandOver
)
