"""The About pane says what a loop checks, and where its agent and its files are."""

from pathlib import Path

from wrought_tui.dashboard.feed.board import LoopEntry
from wrought_tui.dashboard.styles import line, shorten_home
from wrought_tui.dashboard.widgets.page import Block
from wrought_tui.loop.state import Loop
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line


def build_resume_command(loop: Loop, folder: Path | None) -> str:
    if not loop.session.id:
        return ""
    from wrought_tui.clients.registry import CLIENTS

    client = CLIENTS.get(loop.session.client)
    return client.resume_command(one_line(loop.session.id), folder) if client else ""


def build_about(entry: LoopEntry) -> list[Block]:
    if entry.view is None:
        return []
    loop, capsules = entry.view.loop, entry.view.capsules
    inside = capsules.is_relative_to(entry.project)
    in_worktree = (entry.project / ".git").is_file()
    facts = {
        "Subject": "" if loop.subject == loop.title else loop.subject,
        "Verifier": mask(loop.verifier_command),
        "Regression": mask(loop.regression_command),
        "Branch": entry.branch,
        "tmux": loop.session.tmux_pane if loop.active else "",
        "Resume": build_resume_command(loop, entry.project if in_worktree else None),
        "Capsules": str(capsules.relative_to(entry.project)) if inside else "",
        "Loop": f"{loop.loop_id} ({loop.preset.name})",
    }
    return [Block(line(shorten_home(text), limit=600), key) for key, text in facts.items() if text]
