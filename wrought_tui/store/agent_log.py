"""The agent's log holds a task's agent events as JSON lines, masked, in the order they came."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from pydantic_core import to_json

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.fields import Fields, text
from wrought_tui.clients.transcripts import build_conversation, read_entries
from wrought_tui.loop.citations import Conversation
from wrought_tui.store.run_log import MAX_LOG_BYTES
from wrought_tui.store.transaction import now
from wrought_tui.system.files import open_no_link
from wrought_tui.system.masking import MAX_MESSAGE, build_masker
from wrought_tui.text import clip, one_line, strip_controls

_KINDS = get_args(AgentEvent.__annotations__["kind"])
_FULL = AgentEvent("note", "The log has reached 100 MB, so later events are left out.")


class AgentLog:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._masker = build_masker()

    def add(self, events: Sequence[AgentEvent]) -> None:
        if not events:
            return
        # Opened each time, since the agent may have cleaned its worktree meanwhile.
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with open(self._path, "ab", opener=open_no_link) as file:
            if file.tell() < MAX_LOG_BYTES:
                file.write(self._encode(events))
                if file.tell() >= MAX_LOG_BYTES:
                    file.write(self._encode([_FULL]))

    def _encode(self, events: Sequence[AgentEvent]) -> bytes:
        at, entries = now(), []
        texts = self._sanitize([event.text for event in events])
        tools = self._sanitize([event.tool for event in events])
        for event, said, tool in zip(events, texts, tools, strict=True):
            entry = {"at": at, "kind": event.kind}
            if said:
                entry["text"] = clip(said, MAX_MESSAGE)
            if tool:
                entry["tool"] = one_line(tool, 60)
            if event.call_id:
                entry["call_id"] = one_line(event.call_id)
            entries.append(entry)
        return b"\n".join(map(to_json, entries)) + b"\n"

    def _sanitize(self, texts: list[str]) -> list[str]:
        """What changes nothing in the joined texts changes nothing in one, and is skipped."""
        for change in (strip_controls, self._masker.mask_text):
            if change(joined := "\n".join(texts)) != joined:
                texts = list(map(change, texts))
        return texts


def parse_entry(entry: Fields) -> list[AgentEvent]:
    if entry.get("kind") not in _KINDS:
        return []
    return [AgentEvent(entry["kind"], *(text(entry, key) for key in ("text", "tool", "call_id")))]


def read_conversation(path: Path) -> Conversation:
    """The log's prompts are ours, and a denied call never ran. So neither is evidence."""
    events = (event for entry in read_entries(str(path)) for event in parse_entry(entry))
    kept = (event for event in events if event.kind not in ("prompt", "denial"))
    return build_conversation(event._replace(full=event.text) for event in kept)
