"""Claude Code's transcript, whose messages are those that `claude -p` prints."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.claude.registration import WAKE_SUMMARY
from wrought_tui.clients.events import Tokens
from wrought_tui.clients.fields import Fields, content, count, join_strings, rows, table, text
from wrought_tui.clients.transcripts import read_entries
from wrought_tui.system.files import open_without_waiting

OUR_WAKE_UP = f"<task-notification>\n<summary>{WAKE_SUMMARY}</summary>"
_INTERRUPTED = "[Request interrupted by user"
_NOT_TYPED = ("<task-notification>", "<system-reminder>", "<local-command-", "Stop hook feedback")
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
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
            yield read_call(text(block, "name"), table(block, "input"), text(block, "id"))
        elif kind == "tool_result":
            said = content(block, "content")
            result = AgentEvent("result", said, call_id=text(block, "tool_use_id"), full=said)
            if block.get("is_error"):
                result = result._replace(kind="denial" if said.startswith(_DENIED) else "failure")
            yield result


def _read_prompt(said: str, *, is_typed: bool) -> Iterator[AgentEvent]:
    if said.startswith(_INTERRUPTED):
        yield AgentEvent("note", "The turn was interrupted.")
    elif said.startswith(_FEEDBACK):
        yield AgentEvent("prompt", said.removeprefix(_FEEDBACK).strip())
    elif said.startswith(OUR_WAKE_UP):
        yield AgentEvent("prompt", re.sub(_TAGS, "", said.removeprefix(OUR_WAKE_UP)).strip())
    elif is_typed and (typed := _extract_typed_text(said)):
        yield AgentEvent("prompt", typed, full=typed)


def _extract_typed_text(prompt: str) -> str:
    if prompt.startswith(("<command-message>", "<command-name>")):
        return prompt.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return "" if prompt.startswith(_NOT_TYPED) else prompt


def count_tokens(transcript_path: str) -> Tokens | None:
    if not os.path.isfile(transcript_path):
        return None
    subagents = (Path(transcript_path).with_suffix("") / "subagents").rglob("*.jsonl")
    # Each block of a message is a line of its own, and repeats the message's usage.
    usages: dict[str, Tokens] = {}
    for path in (transcript_path, *map(str, subagents)):
        for entry in read_entries(path, containing=b'"usage"'):
            message = table(entry, "message")
            if entry.get("type") == "assistant" and (usage := table(message, "usage")):
                read = sum(count(usage, key) for key in _INPUT_COUNTS)
                usages[text(message, "id")] = Tokens(read, count(usage, "output_tokens"))
    return Tokens(*map(sum, zip(*usages.values(), strict=True))) if usages else None


def was_interrupted(transcript_path: str) -> bool:
    last: Fields = {}
    for entry in read_entries(transcript_path, tail=True):
        if entry.get("type") in ("user", "assistant"):
            last = entry
    said = content(table(last, "message"), "content")
    return last.get("type") == "user" and said.startswith(_INTERRUPTED)


def mentions_sandbox(transcript_path: str) -> bool:
    """Return whether the client has told its model of a sandbox. Parsing would slow each stop."""
    with (
        suppress(OSError, ValueError),
        open_without_waiting(Path(transcript_path)) as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return data.find(b'"type":"sandbox_instructions"') >= 0
    return False
