"""Codex CLI. It rejects an answer with any key that it doesn't expect at that event."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from wrought_tui.clients.client import Client, Environ, last_line, session_id
from wrought_tui.clients.events import Caller, EventKind, HookEvent, Tokens
from wrought_tui.clients.fields import (
    Fields,
    content,
    count,
    decoded,
    objects_in,
    strings,
    table,
    text,
)
from wrought_tui.clients.registration import Setup
from wrought_tui.clients.transcripts import Minutes, entries
from wrought_tui.loop.answer import Answer, RedlineReply
from wrought_tui.text import one_line

if TYPE_CHECKING:
    from wrought_tui.loop.findings import Conversation
SESSION_VARIABLES = ("CODEX_THREAD_ID", "CODEX_SESSION_ID")


class CodexSetup(Setup):
    folder = ".codex"
    folder_variable = "CODEX_HOME"
    settings_name = "hooks.json"
    next_step = (
        "Start `codex` here, trust the folder, and approve the hooks when it asks (or in /hooks). "
        "Until then `codex exec` skips them in silence."
    )

    def entry(self, moment: EventKind | None, command: str) -> dict[str, Any]:
        entry = super().entry(moment, command)
        # Any more, and Codex warns at each start.
        return entry | {"timeout": 3} if moment is EventKind.ENDED else entry

    def troubles(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        user_config = self.own_folder(None) / "config.toml"
        for path in (self.own_folder(root) / "config.toml", user_config):
            if table(_config(path), "features").get("hooks") is False:
                yield f"{path} turns hooks off. Remove `hooks = false` under [features]."
        approved = table(table(_config(user_config), "hooks"), "state")
        if not any(key.startswith(f"{path}:stop:") for key in approved for path in settings):
            yield f"The hooks are not approved yet. {self.next_step}"


def _config(path: Path) -> Fields:
    import tomllib  # only `doctor` needs it, and this module loads at every stop

    try:
        return tomllib.loads(path.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


class Codex(Client):
    name = "codex"
    title = "Codex"
    events = MappingProxyType(
        {
            "Stop": EventKind.STOP,
            "UserPromptSubmit": EventKind.PROMPT,
            "PreToolUse": EventKind.BEFORE_TOOL,
            "PostToolUse": EventKind.AFTER_TOOL,
            "PermissionRequest": EventKind.ASKING,
            "SessionEnd": EventKind.ENDED,
        }
    )
    resume_words = ("codex", "resume")
    setup = CodexSetup()

    def sent(self, payload: Fields, environ: Environ) -> bool:
        return "turn_id" in payload or "/rollout-" in text(payload, "transcript_path")

    def detailed(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent:
        match event.kind:
            case EventKind.PROMPT:
                return event._replace(automated=event.text.startswith("<hook_prompt"))
            case EventKind.ASKING:
                tool = one_line(text(payload, "tool_name")) or "a tool"
                return event._replace(text=f"Codex needs your permission to use {tool}")
            case EventKind.ENDED:
                return event._replace(text="the session ended")
        return event

    def halt_fields(self, moment: EventKind, answer: Answer) -> dict[str, Any]:
        # No hook can end Codex's turn. Asked to, it drops the answer and runs the tool.
        if moment is EventKind.BEFORE_TOOL:
            return self.denial(answer)
        return self.answer_fields(moment, answer._replace(halt=False))

    def caller(self, environ: Environ) -> Caller | None:
        for variable in SESSION_VARIABLES:
            if session := session_id(environ.get(variable, "")):
                return Caller(self.name, session, None)
        return None

    def escalation(self, model: str, environ: Environ) -> tuple[list[str], dict[str, str]]:
        command = [
            *("codex", "exec", "--model", model, "--sandbox", "read-only", "--disable", "hooks"),
            *("--ephemeral", "--skip-git-repo-check", "--json", "-"),
        ]
        return command, {k: v for k, v in environ.items() if k not in SESSION_VARIABLES}

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        reply, error, completed = "", "", False
        for event in objects_in(stdout):
            item = table(event, "item")
            if event.get("type") == "item.completed" and item.get("type") == "agent_message":
                reply = text(item, "text").strip()
            elif event.get("type") in ("error", "turn.failed"):
                error = text(event, "message") or text(table(event, "error"), "message")
            completed |= event.get("type") == "turn.completed"
        if exit_code or not completed:
            return RedlineReply(unreachable=one_line(error) or last_line(stdout, exit_code))
        return RedlineReply(text=reply, no_answer="" if reply else "the reply was empty")

    def conversation(self, transcript_path: str) -> "Conversation":
        minutes = Minutes()
        for entry in entries(transcript_path):
            item = table(entry, "payload")
            kind = text(item, "type")
            if entry.get("type") != "response_item":
                continue
            if kind == "message" and item.get("role") == "user":
                minutes.prompt(_typed(content(item, "content")))
            elif kind == "message" and item.get("role") == "assistant":
                minutes.reply(content(item, "content"))
            elif kind in ("function_call", "custom_tool_call"):
                given = text(item, "arguments") or text(item, "input")
                minutes.call(text(item, "call_id"), strings(decoded(given)) or given)
            elif kind in ("function_call_output", "custom_tool_call_output"):
                minutes.result(text(item, "call_id"), content(item, "output"))
        return minutes.conversation()

    def tokens(self, transcript_path: str) -> Tokens | None:
        total: Fields = {}
        for entry in entries(transcript_path, containing=b"total_token_usage", tail=True):
            total = table(table(table(entry, "payload"), "info"), "total_token_usage") or total
        if not total:
            return None
        return Tokens(count(total, "input_tokens"), count(total, "output_tokens"))

    def was_interrupted(self, transcript_path: str) -> bool:
        interrupted = False
        for entry in entries(transcript_path, containing=b'"event_msg"', tail=True):
            kind = text(table(entry, "payload"), "type")
            if kind in ("turn_aborted", "task_started", "task_complete"):
                interrupted = kind == "turn_aborted"
        return interrupted


def _typed(prompt: str) -> str:
    """Codex files its own context, skills and hook feedback as the user's messages."""
    injected = ("<hook_prompt", "<environment_context", "<skill", "<turn_aborted", "# AGENTS.md")
    return "" if prompt.lstrip().startswith(injected) else prompt
