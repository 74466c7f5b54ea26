"""What the rules say back to a client."""

from typing import NamedTuple


class Answer(NamedTuple):
    to_agent: str = ""
    """Blocks a stop, wakes an idle session, or joins a prompt or a tool call."""
    to_user: str = ""
    """One line for the agent's terminal."""
    halt: bool = False
    """End the agent's turn at this tool call."""


class RedlineReply(NamedTuple):
    """What came back from a Redline pass."""

    text: str = ""
    model: str = ""
    """The model that really answered, where the command tells."""
    cost_usd: float | None = None
    no_answer: str = ""
    """Why a model's reply is no candidate. The pass is spent."""
    unreachable: str = ""
    """Why no model answered at all. The offer stands."""
