"""The preview shows the overview's selected row in full, with the keys that move it on."""

from wrought_tui.dashboard.hints import list_next_steps
from wrought_tui.dashboard.styles import MUTED, line, shorten_home
from wrought_tui.dashboard.tabs.summary import build_summary
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.dashboard.widgets.footer import format_hints
from wrought_tui.dashboard.widgets.page import Block, paragraphs
from wrought_tui.loop.proof import Proof


def build_preview(selection: Selection, latest: str, *, can_act: bool, brief: bool) -> list[Block]:
    entry = selection.entry
    if entry is None:
        return []
    if entry.is_placeholder:
        return build_summary(selection, with_about=False)
    summary = [] if brief else build_summary(selection, with_about=False)
    # Such a summary begins with the same words.
    is_said = summary and (not entry.view or entry.view.loop.proof is Proof.UNPROVEN)
    lead = {
        "Why": None if is_said else line(shorten_home(entry.row.why)),
        "Now": line(latest, MUTED),
        "Next": format_hints(list_next_steps(entry)) if can_act else None,
    }
    return paragraphs([Block(text, label) for label, text in lead.items() if text], summary)
