"""Gemini CLI. It hands a hook's feedback to the model as if the user had typed it."""

from types import MappingProxyType
from typing import Any

from wrought_tui.clients.base import Caller, HookEvent, Moment, Tokens
from wrought_tui.clients.client import Client, Environ
from wrought_tui.clients.fields import Fields, content, count, rows, strings, table, text
from wrought_tui.clients.transcripts import Minutes, entries
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.findings import Conversation
from wrought_tui.loop.text import one_line

SIGNATURE = "(From the wrought-tui hook, not from the user.)"
"""Ends our feedback, so that we know it when it comes back as a prompt."""


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    events = MappingProxyType(
        {
            "AfterAgent": Moment.STOP,
            "BeforeAgent": Moment.PROMPT,
            "BeforeTool": Moment.BEFORE_TOOL,
            "AfterTool": Moment.AFTER_TOOL,
            "Notification": Moment.ASKING,
            "SessionEnd": Moment.ENDED,
        }
    )
    resume_words = ("gemini", "--resume")
    skill_folders = (".gemini/skills", ".agents/skills")
    reason_limit = 50_000

    def sent(self, payload: Fields, environ: Environ) -> bool:
        name = text(payload, "hook_event_name")
        return name.startswith(("Before", "After")) or (
            "timestamp" in payload and name in self.events
        )

    def detailed(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent:
        match event.moment:
            case Moment.STOP:
                return _with_last_reply(event, text(payload, "prompt_response"))
            case Moment.PROMPT:
                return event._replace(automated=SIGNATURE in event.text)
            case Moment.ASKING:
                asked = one_line(text(payload, "message"))
                return event._replace(text=asked or "Gemini needs your permission")
            case Moment.ENDED:
                return event._replace(text="the session ended")
        return event

    def answer_fields(self, moment: Moment, answer: Answer) -> dict[str, Any]:
        fields = super().answer_fields(moment, answer)
        if "reason" in fields:
            fields["reason"] += f"\n\n{SIGNATURE}"
        return fields

    def caller(self, environ: Environ) -> Caller | None:
        return Caller(self.name, None, None) if environ.get("GEMINI_CLI") == "1" else None

    def project_dir(self, environ: Environ) -> str | None:
        return environ.get("GEMINI_PROJECT_DIR") or None

    def conversation(self, transcript_path: str) -> Conversation:
        minutes = Minutes()
        for message in _messages(transcript_path):
            said = content(message, "content")
            if message.get("type") == "user" and SIGNATURE not in said:
                minutes.prompt(said.partition("<hook_context>")[0])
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


def _output(call: Fields) -> str:
    responses = [table(part, "functionResponse").get("response") for part in rows(call, "result")]
    return strings(responses).partition("<hook_context>")[0]


def _with_last_reply(event: HookEvent, all_replies: str) -> HookEvent:
    """The payload joins every reply since the prompt. The transcript tells them apart."""
    messages = _messages(event.transcript_path, tail=True)
    last = next((m for m in reversed(messages) if m.get("type") == "gemini"), {})
    reply = content(last, "content").strip()
    is_last = reply and all_replies.rstrip().endswith(reply)
    return event._replace(text=reply if is_last else all_replies, model=text(last, "model"))
