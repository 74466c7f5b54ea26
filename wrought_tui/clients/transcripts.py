"""A transcript is a file of JSON lines, which its client may still be writing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from wrought_tui.clients.agent_events import ANSWERS, AgentEvent
from wrought_tui.clients.fields import Fields, parse_object

if TYPE_CHECKING:
    from wrought_tui.loop.citations import Conversation
TAIL_BYTES = 262_144


def read_entries(path: str, *, containing: bytes = b"", tail: bool = False) -> Iterator[Fields]:
    """Yield the entries, oldest first. Only lines that hold `containing` are parsed."""
    if not os.path.isfile(path):
        return
    with suppress(OSError), open(path, "rb") as file:
        if tail:
            file.seek(max(0, os.fstat(file.fileno()).st_size - TAIL_BYTES))
        for line in file:
            if containing in line and (entry := parse_object(line)):
                yield entry


def build_conversation(events: Iterable[AgentEvent]) -> "Conversation":
    """Pair each tool's answer with its call. Of repeated words, the last version counts."""
    # This loads pydantic, which an event that we ignore must not wait for.
    from wrought_tui.loop.citations import Conversation, ToolCall

    prompts: list[str] = []
    replies: dict[str | int, str] = {}
    inputs: dict[str, str] = {}
    calls: list[ToolCall] = []
    for number, event in enumerate(events):
        if event.kind == "prompt" and event.full.strip():
            prompts.append(event.full)
        elif event.kind == "words" and event.text.strip():
            replies[event.call_id or number] = event.text
        elif event.kind == "call":
            inputs[event.call_id] = event.full
        elif event.kind in ANSWERS and event.call_id in inputs:
            calls.append(ToolCall(inputs.pop(event.call_id), event.full))
    if not (prompts or replies or calls):
        return Conversation()
    return Conversation(tuple(prompts), tuple(replies.values()), tuple(dict.fromkeys(calls)))
