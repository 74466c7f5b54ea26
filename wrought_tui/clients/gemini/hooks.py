"""Gemini CLI's hooks. It sends a hook's feedback to the model as a prompt."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from wrought_tui.clients.client import Client, Environ
from wrought_tui.clients.events import Caller, EventKind, HookEvent
from wrought_tui.clients.fields import Fields, join_strings, table, text
from wrought_tui.clients.gemini import transcript
from wrought_tui.clients.gemini.transcript import FOOTER
from wrought_tui.clients.registration import Setup
from wrought_tui.loop.effects import Answer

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
    read_entry = staticmethod(transcript.read_entry)
    count_tokens = staticmethod(transcript.count_tokens)
    variable_prefixes = (
        *("GEMINI_CLI", "GEMINI_SESSION", "GEMINI_CWD"),
        *("GEMINI_PROJECT_DIR", "GEMINI_PLANS_DIR"),
    )
    skill_tools = ("activate_skill",)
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
                # The payload joins all the replies since the prompt.
                replies = text(payload, "prompt_response")
                reply, model = transcript.read_last_reply(event.transcript_path)
                is_last = reply and replies.rstrip().endswith(reply)
                return event._replace(text=reply if is_last else replies, model=model)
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


CLIENT = Gemini()
