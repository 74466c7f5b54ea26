"""This module reads Codex's transcript, which Codex calls a rollout."""

import html
import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, describe_input
from wrought_tui.clients.codex import extract_typed_text
from wrought_tui.clients.fields import Fields, content, parse_object, table, text

# A patch that goes through the shell has two headers.
_HEADER = re.compile(r"(?:(?:Chunk ID|Wall time|Exit code): .*\n(?:.+\n){0,4}?Output:\n){1,2}")
_FAILED = r"(?m)^(?:Process exited with code|Exit code:) (?!0$)"
_DENIED = (
    r"approval request failed|approval policy is|(?:Command|Tool call) blocked by|patch rejected"
    r"|.{0,80}(?:Rejected\(|rejected by user)"
)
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
        feedback = said.partition(">")[2].removesuffix("</hook_prompt>")
        yield AgentEvent("prompt", html.unescape(feedback))
    elif (role == "user" and extract_typed_text(said)) or said.startswith("wrought-tui:"):
        yield AgentEvent("prompt", said)


def _read_call(item: Fields) -> AgentEvent:
    given = text(item, "arguments") or text(item, "input")
    given = describe_input(arguments) if (arguments := parse_object(given)) else given
    tool, call_id = text(item, "name"), text(item, "call_id")
    # A patch comes through a tool of its own, or through the shell.
    is_patch = tool == "apply_patch" or given.startswith("apply_patch")
    if is_patch and (paths := re.findall(_PATCHED_FILE, given)):
        return AgentEvent("call", ", ".join(paths), "Edit", call_id)
    return AgentEvent("call", given, tool, call_id)


def _read_result(said: str, call_id: str) -> AgentEvent:
    """A rollout has no status for a result, only the text that the model gets."""
    header = found[0] if (found := _HEADER.match(said)) else ""
    result = AgentEvent("result", said[len(header) :], call_id=call_id)
    if not header and re.match(_DENIED, said):
        return result._replace(kind="denial")
    has_failed = re.search(_FAILED, header) or re.match(
        r"unsupported call|[\w ]{1,40} failed: ", said
    )
    return result._replace(kind="failure") if has_failed else result
