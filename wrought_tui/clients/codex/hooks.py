"""Codex's hooks and escalation. It rejects an answer that has an unexpected key."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from wrought_tui.clients.client import Client, Environ, find_cause, find_objects, session_id
from wrought_tui.clients.codex import transcript
from wrought_tui.clients.events import Caller, EventKind, HookEvent
from wrought_tui.clients.fields import Fields, table, text
from wrought_tui.clients.registration import Setup, find_main_checkout
from wrought_tui.loop.effects import Answer, RedlineReply
from wrought_tui.text import one_line

SESSION_VARIABLES = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")
_NO_SANDBOX = ("danger-full-access", "external-sandbox")


class CodexSetup(Setup):
    folder = ".codex"
    folder_variable = "CODEX_HOME"
    settings_name = "hooks.json"
    needs_own_folder = True
    next_step = (
        "Start `codex` here, trust the folder, and approve the hooks when it asks (or in /hooks). "
        "Until then `codex exec` skips them in silence."
    )

    def find_hooks_root(self, root: Path) -> Path:
        return find_main_checkout(root)

    def build_entry(self, event_kind: EventKind | None, command: str) -> dict[str, Any]:
        entry = super().build_entry(event_kind, command)
        # Any more, and Codex warns at each start.
        return entry | {"timeout": 3} if event_kind is EventKind.ENDED else entry

    def find_faults(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        user_config = self.own_folder(None) / "config.toml"
        for path in (self.own_folder(root) / "config.toml", user_config):
            if table(_read_config(path), "features").get("hooks") is False:
                yield f"{path} turns hooks off. Remove `hooks = false` under [features]."
        approved = table(table(_read_config(user_config), "hooks"), "state")
        if not any(key.startswith(f"{path}:stop:") for key in approved for path in settings):
            yield f"The hooks are not approved yet. {self.next_step}"


def _read_config(path: Path) -> Fields:
    import tomllib  # only `doctor` needs it, and this module loads at every stop

    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


class Codex(Client):
    name = "codex"
    title = "Codex"
    events: ClassVar = {
        "Stop": EventKind.STOP,
        "UserPromptSubmit": EventKind.PROMPT,
        "PreToolUse": EventKind.BEFORE_TOOL,
        "PostToolUse": EventKind.AFTER_TOOL,
        "PermissionRequest": EventKind.ASKING,
        "SessionEnd": EventKind.ENDED,
    }
    resume_words = ("codex", "resume")
    setup = CodexSetup()
    read_entry = staticmethod(transcript.read_entry)
    count_tokens = staticmethod(transcript.count_tokens)
    variable_prefixes = ("CODEX_",)
    hides_parents = True

    def recognises(self, payload: Fields) -> bool:
        return "turn_id" in payload or "/rollout-" in text(payload, "transcript_path")

    def parse_extras(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent:
        match event.kind:
            case EventKind.PROMPT:
                return event._replace(automated=event.text.startswith("<hook_prompt"))
            case EventKind.ASKING:
                tool = one_line(text(payload, "tool_name")) or "a tool"
                return event._replace(text=f"Codex needs your permission to use {tool}")
        return event

    def render_halt(self, event_kind: EventKind, answer: Answer) -> dict[str, Any]:
        # No hook can end Codex's turn. Asked to, it drops the answer and runs the tool.
        if event_kind is EventKind.BEFORE_TOOL:
            return self.render_denial(answer)
        return self.render_fields(event_kind, answer._replace(halt=False))

    def caller(self, environ: Environ) -> Caller | None:
        for variable in SESSION_VARIABLES:
            if session := session_id(environ.get(variable, "")):
                return Caller(self.name, session, None)
        return None

    def build_escalation(self, model: str, environ: Environ) -> tuple[list[str], dict[str, str]]:
        command = [
            *("codex", "exec", "--model", model, "--sandbox", "read-only", "--disable", "hooks"),
            *("--ephemeral", "--skip-git-repo-check", "--json", "-"),
        ]
        return command, {k: v for k, v in environ.items() if k not in SESSION_VARIABLES}

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        reply, error, completed = "", "", False
        for event in find_objects(stdout):
            item = table(event, "item")
            if event.get("type") == "item.completed" and item.get("type") == "agent_message":
                reply = text(item, "text")
            elif event.get("type") in ("error", "turn.failed"):
                error = text(event, "message") or text(table(event, "error"), "message")
            completed |= event.get("type") == "turn.completed"
        if exit_code or not completed:
            return RedlineReply(unreachable=one_line(error) or find_cause(stdout, exit_code))
        return super().read_escalation(reply, 0)

    def confines_commands(self, transcript_path: str, environ: Environ) -> bool:
        # An external sandbox holds the hook too.
        return transcript.read_sandbox(transcript_path) not in _NO_SANDBOX

    def find_transcript(self, session_id: str) -> str:
        if not re.fullmatch(r"[\w-]+", session_id):
            return ""
        paths = self.setup.own_folder(None).glob(f"sessions/*/*/*/rollout-*{session_id}.jsonl")
        return str(max(paths, default=""))


CLIENT = Codex()
