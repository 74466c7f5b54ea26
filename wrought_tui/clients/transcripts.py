"""This module reads a transcript of JSON lines, which its client may still be writing."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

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


class ConversationBuilder:
    """This collects a conversation, and pairs each tool's result with its call."""

    def __init__(self) -> None:
        self._prompts: list[str] = []
        self._replies: list[str] = []
        self._inputs: dict[str, str] = {}
        self._calls: list[tuple[str, str]] = []

    def add_prompt(self, text: str) -> None:
        if text.strip():
            self._prompts.append(text)

    def add_reply(self, text: str) -> None:
        if text.strip():
            self._replies.append(text)

    def add_call(self, call_id: str, tool_input: str) -> None:
        self._inputs[call_id] = tool_input

    def add_result(self, call_id: str, output: str) -> None:
        if call_id in self._inputs:
            self._calls.append((self._inputs.pop(call_id), output))

    def build(self) -> "Conversation":
        # This loads pydantic, which an event that we ignore must not wait for.
        from wrought_tui.loop.citations import Conversation, ToolCall

        if not (self._prompts or self._replies or self._calls):
            return Conversation()
        calls = tuple(map(ToolCall._make, self._calls))
        return Conversation(tuple(self._prompts), tuple(self._replies), calls)
