"""An agent event is one thing that an agent said or did, in the same form for every client."""

from typing import Literal, NamedTuple

from wrought_tui.clients.fields import Fields, join_strings, text

_MAIN_ARGUMENTS = ("command", "cmd", "file_path", "pattern", "path", "url", "query", "description")
ANSWERS = ("result", "failure", "denial")


class AgentEvent(NamedTuple):
    kind: Literal["prompt", "words", "call", "result", "failure", "denial", "note"]
    """A result, a failure or a denial answers a call. A note is from the client or from us."""
    text: str
    tool: str = ""
    call_id: str = ""
    """Pairs an answer with its call. Words have one too if their client repeats them."""
    full: str = ""
    """What citations are checked against: a typed prompt, or a tool's whole input or output."""


def read_call(tool: str, arguments: Fields, call_id: str) -> AgentEvent:
    """The call's text is the argument that says most about it."""
    main, full = (text(arguments, key) for key in _MAIN_ARGUMENTS), join_strings(arguments)
    return AgentEvent("call", next(filter(None, main), full), tool, call_id, full)
