"""Claude Code's hook events, our answers to them, and its escalation."""

import os
from typing import Any, ClassVar

from wrought_tui.clients.claude import transcript
from wrought_tui.clients.claude.registration import ClaudeSetup
from wrought_tui.clients.client import Client, Environ, find_cause, find_objects, session_id
from wrought_tui.clients.events import Caller, EventKind, HookEvent, HookOutput
from wrought_tui.clients.fields import Fields, count, join_strings, rows, table, text
from wrought_tui.loop.effects import Answer, Background, RedlineReply
from wrought_tui.text import clip, one_line

FINISHED_TASK = ("completed", "failed", "killed")
LIMITS = {
    "error_max_turns": "the pass reached its turn limit",
    "error_max_budget_usd": "the pass reached its cost limit",
}
SESSION_VARIABLES = (
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_MESSAGING_TOKEN",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_PID",
    "CLAUDE_PROJECT_DIR",
)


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
    read_entry = staticmethod(transcript.read_entry)
    count_tokens = staticmethod(transcript.count_tokens)
    was_interrupted = staticmethod(transcript.was_interrupted)
    variable_prefixes = ("CLAUDECODE", "CLAUDE_")
    skill_tools = ("Skill",)
    project_variable = "CLAUDE_PROJECT_DIR"
    can_wake = True
    suggested_model = "fable"
    reason_limit = 50_000

    def recognises(self, payload: Fields) -> bool:
        return "prompt_id" in payload

    def parse_extras(self, event: HookEvent, payload: Fields, environ: Environ) -> HookEvent | None:
        event = event._replace(pid=_read_pid(environ))
        match event.kind:
            case EventKind.STOP:
                return event._replace(background=_classify_background(payload))
            case EventKind.PROMPT if event.text.startswith(transcript.OUR_WAKE_UP):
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
        # An IDE's extension sets CLAUDECODE alone in the operator's own terminal.
        if session or environ.get("CLAUDE_CODE_CHILD_SESSION"):
            return Caller(self.name, session, _read_pid(environ))
        return None

    def build_escalation(self, model: str, environ: Environ) -> tuple[list[str], dict[str, str]]:
        command = [
            *("claude", "-p", "--model", model),
            *("--safe-mode", "--strict-mcp-config", "--no-session-persistence"),
            *("--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk"),
            *("--max-turns", "30", "--max-budget-usd", "5", "--output-format", "json"),
        ]
        kept = {name: value for name, value in environ.items() if name not in SESSION_VARIABLES}
        # Left alone, the client retries a bad key or a rate limit for three minutes.
        return command, {"CLAUDE_CODE_MAX_RETRIES": "2", **kept}

    def read_escalation(self, stdout: str, exit_code: int) -> RedlineReply:
        results = [found for found in find_objects(stdout) if found.get("type") == "result"]
        if not results:
            return RedlineReply(unreachable=find_cause(stdout, exit_code))
        result = results[-1]
        cost = result.get("total_cost_usd")
        reply = RedlineReply(
            text=text(result, "result").strip(),
            model=_find_main_model(table(result, "modelUsage")),
            cost_usd=float(cost) if isinstance(cost, int | float) else None,
        )
        if result.get("stop_reason") == "refusal":
            return reply._replace(no_answer="the model refused")
        if limit := LIMITS.get(text(result, "subtype")):
            return reply._replace(no_answer=limit)
        if result.get("is_error") or exit_code:
            cause = reply.text or join_strings(result.get("errors")) or f"claude exited {exit_code}"
            return reply._replace(text="", unreachable=one_line(cause))
        return reply if reply.text else reply._replace(no_answer="the reply was empty")

    def confines_commands(self, transcript_path: str, environ: Environ) -> bool:
        # A hook gets this variable only once the sandbox has run a command.
        return "CLAUDE_TMPDIR" in environ or transcript.mentions_sandbox(transcript_path)

    def find_transcript(self, session_id: str) -> str:
        paths = (self.setup.own_folder(None) / "projects").glob("*")
        candidates = (folder / f"{session_id}.jsonl" for folder in paths)
        return str(next(filter(os.path.isfile, candidates), ""))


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


def _find_main_model(usage: Fields) -> str:
    """Return the model that wrote most. The client may switch models, and uses a small one too."""
    return max(usage, key=lambda model: count(table(usage, model), "outputTokens"), default="")


def _classify_background(payload: Fields) -> Background:
    tasks = rows(payload, "background_tasks")
    kinds = {str(task.get("type")) for task in tasks if task.get("status") not in FINISHED_TASK}
    if any(word in kind for kind in kinds for word in ("agent", "teammate", "workflow")):
        return "subagent"
    return "unknown" if kinds - {"shell", "monitor"} else "command" if kinds else ""


CLIENT = ClaudeCode()
