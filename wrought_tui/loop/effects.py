"""An effect is what the rules tell the engine to do next. `engine/stop.py` carries them out."""

from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:  # The clients import this module before they know that pydantic is needed.
    from wrought_tui.loop.fields import Activity
    from wrought_tui.loop.state import Loop

Background = Literal["", "command", "subagent", "unknown"]
"""What still runs in a session's background when it stops."""


class Answer(NamedTuple):
    """Say this to the client. An empty answer says nothing."""

    to_agent: str = ""
    """This text blocks a stop, wakes an idle session, or joins a prompt or a tool call."""
    to_user: str = ""
    """This line shows in the agent's terminal."""
    halt: bool = False
    """The agent's turn ends at this tool call."""


class RedlineReply(NamedTuple):
    """What came back from an escalation."""

    text: str = ""
    model: str = ""
    """This model really answered, if the command tells."""
    cost_usd: float | None = None
    no_answer: str = ""
    """Why a model's reply is no candidate. The Redline is spent."""
    unreachable: str = ""
    """Why no model answered at all. The offer stands."""


class AnnouncePass(NamedTuple):
    """Do what follows a pass, such as updating the tracker, and then answer."""

    answer: Answer


class RunProcess(NamedTuple):
    """Run the loop's new activity, and report its result."""


class AwaitRun(NamedTuple):
    """Wait for the activity that another process runs, and send the stop again."""

    activity: "Activity"


class FindChanges(NamedTuple):
    """Find the files that changed since the last run, and send the event again with them."""


class HoldStop(NamedTuple):
    """Keep the stop open until the operator decides or `--wait` runs out."""


class DropResult(NamedTuple):
    """Forget this result, which a control has voided, and deliver what that control left."""


Effect = Answer | AnnouncePass | RunProcess | AwaitRun | FindChanges | HoldStop | DropResult
RuleResult = tuple["Loop", Effect]
