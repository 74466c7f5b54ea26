"""What a loop knows of its agent's session, and what the two still owe each other."""

from typing import Literal

from pydantic import ConfigDict

from wrought_tui.loop.record import Record

MessageKind = Literal["task", "steer", "nudge", "brief", "notice"]


class Session(Record):
    """What the loop knows about the agent's session that owns it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    former_id: str | None = None
    """This session owned the loop before a handover, and can't claim it again."""
    client: str = "claude"
    pid: int | None = None
    marker_pid: int | None = None
    transcript_path: str = ""
    tmux_pane: str = ""
    model: str = ""
    is_confined: bool = False
    """Its client confines the agent's commands, so the loop's are confined too."""
    idle: bool = False
    """Its last stop was allowed. Only an idle session is woken."""
    waiting: str = ""
    """Why it won't go on by itself, such as a permission prompt."""
    asking: bool = False
    """It waits for an answer in its own terminal, which no control can give."""
    last_stop_at: str = ""
    last_stop_digest: str = ""
    last_stop_seen_by: tuple[str, ...] = ()


class AgentMessage(Record):
    kind: MessageKind
    """
    A task must be acted on before the verifier runs again.
    A steer may also arrive at a tool call.
    A nudge only serves to wake an idle agent.
    A brief goes with the user's next prompt, and no other way.
    A notice is no reason to wake anyone.
    """
    text: str


class Delivery(Record):
    """A delivery holds what the loop and its session still owe each other."""

    messages: tuple[AgentMessage, ...] = ()
    expected_reply: Literal["closing", "audit", "generalize"] | None = None
    """The agent's next last message will be this."""
    halt_owed: bool = False

    @property
    def pending(self) -> bool:
        return bool(self.messages or self.expected_reply or self.halt_owed)

    def holds(self, *kinds: MessageKind) -> bool:
        return any(message.kind in kinds for message in self.messages)
