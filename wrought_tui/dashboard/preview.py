"""The preview shows the overview's selected row in full, with the keys that move it on."""

from wrought_tui.dashboard.keymap import Hints
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.styles import MUTED, line, shorten_home
from wrought_tui.dashboard.tabs.proof import describe_checks
from wrought_tui.dashboard.tabs.summary import build_summary
from wrought_tui.dashboard.widgets.footer import format_hints
from wrought_tui.dashboard.widgets.page import Block, label_facts, paragraphs


def build_preview(selection: Selection, latest: str, steps: Hints, *, brief: bool) -> list[Block]:
    entry = selection.entry
    if entry is None:
        return []
    if entry.is_placeholder and (entry.problem or not entry.key[1]):
        return build_summary(selection, with_about=False)
    summary = [] if brief or entry.is_placeholder else build_summary(selection, with_about=False)
    is_task_reason = entry.task and entry.task.own_reason
    # The summary of a pass, or of a task with no loop, begins with the same words.
    is_said = summary and (not entry.view or (entry.view.loop.proof and not is_task_reason))
    lead = {
        "Why": None if is_said else line(shorten_home(entry.row.explain())),
        "Now": line(latest, MUTED),
        "Next": format_hints(steps),
    }
    return paragraphs(label_facts(lead), summary, describe_checks(selection) if summary else [])
