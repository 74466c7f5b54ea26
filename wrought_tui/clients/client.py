"""The interface to a client, with the defaults that most clients share."""

import json
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.events import Caller, EventKind, HookEvent, HookOutput, Tokens
from wrought_tui.clients.fields import Fields, text
from wrought_tui.clients.registration import Setup
from wrought_tui.clients.transcripts import build_conversation, read_entries
from wrought_tui.loop.effects import Answer, RedlineReply
from wrought_tui.text import clip, one_line

if TYPE_CHECKING:
    from wrought_tui.loop.citations import Conversation
Environ = Mapping[str, str]

UNKNOWN_SESSION = "unknown"
# Beyond about 10,000 characters a client cuts the text, or swaps it for a preview.
CONTEXT_LIMIT = 9_500
TAKES_CONTEXT = (EventKind.PROMPT, EventKind.BEFORE_TOOL, EventKind.AFTER_TOOL)
MAX_FALSE_STARTS = 1000
"""Each failed parse scans the whole output to find a line number, so their number is capped."""
_OBJECT_START = re.compile(r'\{\s*"')
_NO_CAUSE = (
    r"(?i)\s|\W*$|\d+ \||(?:usage|hint|tip|note|help|caused by):|node\.js v\d|\(?did you mean"
    r"|(?:for more|try|run|see|use|type)\b.*(?:help|\s-h)\b|npm err.*complete log"
)


def session_id(text: str) -> str | None:
    """Return the id, or None for "" and "null", which shell scripts send for a missing one."""
    return None if text.strip() in ("", "null") else text.strip()


def find_cause(output: str, exit_code: int) -> str:
    """Return the last line of a failed program that is no hint, help text or stack frame."""
    lines = output.strip().splitlines()
    if not lines:
        return f"it printed nothing and exited {exit_code}"
    usage = next((n for n, line in enumerate(lines) if line.lower().startswith("usage:")), 0)
    # A complaint comes before the help, or else after it.
    if usage and not re.search(r"(?i)\berror:", lines[-1]):
        lines = lines[:usage]
    telling = (line for line in reversed(lines) if not re.match(_NO_CAUSE, line))
    return one_line(next(telling, lines[-1]))


def find_objects(output: str) -> Iterator[Fields]:
    """Yield the outermost JSON objects in a command's output, skipping any other text."""
    decoder, position, failures = json.JSONDecoder(), 0, 0
    while failures < MAX_FALSE_STARTS and (start := _OBJECT_START.search(output, position)):
        try:
            found, position = decoder.raw_decode(output, start.start())
        except (ValueError, RecursionError):
            position, failures = start.end(), failures + 1
        else:
            yield found


class Client(ABC):
    name: str
    title: str
    events: ClassVar[Mapping[str, EventKind]]
    """The hook events that we register, under the client's names for them."""
    resume_words: tuple[str, ...]
    setup: Setup
    read_entry: Callable[[Fields], Iterable[AgentEvent]]
    """It keeps no state, so a transcript can be read from any line and in either direction."""
    count_tokens: Callable[[str], Tokens | None]
    variable_prefixes: tuple[str, ...]
    """The client sets such variables in its agent's shell."""
    skill_tools: tuple[str, ...] = ()
    """What these tools return is a skill's text, and no evidence."""
    project_variable = ""
    hides_parents = False
    """By default its agent's shell can't see the processes above it."""
    can_wake = False
    suggested_model = ""
    reason_limit = CONTEXT_LIMIT

    @abstractmethod
    def recognises(self, payload: Fields) -> bool:
        """Return whether a payload that names no client looks like this client's."""

    @abstractmethod
    def parse_extras(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent | None:
        """Add the fields that only this client sends, or return None to ignore the event."""

    @abstractmethod
    def caller(self, environ: Environ) -> Caller | None: ...

    def read_conversation(self, transcript_path: str) -> "Conversation":
        events = chain.from_iterable(map(self.read_entry, read_entries(transcript_path)))
        return build_conversation(event for event in events if event.tool not in self.skill_tools)

    def parse(self, payload: Fields, environ: Environ) -> HookEvent | None:
        name = text(payload, "hook_event_name")
        event_kind = self.events.get(name) if name else EventKind.STOP
        if event_kind is None:
            return None
        text_key = "prompt" if event_kind is EventKind.PROMPT else "last_assistant_message"
        event = HookEvent(
            client=self.name,
            kind=event_kind,
            session_id=session_id(text(payload, "session_id")) or UNKNOWN_SESSION,
            cwd=text(payload, "cwd"),
            transcript_path=text(payload, "transcript_path"),
            text=text(payload, text_key),
            model=text(payload, "model"),
            subagent=bool(text(payload, "agent_id")),
        )
        if event_kind is EventKind.ENDED:
            event = event._replace(text="the session ended")
        return self.parse_extras(event, payload, environ)

    def render(self, event: HookEvent, answer: Answer) -> HookOutput:
        fields = self.render_fields(event.kind, answer)
        return HookOutput(stdout=json.dumps(fields) + "\n" if fields else "")

    def render_fields(self, event_kind: EventKind, answer: Answer) -> dict[str, Any]:
        if answer.halt:
            return self.render_halt(event_kind, answer)
        fields: dict[str, Any] = {"systemMessage": answer.to_user} if answer.to_user else {}
        if answer.to_agent and event_kind is EventKind.STOP:
            fields |= {"decision": "block", "reason": clip(answer.to_agent, self.reason_limit)}
        elif answer.to_agent and event_kind in TAKES_CONTEXT:
            context = clip(answer.to_agent, CONTEXT_LIMIT)
            fields |= self.render_specific(event_kind, additionalContext=context)
        return fields

    def render_halt(self, event_kind: EventKind, answer: Answer) -> dict[str, Any]:
        return {"continue": False, "stopReason": answer.to_user or answer.to_agent}

    def render_denial(self, answer: Answer) -> dict[str, Any]:
        reason = answer.to_agent or answer.to_user
        return self.render_specific(
            EventKind.BEFORE_TOOL, permissionDecision="deny", permissionDecisionReason=reason
        )

    def render_specific(self, event_kind: EventKind, **fields: object) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.event_name(event_kind), **fields}}

    def event_name(self, event_kind: EventKind) -> str:
        return next(name for name, its_kind in self.events.items() if its_kind is event_kind)

    def build_escalation(
        self, model: str, environ: Environ
    ) -> tuple[list[str], dict[str, str]] | None:
        """Return the command and environment for a read-only escalation, which reads stdin."""
        return None

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        if exit_code:
            return RedlineReply(unreachable=find_cause(stdout, exit_code))
        reply = stdout.strip()
        return RedlineReply(text=reply, no_answer="" if reply else "the reply was empty")

    def find_transcript(self, session_id: str) -> str:
        """Return the transcript's path before any hook has named it, or "" if it is unknown."""
        return ""

    def confines_commands(self, transcript_path: str, environ: Environ) -> bool:
        """Return whether the stopping session runs its commands in a sandbox. No event says."""
        return False

    def was_interrupted(self, transcript_path: str) -> bool:
        """Return whether the user cut the last turn short. This is asked only at a wake-up."""
        return False

    def resume_command(self, session_id: str, folder: Path | None = None) -> str:
        """Return the command. Run elsewhere, a client resumes in that other folder, or fails."""
        resume = shlex.join((*self.resume_words, session_id))
        return f"cd {shlex.quote(str(folder))} && {resume}" if folder else resume
