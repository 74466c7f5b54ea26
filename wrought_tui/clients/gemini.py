"""This module supports Gemini CLI, which sends a hook's feedback to the model as a prompt."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from wrought_tui.clients.client import Client, Environ
from wrought_tui.clients.events import Caller, EventKind, HookEvent, Tokens
from wrought_tui.clients.fields import Fields, content, count, join_strings, rows, table, text
from wrought_tui.clients.registration import Setup
from wrought_tui.clients.transcripts import ConversationBuilder, read_entries
from wrought_tui.loop.effects import Answer

FOOTER = "(From the wrought-tui hook, not from the user.)"
"""This ends our feedback, so that we recognise it when it comes back as a prompt."""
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

    def own_folder(self, root: Path | None) -> Path:
        # Unlike the other clients' variables, this one names the folder above.
        return (root or Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())) / self.folder

    def build_entry(self, event_kind: EventKind | None, command: str) -> dict[str, Any]:
        return super().build_entry(event_kind, command) | {"name": "wrought-tui"}

    def find_faults(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        for path, fields in settings.items():
            switches = table(fields, "hooksConfig")
            if switches.get("enabled") is False:
                yield f"{path} turns hooks off. Remove hooksConfig.enabled."
            if "wrought-tui" in join_strings(switches.get("disabled")):
                yield f"{path} turns our hooks off. Remove wrought-tui from hooksConfig.disabled."


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"
    events: ClassVar = {
        "AfterAgent": EventKind.STOP,
        "BeforeAgent": EventKind.PROMPT,
        "BeforeTool": EventKind.BEFORE_TOOL,
        "AfterTool": EventKind.AFTER_TOOL,
        "Notification": EventKind.ASKING,
        "SessionEnd": EventKind.ENDED,
    }
    resume_words = ("gemini", "--resume")
    setup = GeminiSetup()
    project_variable = "GEMINI_PROJECT_DIR"
    reason_limit = 50_000

    def recognises(self, payload: Fields) -> bool:
        name = text(payload, "hook_event_name")
        return name.startswith(("Before", "After")) or (
            "timestamp" in payload and name in self.events
        )

    def parse_extras(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent:
        match event.kind:
            case EventKind.STOP:
                return _add_last_reply(event, text(payload, "prompt_response"))
            case EventKind.PROMPT:
                return event._replace(automated=FOOTER in event.text)
            case EventKind.ASKING:
                return event._replace(text="Gemini needs your permission")
        return event

    def render_fields(self, event_kind: EventKind, answer: Answer) -> dict[str, Any]:
        if event_kind is EventKind.BEFORE_TOOL and answer.to_agent and not answer.halt:
            # Gemini drops added context here. Only the reason for a denial reaches the model.
            return {"decision": "deny", "reason": f"{answer.to_agent}\n\n{NOT_RUN} {FOOTER}"}
        fields = super().render_fields(event_kind, answer)
        if "reason" in fields:
            fields["reason"] += f"\n\n{FOOTER}"
        return fields

    def caller(self, environ: Environ) -> Caller | None:
        return Caller(self.name, None, None) if environ.get("GEMINI_CLI") == "1" else None

    def replay(self, transcript_path: str, builder: ConversationBuilder) -> None:
        for message in _read_messages(transcript_path):
            said = content(message, "content")
            if message.get("type") == "user":
                builder.add_prompt(extract_typed_text(said))
            elif message.get("type") == "gemini":
                builder.add_reply(said)
            for call in rows(message, "toolCalls"):
                if call.get("name") != "activate_skill":
                    builder.add_call(text(call, "id"), join_strings(call.get("args")))
                    builder.add_result(text(call, "id"), _read_tool_output(call))

    def count_tokens(self, transcript_path: str) -> Tokens | None:
        messages = _read_messages(transcript_path, b'"tokens"')
        used = [table(message, "tokens") for message in messages]
        if not any(used):
            return None
        written = sum(count(u, "output") + count(u, "thoughts") for u in used)
        return Tokens(sum(count(u, "input") for u in used), written)


def _read_messages(path: str, containing: bytes = b"", *, tail: bool = False) -> list[Fields]:
    """Return each message's last version. Gemini writes a message again each time it grows."""
    found = read_entries(path, containing=containing, tail=tail)
    return list({text(entry, "id"): entry for entry in found if "type" in entry}.values())


def extract_typed_text(prompt: str) -> str:
    if FOOTER in prompt or prompt.startswith("<session_context>"):
        return ""
    return prompt.partition("<hook_context>")[0].strip()


def _read_tool_output(call: Fields) -> str:
    responses = [table(part, "functionResponse").get("response") for part in rows(call, "result")]
    output = join_strings(responses).partition("<hook_context>")[0]
    return "" if FOOTER in output else output


def _add_last_reply(event: HookEvent, all_replies: str) -> HookEvent:
    """Take the last reply from the transcript, since the payload joins all since the prompt."""
    messages = _read_messages(event.transcript_path, tail=True)
    last = next((m for m in reversed(messages) if m.get("type") == "gemini"), {})
    reply = content(last, "content").strip()
    is_last = reply and all_replies.rstrip().endswith(reply)
    return event._replace(text=reply if is_last else all_replies, model=text(last, "model"))
