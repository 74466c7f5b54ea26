"""A step is one thing that an agent said or did, with its result. Its text is masked and inert."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.agent_events import ANSWERS, AgentEvent
from wrought_tui.clients.fields import parse_object, text
from wrought_tui.clients.lines import MAX_LINE_BYTES, Line, read_lines_before
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.store.agent_log import parse_entry
from wrought_tui.system.files import open_without_waiting
from wrought_tui.system.masking import MAX_MESSAGE, build_masker
from wrought_tui.text import clip, one_line, strip_controls

_TOO_LONG = AgentEvent("note", f"An event of over {MAX_LINE_BYTES // 1_000_000} MB is left out.")
_MOST_MASKED = 150_000
"""A longer text is cut before it is masked, further from the part that is kept than any secret."""
_TAIL_BYTES = 1_000_000


class ToolVerb(NamedTuple):
    label: str
    doing: str


RUN, READ = ToolVerb("Run", "running"), ToolVerb("Read", "reading")
_TOOLS = {
    RUN: (
        "Bash",
        "Shell",
        "exec_command",
        "shell",
        "shell_command",
        "run_shell_command",
        "execute",
    ),
    READ: ("Read", "read_file", "read_many_files", "read"),
    ToolVerb("Edit", "editing"): ("Edit", "NotebookEdit", "replace", "edit"),
    ToolVerb("Write", "writing"): ("Write", "write_file"),
    ToolVerb("Find", "searching for"): ("Grep", "Glob", "grep_search", "glob", "search"),
    ToolVerb("List", "listing"): ("list_directory",),
    ToolVerb("Fetch", "fetching"): ("WebFetch", "web_fetch", "fetch"),
    ToolVerb("Web", "searching the web for"): ("WebSearch", "web_search", "google_web_search"),
    ToolVerb("Agent", "asking a subagent:"): ("Agent", "Task"),
}
_VERBS = {tool: verb for verb, tools in _TOOLS.items() for tool in tools}


class Step(NamedTuple):
    place: tuple[int, int]
    """The offset of its line, and its number among that line's events."""
    at: str
    event: AgentEvent
    answer: AgentEvent | None = None
    is_writers: bool = False
    """The writer of second tests took it, and not the fixer."""

    @property
    def verb(self) -> ToolVerb:
        """Return the same words for a tool, whatever its client calls it."""
        tool = self.event.tool or "Tool"
        return _VERBS.get(tool) or ToolVerb(tool, f"using {tool}")


class StepReader:
    def __init__(self, client: str | None, project: Path, *others: Path) -> None:
        """With no client, it reads a task's log. Paths in these folders are made relative."""
        self._read_entry = CLIENTS[client].read_entry if client in CLIENTS else parse_entry
        self._masker = build_masker()
        roots = "|".join(re.escape(str(root)) for root in (project, *others))
        self._project = re.compile(rf"(?<![\w./:-])(?:{roots})/(?=[\w.])")

    def read_line(self, line: Line) -> list[Step]:
        """Return one step for each event. `join_steps` pairs them up."""
        entry = parse_object(line.data or b"")
        events = [_TOO_LONG] if line.data is None else self._read_entry(entry)
        at = (text(entry, "timestamp") or text(entry, "at"))[:40]
        return [
            Step((line.start, number), at, event)
            for number, event in enumerate(map(self._sanitize, events))
            if event.text or event.kind in ("call", *ANSWERS)
        ]

    def read_latest(self, path: Path, size: int) -> Step | None:
        """Return the last step, if the end of the file holds it."""
        found: list[Step] = []
        with open_without_waiting(path) as file:

            def read(start: int, end: int) -> bytes:
                return os.pread(file.fileno(), end - start, start)

            for line in read_lines_before(read, size, max(0, size - _TAIL_BYTES)):
                steps = self.read_line(line)
                found[:0] = steps
                if begun := [step for step in steps if step.event.kind not in ANSWERS]:
                    return join_steps(found[steps.index(begun[-1]) :])[0]
        return None

    def _sanitize(self, event: AgentEvent) -> AgentEvent:
        said = self._masker.mask_text(strip_controls(clip(event.text, _MOST_MASKED)))
        tool = event.tool and self._masker.mask_text(strip_controls(event.tool[:_MOST_MASKED]))
        said = self._project.sub("", clip(said, MAX_MESSAGE))
        return event._replace(text=said.rstrip().lstrip("\n"), tool=one_line(tool, 40), full="")


def join_steps(steps: Iterable[Step]) -> list[Step]:
    """Put each answer with its call, and drop what a client has only repeated."""
    joined: list[Step] = []
    known: dict[str, int] = {}
    for step in steps:
        event = step.event
        earlier = joined[known[event.call_id]] if event.call_id in known else None
        if earlier and event.kind in ANSWERS:
            joined[known[event.call_id]] = earlier._replace(answer=event)
        elif not (earlier and event.call_id and (earlier.at, earlier.event) == (step.at, event)):
            if event.kind in ANSWERS:  # Its call is further back than we have read.
                step = step._replace(event=AgentEvent("call", ""), answer=event)
            if event.call_id or event.kind == "call":
                known[event.call_id] = len(joined)
            joined.append(step)
    return joined
