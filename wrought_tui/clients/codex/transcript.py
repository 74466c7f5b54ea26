"""Codex's transcript, which it calls a rollout."""

import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.events import Tokens
from wrought_tui.clients.fields import Fields, content, count, parse_object, table, text
from wrought_tui.clients.transcripts import read_entries

# A patch that goes through the shell has two headers.
_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code): .*\n(?:.+\n){0,4}?Output:\n){1,2}")
_FAILED = r"(?m)^(?:Process exited with code|Exit code:) (?!0$)"
_DENIED = (
    r"approval request failed|approval policy is|(?:Command|Tool call) blocked by|patch rejected"
    r"|.{0,80}(?:Rejected\(|rejected by user)"
)
# Codex records these as the user's messages.
_INJECTED = ("<hook_prompt", "<environment_context", "<skill", "<turn_aborted", "# AGENTS.md")
_PATCHED_FILE = r"(?m)^\*\*\* (?:Add|Update|Delete) File: (.+)"


def read_entry(entry: Fields) -> Iterator[AgentEvent]:
    item = table(entry, "payload")
    match entry.get("type"), item.get("type"):
        case "response_item", "message":
            yield from _read_message(text(item, "role"), content(item, "content"))
        case "response_item", "function_call" | "custom_tool_call":
            yield _read_call(item)
        case "response_item", "function_call_output" | "custom_tool_call_output":
            yield _read_result(content(item, "output"), text(item, "call_id"))
        case "event_msg", "turn_aborted":
            yield AgentEvent("note", "The turn was interrupted.")
        case "event_msg", "task_complete" if error := text(table(item, "error"), "message"):
            yield AgentEvent("note", error)
        case "compacted", _:
            yield AgentEvent("note", "The conversation was compacted.")


def _read_message(role: str, said: str) -> Iterator[AgentEvent]:
    if role == "assistant":
        yield AgentEvent("words", said)
    elif role == "user" and said.startswith("<hook_prompt"):
        import html  # Slow to load, and this module loads at every stop.

        feedback = said.partition(">")[2].removesuffix("</hook_prompt>")
        yield AgentEvent("prompt", html.unescape(feedback))
    elif role == "user" and said and not said.lstrip().startswith(_INJECTED):
        yield AgentEvent("prompt", said, full=said)
    elif said.startswith("wrought-tui:"):
        yield AgentEvent("prompt", said)


def _read_call(item: Fields) -> AgentEvent:
    given = text(item, "arguments") or text(item, "input")
    arguments = parse_object(given) or {"command": given}
    call = read_call(text(item, "name"), arguments, text(item, "call_id"))
    # A patch comes through a tool of its own, or through the shell.
    is_patch = call.tool == "apply_patch" or call.text.startswith("apply_patch")
    if is_patch and (paths := re.findall(_PATCHED_FILE, call.text)):
        return call._replace(text=", ".join(paths), tool="Edit")
    return call


def _read_result(said: str, call_id: str) -> AgentEvent:
    """A rollout has no status for a result, only the text that the model gets."""
    header = found[0] if (found := _HEADER.match(said)) else ""
    result = AgentEvent("result", said[len(header) :], call_id=call_id, full=said)
    if not header and re.match(_DENIED, said):
        return result._replace(kind="denial")
    has_failed = re.search(_FAILED, header) or re.match(
        r"unsupported call|[\w ]{1,40} failed: ", said
    )
    return result._replace(kind="failure") if has_failed else result


def count_tokens(transcript_path: str) -> Tokens | None:
    total: Fields = {}
    for entry in read_entries(transcript_path, containing=b"total_token_usage", tail=True):
        total = table(table(table(entry, "payload"), "info"), "total_token_usage") or total
    return Tokens(count(total, "input_tokens"), count(total, "output_tokens")) if total else None


def read_sandbox(transcript_path: str) -> str:
    """Return the kind of sandbox that the last turn had, or "" if that is unknown."""
    for tail in (True, False):
        entries = read_entries(transcript_path, containing=b'"turn_context"', tail=tail)
        if turns := [entry for entry in entries if entry.get("type") == "turn_context"]:
            return text(table(table(turns[-1], "payload"), "sandbox_policy"), "type")
    return ""


def find_reset(transcript_path: str) -> float | None:
    """Return when the fullest usage window resets, which the stream says only in prose."""
    limits: Fields = {}
    for entry in read_entries(transcript_path, containing=b"resets_at", tail=True):
        limits = table(table(entry, "payload"), "rate_limits") or limits
    windows = [table(limits, name) for name in ("primary", "secondary")]
    fullest = max(windows, key=lambda w: (_read_percent(w), count(w, "resets_at")))
    return count(fullest, "resets_at") or None


def _read_percent(window: Fields) -> float:
    used = window.get("used_percent")
    return min(used, 100) if isinstance(used, int | float) else 0
