"""This module parses Claude Code's hook events and renders the answers that it accepts."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from wrought_tui.clients.claude import escalation, installed, transcript
from wrought_tui.clients.claude.registration import WAKE_SUMMARY, ClaudeSetup
from wrought_tui.clients.client import Client, Environ, session_id
from wrought_tui.clients.events import Caller, EventKind, HookEvent, HookOutput, Tokens
from wrought_tui.clients.fields import Fields, rows, text
from wrought_tui.loop.effects import Answer, RedlineReply
from wrought_tui.text import clip, one_line

if TYPE_CHECKING:
    from wrought_tui.loop.citations import Conversation
OUR_WAKE_UP = f"<task-notification>\n<summary>{WAKE_SUMMARY}</summary>"
FINISHED_TASK = ("completed", "failed", "killed")


class ClaudeCode(Client):
    name = "claude"
    title = "Claude Code"
    events: ClassVar = {
        "Stop": EventKind.STOP,
        "UserPromptSubmit": EventKind.PROMPT,
        "PreToolUse": EventKind.BEFORE_TOOL,
        "PostToolUse": EventKind.AFTER_TOOL,
        "PostToolUseFailure": EventKind.AFTER_TOOL,
        "FileChanged": EventKind.WAKE,
        "Notification": EventKind.ASKING,
        "StopFailure": EventKind.FAILED,
        "SessionEnd": EventKind.ENDED,
    }
    resume_words = ("claude", "--resume")
    setup = ClaudeSetup()
    can_wake = True
    suggested_model = "fable"
    reason_limit = 50_000

    def recognises(self, payload: Fields) -> bool:
        return "prompt_id" in payload

    def parse_extras(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent | None:
        event = event._replace(pid=_read_pid(environ))
        match event.kind:
            case EventKind.STOP:
                tasks = rows(payload, "background_tasks")
                running = any(task.get("status") not in FINISHED_TASK for task in tasks)
                return event._replace(background=running)
            case EventKind.PROMPT if event.text.startswith(OUR_WAKE_UP):
                # It tells us nothing, and the model is not called until this hook has ended.
                return None
            case EventKind.PROMPT:
                return event._replace(automated=event.text.startswith("<task-notification>"))
            case EventKind.WAKE if environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "0":
                # Under -p the hook runs but wakes nobody, so what it claimed would be lost.
                return None
            case EventKind.ASKING:
                return _parse_notification(event, payload)
            case EventKind.FAILED:
                return _parse_failure(event, text(payload, "error"))
            case EventKind.ENDED if text(payload, "reason") == "clear":
                return event._replace(text="the conversation was cleared with /clear")
        return event

    def render(self, event: HookEvent, answer: Answer) -> HookOutput:
        if event.kind is not EventKind.WAKE:
            return super().render(event, answer)
        if not answer.to_agent:
            return HookOutput()
        return HookOutput(stderr=clip(answer.to_agent, self.reason_limit), exit_code=2)

    def render_halt(self, event_kind: EventKind, answer: Answer) -> dict[str, Any]:
        # Told only not to continue, the client still runs the tool.
        denial = self.render_denial(answer) if event_kind is EventKind.BEFORE_TOOL else {}
        return super().render_halt(event_kind, answer) | denial

    def caller(self, environ: Environ) -> Caller | None:
        session = session_id(environ.get("CLAUDE_CODE_SESSION_ID", ""))
        if session or environ.get("CLAUDECODE"):
            return Caller(self.name, session, _read_pid(environ))
        return None

    def project_dir(self, environ: Environ) -> str | None:
        return environ.get("CLAUDE_PROJECT_DIR") or None

    def build_escalation(self, model: str, environ: Environ) -> tuple[list[str], dict[str, str]]:
        return escalation.build_command(model), escalation.build_environment(environ)

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        return escalation.read(stdout, exit_code)

    def read_conversation(self, transcript_path: str) -> "Conversation":
        return transcript.read_conversation(transcript_path)

    def count_tokens(self, transcript_path: str) -> Tokens | None:
        return transcript.count_tokens(transcript_path)

    def find_transcript(self, session_id: str) -> str:
        paths = (self.setup.own_folder(None) / "projects").glob("*")
        candidates = (folder / f"{session_id}.jsonl" for folder in paths)
        return str(next(filter(os.path.isfile, candidates), ""))

    def was_interrupted(self, transcript_path: str) -> bool:
        return transcript.was_interrupted(transcript_path)

    def has_skill(self, root: Path, name: str) -> bool:
        return super().has_skill(root, name) or installed.plugin_has_skill(root, name)

    def has_cook_hook(self, root: Path) -> bool:
        return installed.has_cook_hook(root)


def _read_pid(environ: Environ) -> int | None:
    pid = environ.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() and len(pid) < 10 else None


def _parse_notification(event: HookEvent, payload: Fields) -> HookEvent | None:
    kind = text(payload, "notification_type")
    if kind == "idle_prompt":
        return event._replace(kind=EventKind.IDLE, text="Claude Code waits at its prompt")
    if kind in ("permission_prompt", "elicitation_dialog"):
        return event._replace(text=one_line(text(payload, "message")) or "Claude needs permission")
    return None


def _parse_failure(event: HookEvent, error: str) -> HookEvent:
    # A refusal has no error code of its own. Unlike a bad request, it names no HTTP status.
    refusal = error == "invalid_request" and not any(
        sign in event.text for sign in ("API Error: 4", "too long")
    )
    if refusal:
        return event._replace(text="the model refused to go on", refusal=True)
    return event._replace(text=one_line(event.text) or f"API error: {error or 'unknown'}")
