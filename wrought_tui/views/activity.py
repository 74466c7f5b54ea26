"""Reads what a loop's agent is doing: from a task's log, or a client's transcript."""

import os
import stat
from functools import lru_cache
from pathlib import Path

from wrought_tui.store import capsules
from wrought_tui.text import one_line
from wrought_tui.views import second_tests
from wrought_tui.views.status import LoopView

_LONGEST_ACTION = 100


def find_source(view: LoopView) -> Path | None:
    if view.task or view.loop.task:
        return view.capsules / capsules.AGENT_LOG
    return Path(view.loop.session.transcript_path) if view.loop.session.transcript_path else None


def find_writers_source(view: LoopView) -> Path | None:
    folder = second_tests.find_folder(view)
    return folder / capsules.AGENT_LOG if folder else None


def find_client(view: LoopView) -> str | None:
    """Return the client whose format the source has, or None for a task's log."""
    return None if view.task or view.loop.task else view.loop.session.client


def describe_latest(view: LoopView) -> str:
    """Return the agent's latest action in a few words, such as "editing search/index.py"."""
    if (path := find_source(view)) is None:
        return ""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            return ""
        stamp = status.st_ino, status.st_ctime_ns
        return _describe_end(path, find_client(view), view.project, status.st_size, stamp)
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=256)
def _describe_end(path: Path, client: str | None, project: Path, size: int, _stamp: object) -> str:
    # This loads the clients, which the first frame must not wait for.
    from wrought_tui.views.agent_steps import StepReader

    step = StepReader(client, project).read_latest(path, size)
    if step is None:
        return ""
    match step.event.kind:
        case "call":
            denied = "denied: " if step.answer and step.answer.kind == "denial" else ""
            action = f"{denied}{step.verb.doing} {step.event.text}"
        case "words":
            action = f"saying: {step.event.text}"
        case "prompt":
            action = "reading its prompt"
        case _:
            action = step.event.text
    return one_line(action, _LONGEST_ACTION)


def explain_no_activity(view: LoopView) -> str:
    """Say why the loop's source is missing or holds nothing to show."""
    path, is_open = find_source(view), view.current and view.loop.active
    if find_client(view) is None:
        if is_open:
            return "The agent has not begun yet. Its words and tool calls will appear here."
        return "This task has no record of an agent's work."
    if path and not os.path.lexists(path):
        return f"The client's transcript is not at {path}."
    return f"The client's transcript holds no words or tool calls{' yet' if is_open else ''}."
