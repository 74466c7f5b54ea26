"""An agent event is one thing that an agent said or did, in the same form for every client."""

from typing import Literal, NamedTuple

from wrought_tui.clients.fields import Fields, join_strings, text

_MAIN_ARGUMENTS = ("command", "cmd", "file_path", "pattern", "path", "url", "query", "description")


class AgentEvent(NamedTuple):
    kind: Literal["prompt", "words", "call", "result", "failure", "denial", "note"]
    """A result, a failure or a denial answers a call. A note is from the client or from us."""
    text: str
    tool: str = ""
    call_id: str = ""
    """This pairs an answer with its call. Words have one too if their client repeats them."""


def describe_input(arguments: Fields) -> str:
    """Return the argument that says most about a tool call."""
    main = (text(arguments, key) for key in _MAIN_ARGUMENTS)
    return next(filter(None, main), "") or join_strings(arguments)
