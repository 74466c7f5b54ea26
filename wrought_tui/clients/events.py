"""Hook events and answers, in the same form for every client."""

from enum import Enum, auto
from typing import NamedTuple

from wrought_tui.loop.effects import Background


class EventKind(Enum):
    STOP = auto()
    PROMPT = auto()
    BEFORE_TOOL = auto()
    AFTER_TOOL = auto()
    WAKE = auto()
    """The wake file changed, in a session that can be woken."""
    ASKING = auto()
    """The client waits for its user, as at a permission prompt."""
    IDLE = auto()
    FAILED = auto()
    """The turn ended in an API error or a refusal, and no stop will follow."""
    ENDED = auto()


class HookEvent(NamedTuple):
    client: str
    kind: EventKind
    session_id: str
    cwd: str = ""
    transcript_path: str = ""
    text: str = ""
    """The agent's last message, the prompt, or one line on why the client waits."""
    model: str = ""
    pid: int | None = None
    """The client's process id, if the client gives it."""
    background: Background = ""
    automated: bool = False
    """No person typed this prompt: it is a wake-up or a hook's own feedback."""
    refusal: bool = False
    subagent: bool = False


class HookOutput(NamedTuple):
    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0


class Caller(NamedTuple):
    """A caller is the agent in whose shell a command runs."""

    client: str
    session_id: str | None
    pid: int | None


class Tokens(NamedTuple):
    input: int
    output: int
