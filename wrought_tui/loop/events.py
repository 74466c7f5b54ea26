"""An event is something that happens to a loop."""

from typing import Literal, NamedTuple

from wrought_tui.loop.effects import Background, RedlineReply
from wrought_tui.loop.fields import Activity, CancelledBy, Commands
from wrought_tui.loop.proof import Check, CheckName
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.session import AgentMessage


class Sender(NamedTuple):
    """The sender is the session that an event comes from."""

    id: str
    client: str = "claude"
    pid: int | None = None
    transcript_path: str = ""
    tmux_pane: str = ""
    model: str = ""
    is_confined: bool | None = None
    """Only a stop tells."""


class ChangedFiles(NamedTuple):
    """The engine's reply to `FindChanges`. `paths` is None if git can't tell."""

    paths: tuple[str, ...] | None


# From a client.


class AgentStopped(NamedTuple):
    sender: Sender
    message: str = ""
    changes: ChangedFiles | None = None
    background: Background = ""
    registration: str = ""
    digest: str = ""
    """Two registrations of the hook get the same payload, and so the same digest."""
    elsewhere: str = ""
    """The agent works in this other checkout of the repository."""
    waited_for: Activity | None = None


class Prompted(NamedTuple):
    sender: Sender
    typed: bool = True
    changes: ChangedFiles | None = None


class UsedTool(NamedTuple):
    sender: Sender
    before: bool = True
    subagent: bool = False


class DeliverMessages(NamedTuple):
    """What waits can be delivered now: at the end of a held stop, or by a wake-up."""

    sender: Sender
    way: Literal["stop", "wake"]


class AgentIdle(NamedTuple):
    """The agent is not working, and no stop has told so."""

    sender: Sender
    why: str = ""
    state: Literal["asking", "idle", "gone"] = "idle"
    refusal: bool = False


# From a task's worker.


class TurnBegan(NamedTuple):
    """The worker has taken these messages for the agent's next turn."""

    sender: Sender
    messages: tuple[AgentMessage, ...]


class TurnWithheld(NamedTuple):
    """The worker won't launch the agent now."""

    reason: str
    by_cap: bool = True


# From the engine. `serial` is that of the activity which reports.


class BaselineBegan(NamedTuple):
    pass


class MarkerTaken(NamedTuple):
    pid: int


class StepBegan(NamedTuple):
    serial: int
    step: Step | CheckName | Literal["baseline"]
    checks: tuple[Check, ...] = ()


class BaselineFinished(NamedTuple):
    serial: int
    run: Run
    regression: Run | None = None
    regression_command: str = ""
    """A derived check had to become this, to run to its end."""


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


# From the operator.


class Cancel(NamedTuple):
    by: CancelledBy = "operator"


class Approve(NamedTuple):
    model: str = ""
    manual_brief: str = ""
    """The brief is given for an escalation inside the agent's own conversation."""


class Decline(NamedTuple):
    pass


class Rerun(NamedTuple):
    pass


class FixOracle(NamedTuple):
    note: str
    verifier: str = ""
    regression: str | None = None
    """None leaves the command as it is, and "" removes it."""
    derived: str = ""
    """The regression check that the new verifier gives."""
    verifier_is_suite: bool = False


class Accept(NamedTuple):
    pass


class Dismiss(NamedTuple):
    pass


class Pause(NamedTuple):
    pass


class Resume(NamedTuple):
    adopt: bool = False


class Steer(NamedTuple):
    text: str


class Extend(NamedTuple):
    iterations: int
    note: str = ""
    """With a note, any pass can be sent back."""


class Regrade(NamedTuple):
    """A task's worktree is graded as it stands, with no agent and no budget."""


class Revise(NamedTuple):
    """A task's list has been edited. What is left out stays as it is."""

    subject: str
    title: str
    note: str = ""
    budget: int | None = None
    commands: Commands | None = None


class Rewound(NamedTuple):
    to: str
    """This names the checkpoint in words, such as "iteration 2"."""
    saved_tree: str
    undo: bool = False
    holds_pass: bool = False
    """The files are now those of the last run."""


class HandOver(NamedTuple):
    session_id: str | None = None


SessionEvent = AgentStopped | Prompted | UsedTool | DeliverMessages | AgentIdle
ActivityEvent = (
    StepBegan | BaselineFinished | RunFinished | RerunsFinished | RedlineAnswered | Interrupted
)
RedlineControl = Approve | Decline | Rerun
Control = (
    Accept
    | Cancel
    | Dismiss
    | FixOracle
    | Pause
    | Resume
    | Steer
    | Extend
    | Regrade
    | Revise
    | Rewound
    | HandOver
)
WorkerEvent = TurnBegan | TurnWithheld
EngineEvent = ActivityEvent | BaselineBegan | MarkerTaken
Event = SessionEvent | WorkerEvent | EngineEvent | RedlineControl | Control
