"""A driver builds the command for one turn of an agent, and judges that turn by its events."""

import os
import re
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.client import find_cause
from wrought_tui.clients.fields import Fields, parse_object
from wrought_tui.task.spec import Launch, Usage

Ending = Literal["done", "limit", "login", "billing", "budget", "full", "lost", "crash"]
"""A client's own cap on a turn's steps is "done". A conversation that can't grow is "full"."""
CAP_NOTE = AgentEvent("note", "The client's own cap on steps has ended the turn.")
SWITCHED_ON = ("1", "true", "yes", "on")

# Not "billing" alone: Gemini says "check your plan and billing details" at any rate limit.
_BILLING = (
    r"(?i)credit balance|out of credits|credits are depleted|insufficient.(?:quota|credit|funds)"
    r"|quota exceeded\. check|spend(?:ing)? cap|requires billing|billing.(?:account|error)"
    r"|payment required|(?:status|error):? 402\b"
)
_FULL = r"(?i)prompt is too long|context.(?:window|length|limit)|input token count.*exceeds"
_LIMIT = r"(?i)usage limit|hit your limit|rate.?limit|quota|\b429\b|too many requests"
_LOGIN = (
    r"(?i)\b40[13]\b|unauthori[sz]ed|authenticat|\blog ?in\b|logged in|api.?key|auth method"
    r"|missing environment variable"
)
_CACHES = {
    "UV_CACHE_DIR": ".cache/uv",
    "PIP_CACHE_DIR": ".cache/pip",
    "GOCACHE": ".cache/go-build",
    "npm_config_cache": ".npm",
    "XDG_CACHE_HOME": ".cache",
}
_DOWNLOADS = {
    "GOMODCACHE": ("go/pkg/mod", "go/pkg/mod"),
    "CARGO_HOME": (".cargo", ".cargo/registry"),
}


class TurnRequest(NamedTuple):
    launch: Launch
    commands: tuple[str, ...]
    """The agent must be able to run these."""
    scratch: Path
    """This folder is outside the worktree."""
    conversation: str = ""
    """The turn resumes this conversation, or begins one."""
    budget_usd: float | None = None
    project: Path = Path()
    """The user's checkout, where a relative path of theirs starts. No agent can edit it."""


class Outcome(NamedTuple):
    ending: Ending
    text: str = ""
    """The agent's last message, or the cause of the failure."""
    resets_at: float | None = None


class Driver(ABC):
    own_mode: str
    """What the agent may do, unless the user says otherwise."""
    streams: ClassVar[bool] = True
    """The client prints events as it works, and can resume a conversation."""
    keeps_cut_turns: ClassVar[bool] = True
    """The conversation holds a turn that was cut off, once the model has answered in it."""
    oldest_version: ClassVar[tuple[int, ...]] = ()
    reports_cost: ClassVar[bool] = False
    usage_is_cumulative: ClassVar[bool] = True
    permission_flags: ClassVar[tuple[str, ...]] = ()
    """If the user passes one of these, our own mode is left out."""

    def __init__(self, request: TurnRequest) -> None:
        self.request = request
        self.conversation = ""
        """Set once the client has named it."""
        self.usage: Usage | None = None
        self.outcome: Outcome | None = None

    @abstractmethod
    def build_argv(self) -> list[str]: ...

    def read_event(self, event: Fields) -> Iterator[AgentEvent]:
        """Read one JSON line of the client's output. Unknown events are ignored."""
        return iter(())

    @property
    def has_users_mode(self) -> bool:
        given = (word.partition("=")[0] for word in self.request.launch.agent_args)
        return any(word in self.permission_flags for word in given)

    @property
    def users_arguments(self) -> list[str]:
        launch = self.request.launch
        return [*(("--model", launch.model) if launch.model else ()), *launch.agent_args]

    def name_session(self) -> list[str]:
        known = self.request.conversation
        return ["--resume", known] if known else ["--session-id", str(uuid.uuid4())]

    def describe_mode(self) -> str:
        return "with the permissions that you gave" if self.has_users_mode else self.own_mode

    def list_credentials(self) -> tuple[str, ...] | None:
        """Return how the names of the client's own secrets begin, or None if that is unknown."""
        return None

    def build_variables(self) -> dict[str, str]:
        return {}

    @property
    def caches(self) -> Path:
        """The home of the task's confined commands. The user's own tools never read it."""
        return self.request.scratch / "sandbox" / "home"

    def redirect_caches(self) -> dict[str, str]:
        """Return variables for the agent's sandboxed commands, which can't write the user's caches.

        The client itself must not get them, since it starts MCP servers with `npx` and `uvx`.
        """
        folders = {name: self.caches / path for name, path in _CACHES.items()}
        for name, (path, sign) in _DOWNLOADS.items():
            # Without a `setup` that has filled these, the user's own serve.
            if os.path.isdir(self.caches / sign) and not os.path.islink(self.caches / sign):
                folders[name] = self.caches / path
        return {name: str(folder) for name, folder in folders.items()}

    def write_files(self) -> None:
        """Write what the command reads, into the scratch folder."""
        self.caches.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def open_stdin(self, prompt: str, folder: Path, worktree: Path) -> Iterator[int]:
        with tempfile.TemporaryFile() as stdin:
            stdin.write(f"{prompt}\n".encode(errors="replace"))
            stdin.seek(0)
            yield stdin.fileno()

    def must_end(self, *, is_stopped: bool) -> bool:
        """Asked ten times a second: must the agent's process be ended now?"""
        return is_stopped

    def add_usage(self, before: Usage) -> Usage:
        """Return what the conversation has used, with this turn."""
        usage = self.usage or Usage()
        if self.usage_is_cumulative:  # A launch that fails at once may report nothing spent.
            return max(usage, before, key=lambda u: (u.cost_usd or 0, u.input_tokens))
        return before.add(usage)

    @staticmethod  # noqa: B027
    def remove_litter(project: Path) -> None:
        """Remove what a killed client leaves in the worktree. None of its processes may run."""

    def read_lines(self, data: bytes) -> Iterator[AgentEvent]:
        """Read whole lines, which come without the last newline."""
        for line in data.split(b"\n"):
            yield from self.read_event(parse_object(line))

    def flush(self) -> Iterator[AgentEvent]:
        """Yield what was held back, when the output ends."""
        return iter(())

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        """Without the client's own success event, there is no attempt to count."""
        if self.outcome and (self.outcome.text or self.outcome.ending != "crash"):
            return self.outcome
        if not exit_code:
            return Outcome("crash", "it exited without finishing its turn")
        return classify_failure(find_cause(stderr, exit_code))


def classify_failure(cause: str, resets_at: float | None = None) -> Outcome:
    if re.search(_BILLING, cause) and not resets_at:
        return Outcome("billing", cause)
    if re.search(_FULL, cause):
        return Outcome("full", cause)
    if re.search(_LIMIT, cause):
        return Outcome("limit", cause, resets_at)
    return Outcome("login" if re.search(_LOGIN, cause) else "crash", cause)
