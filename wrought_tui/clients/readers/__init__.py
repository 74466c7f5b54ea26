"""This package turns an entry of a client's transcript into agent events."""

from collections.abc import Callable, Iterable

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.fields import Fields
from wrought_tui.clients.readers import claude, codex, gemini

Reader = Callable[[Fields], Iterable[AgentEvent]]
"""A reader keeps no state, so a transcript can be read from any line and in either direction."""

READERS: dict[str, Reader] = {
    "claude": claude.read_entry,
    "codex": codex.read_entry,
    "gemini": gemini.read_entry,
}
