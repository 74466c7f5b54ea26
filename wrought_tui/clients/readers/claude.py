"""This module reads Claude Code's transcript, whose messages are those that `claude -p` prints."""

import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, describe_input
from wrought_tui.clients.claude.client import INTERRUPTED, OUR_WAKE_UP, extract_typed_text
from wrought_tui.clients.fields import Fields, content, join_strings, rows, table, text

# "The user doesn't want to proceed" is no denial here: with nobody to ask, it is our interrupt.
_DENIED = ("Permission for this tool use was denied", "Permission to use")
_FEEDBACK = "Stop hook feedback:"
_TAGS = r"</?(?:task-notification|summary|system-reminder|tool_use_error)>"


def read_entry(entry: Fields) -> Iterator[AgentEvent]:
    if entry.get("isSidechain"):
        return
    kind, message = entry.get("type"), table(entry, "message")
    attachment = table(entry, "attachment")
    if entry.get("isCompactSummary"):
        yield AgentEvent("note", "The conversation was compacted.")
    elif entry.get("isApiErrorMessage"):
        yield AgentEvent("note", content(message, "content"))
    elif kind == "assistant":
        yield from read_message(entry)
    elif kind == "user":
        for event in read_message(entry):
            is_denied = event.kind == "failure" and "toolDenialKind" in entry
            said = re.sub(_TAGS, "", event.text) if event.kind == "failure" else event.text
            yield event._replace(kind="denial" if is_denied else event.kind, text=said)
        blocks = [text(block, "text") for block in rows(message, "content")]
        for said in blocks or [text(message, "content")]:
            yield from _read_prompt(said, is_typed=not entry.get("isMeta"))
    elif attachment.get("type") == "queued_command":
        yield from _read_prompt(content(attachment, "prompt"), is_typed=True)
    elif attachment.get("type") == "hook_additional_context":
        yield AgentEvent("prompt", join_strings(attachment.get("content")))


def read_message(entry: Fields) -> Iterator[AgentEvent]:
    for block in rows(table(entry, "message"), "content"):
        kind = block.get("type")
        if kind == "text" and entry.get("type") == "assistant":
            yield AgentEvent("words", text(block, "text"))
        elif kind == "tool_use":
            given = describe_input(table(block, "input"))
            yield AgentEvent("call", given, text(block, "name"), text(block, "id"))
        elif kind == "tool_result":
            said = content(block, "content")
            result = AgentEvent("result", said, call_id=text(block, "tool_use_id"))
            if block.get("is_error"):
                result = result._replace(kind="denial" if said.startswith(_DENIED) else "failure")
            yield result


def _read_prompt(said: str, *, is_typed: bool) -> Iterator[AgentEvent]:
    if said.startswith(INTERRUPTED):
        yield AgentEvent("note", "The turn was interrupted.")
    elif said.startswith(_FEEDBACK):
        yield AgentEvent("prompt", said.removeprefix(_FEEDBACK).strip())
    elif said.startswith(OUR_WAKE_UP):
        yield AgentEvent("prompt", re.sub(_TAGS, "", said.removeprefix(OUR_WAKE_UP)).strip())
    elif is_typed and (typed := extract_typed_text(said)):
        yield AgentEvent("prompt", typed)
