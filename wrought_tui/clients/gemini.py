"""Gemini CLI. It hands a hook's feedback to the model as if the user had typed it."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from wrought_tui.clients.client import Client, Environ
from wrought_tui.clients.events import Caller, EventKind, HookEvent, Tokens
from wrought_tui.clients.fields import Fields, content, count, rows, strings, table, text
from wrought_tui.clients.registration import Setup
from wrought_tui.clients.transcripts import Minutes, entries
from wrought_tui.loop.answer import Answer

if TYPE_CHECKING:
    from wrought_tui.loop.findings import Conversation
SIGNATURE = "(From the wrought-tui hook, not from the user.)"
"""Ends our feedback, so that we know it when it comes back as a prompt."""
NOT_RUN = "This call was held back only to bring you that note. Make it again if it still fits."


class GeminiSetup(Setup):
    folder = ".gemini"
    settings_name = "settings.json"
    timeout_units_per_second = 1000
    default_timeout = 60
    allows_comments = True
    next_step = (
        "Start `gemini` here and trust the folder: it runs no hooks in an untrusted one. "
        "For the Redline, set escalation_command in config.toml or pass `approve --command`."
    )

    def entry(self, moment: EventKind | None, command: str) -> dict[str, Any]:
        return super().entry(moment, command) | {"name": "wrought-tui"}

    def troubles(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        for path, fields in settings.items():
            switches = table(fields, "hooksConfig")
            if switches.get("enabled") is False:
                yield f"{path} turns hooks off. Remove hooksConfig.enabled."
            if "wrought-tui" in strings(switches.get("disabled")):
                yield f"{path} turns our hooks off. Remove wrought-tui from hooksConfig.disabled."


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    events = MappingProxyType(
        {
            "AfterAgent": EventKind.STOP,
            "BeforeAgent": EventKind.PROMPT,
            "BeforeTool": EventKind.BEFORE_TOOL,
            "AfterTool": EventKind.AFTER_TOOL,
            "Notification": EventKind.ASKING,
            "SessionEnd": EventKind.ENDED,
        }
    )
    resume_words = ("gemini", "--resume")
    setup = GeminiSetup()
    reason_limit = 50_000

    def sent(self, payload: Fields, environ: Environ) -> bool:
        name = text(payload, "hook_event_name")
        return name.startswith(("Before", "After")) or (
            "timestamp" in payload and name in self.events
        )

    def detailed(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent:
        match event.kind:
            case EventKind.STOP:
                return _with_last_reply(event, text(payload, "prompt_response"))
            case EventKind.PROMPT:
                return event._replace(automated=SIGNATURE in event.text)
            case EventKind.ASKING:
                return event._replace(text="Gemini needs your permission")
            case EventKind.ENDED:
                return event._replace(text="the session ended")
        return event

    def answer_fields(self, moment: EventKind, answer: Answer) -> dict[str, Any]:
        if moment is EventKind.BEFORE_TOOL and answer.to_agent and not answer.halt:
            # Gemini drops added context here. Only the reason for a denial reaches the model.
            return {"decision": "deny", "reason": f"{answer.to_agent}\n\n{NOT_RUN} {SIGNATURE}"}
        fields = super().answer_fields(moment, answer)
        if "reason" in fields:
            fields["reason"] += f"\n\n{SIGNATURE}"
        return fields

    def caller(self, environ: Environ) -> Caller | None:
        return Caller(self.name, None, None) if environ.get("GEMINI_CLI") == "1" else None

    def project_dir(self, environ: Environ) -> str | None:
        return environ.get("GEMINI_PROJECT_DIR") or None

    def conversation(self, transcript_path: str) -> "Conversation":
        minutes = Minutes()
        for message in _messages(transcript_path):
            said = content(message, "content")
            if message.get("type") == "user":
                minutes.prompt(_typed(said))
            elif message.get("type") == "gemini":
                minutes.reply(said)
            for call in rows(message, "toolCalls"):
                if call.get("name") != "activate_skill":
                    minutes.call(text(call, "id"), strings(call.get("args")))
                    minutes.result(text(call, "id"), _output(call))
        return minutes.conversation()

    def tokens(self, transcript_path: str) -> Tokens | None:
        used = [table(message, "tokens") for message in _messages(transcript_path, b'"tokens"')]
        if not any(used):
            return None
        return Tokens(sum(count(u, "input") for u in used), sum(count(u, "output") for u in used))


def _messages(path: str, containing: bytes = b"", *, tail: bool = False) -> list[Fields]:
    """A message is written again, under the same id, each time it grows."""
    found = entries(path, containing=containing, tail=tail)
    return list({text(entry, "id"): entry for entry in found if "type" in entry}.values())


def _typed(prompt: str) -> str:
    if SIGNATURE in prompt or prompt.startswith("<session_context>"):
        return ""
    return prompt.partition("<hook_context>")[0].strip()


def _output(call: Fields) -> str:
    responses = [table(part, "functionResponse").get("response") for part in rows(call, "result")]
    output = strings(responses).partition("<hook_context>")[0]
    return "" if SIGNATURE in output else output


def _with_last_reply(event: HookEvent, all_replies: str) -> HookEvent:
    """The payload joins every reply since the prompt. The transcript tells them apart."""
    messages = _messages(event.transcript_path, tail=True)
    last = next((m for m in reversed(messages) if m.get("type") == "gemini"), {})
    reply = content(last, "content").strip()
    is_last = reply and all_replies.rstrip().endswith(reply)
    return event._replace(text=reply if is_last else all_replies, model=text(last, "model"))
