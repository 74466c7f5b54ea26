"""This module reads what a loop's agent is doing: from a task's log, or a client's transcript."""

from pathlib import Path

from wrought_tui.store import capsules
from wrought_tui.views.status import LoopView


def find_source(view: LoopView) -> Path | None:
    if view.task:
        return view.capsules / capsules.AGENT_LOG
    return Path(view.loop.session.transcript_path) if view.loop.session.transcript_path else None


def describe_latest(view: LoopView) -> str:
    """Return the agent's latest action in a few words, such as "editing search/index.py"."""
    return ""
