"""What every client offers the engine. The defaults are what most of them share."""

import json
import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wrought_tui.clients.events import Caller, EventKind, HookEvent, HookOutput, Tokens
from wrought_tui.clients.fields import Fields, text
from wrought_tui.clients.registration import Setup
from wrought_tui.loop.answer import Answer, RedlineReply
from wrought_tui.text import clip, one_line

if TYPE_CHECKING:
    from wrought_tui.loop.findings import Conversation
Environ = Mapping[str, str]

UNKNOWN_SESSION = "unknown"
# Beyond about 10,000 characters a client cuts the text, or swaps it for a preview.
CONTEXT_LIMIT = 9_500


def session_id(text: str) -> str | None:
    """Shell scripts turn a missing id into "" or "null", which must not name an owner."""
    return None if text.strip() in ("", "null") else text.strip()


def last_line(output: str, exit_code: int) -> str:
    lines = output.strip().splitlines()
    return one_line(lines[-1]) if lines else f"it printed nothing and exited {exit_code}"


class Client(ABC):
    name: str
    title: str
    events: Mapping[str, EventKind]
    """The hook events that we register, by the client's names for them."""
    resume_words: tuple[str, ...]
    setup: Setup
    can_wake = False
    suggested_model = ""
    reason_limit = CONTEXT_LIMIT

    @abstractmethod
    def sent(self, payload: Fields, environ: Environ) -> bool:
        """Whether a payload of unstated origin looks like this client's."""

    @abstractmethod
    def detailed(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent | None:
        """The event with what only this client's payload says, or None to ignore it."""

    @abstractmethod
    def caller(self, environ: Environ) -> Caller | None: ...

    @abstractmethod
    def conversation(self, transcript_path: str) -> "Conversation": ...

    @abstractmethod
    def tokens(self, transcript_path: str) -> Tokens | None: ...

    def parse(self, payload: Fields, environ: Environ) -> HookEvent | None:
        name = text(payload, "hook_event_name")
        moment = self.events.get(name) if name else EventKind.STOP
        if moment is None:
            return None
        event = HookEvent(
            client=self.name,
            kind=moment,
            session_id=session_id(text(payload, "session_id")) or UNKNOWN_SESSION,
            cwd=text(payload, "cwd"),
            transcript_path=text(payload, "transcript_path"),
            text=text(
                payload, "prompt" if moment is EventKind.PROMPT else "last_assistant_message"
            ),
            model=text(payload, "model"),
            subagent=bool(text(payload, "agent_id")),
        )
        return self.detailed(event, payload, environ)

    def render(self, event: HookEvent, answer: Answer) -> HookOutput:
        fields = self.answer_fields(event.kind, answer)
        return HookOutput(stdout=json.dumps(fields) + "\n" if fields else "")

    def answer_fields(self, moment: EventKind, answer: Answer) -> dict[str, Any]:
        if answer.halt:
            return self.halt_fields(moment, answer)
        fields: dict[str, Any] = {"systemMessage": answer.to_user} if answer.to_user else {}
        if answer.to_agent and moment is EventKind.STOP:
            fields |= {"decision": "block", "reason": clip(answer.to_agent, self.reason_limit)}
        elif answer.to_agent and moment in (
            EventKind.PROMPT,
            EventKind.BEFORE_TOOL,
            EventKind.AFTER_TOOL,
        ):
            context = clip(answer.to_agent, CONTEXT_LIMIT)
            fields |= self.specific(moment, additionalContext=context)
        return fields

    def halt_fields(self, moment: EventKind, answer: Answer) -> dict[str, Any]:
        return {"continue": False, "stopReason": answer.to_user or answer.to_agent}

    def denial(self, answer: Answer) -> dict[str, Any]:
        reason = answer.to_agent or answer.to_user
        return self.specific(
            EventKind.BEFORE_TOOL, permissionDecision="deny", permissionDecisionReason=reason
        )

    def specific(self, moment: EventKind, **fields: object) -> dict[str, Any]:
        return {"hookSpecificOutput": {"hookEventName": self.event_name(moment), **fields}}

    def event_name(self, moment: EventKind) -> str:
        return next(name for name, its_moment in self.events.items() if its_moment is moment)

    def project_dir(self, environ: Environ) -> str | None:
        return None

    def escalation(self, model: str, environ: Environ) -> tuple[list[str], dict[str, str]] | None:
        """The command and environment of a read-only pass with no hooks. It reads stdin."""
        return None

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        if exit_code:
            return RedlineReply(unreachable=last_line(stdout, exit_code))
        reply = stdout.strip()
        return RedlineReply(text=reply, no_answer="" if reply else "the reply was empty")

    def find_transcript(self, session_id: str) -> str:
        """Before any hook has named it. Empty where that can't be told."""
        return ""

    def was_interrupted(self, transcript_path: str) -> bool:
        return False

    def resume_command(self, session_id: str) -> str:
        return shlex.join((*self.resume_words, session_id))

    def has_skill(self, root: Path, name: str) -> bool:
        return any(map(os.path.isfile, self.setup.skill_files(root, name)))

    def has_cook_hook(self, root: Path) -> bool:
        return False
