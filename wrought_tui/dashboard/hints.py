"""This module chooses the keys to suggest for a loop, in the header, the preview and the footer."""

from wrought_tui.dashboard.actions import ACTIONS, ANYWHERE, CONTROLS, PANES, Action
from wrought_tui.dashboard.availability import choose_extend_label, choose_pause_label
from wrought_tui.dashboard.context import DashboardOptions
from wrought_tui.dashboard.feed.board import LoopEntry
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof

_MOST_CONTROLS = 3


def list_next_steps(entry: LoopEntry) -> list[Action]:
    """Return the actions that move on a loop or a task that is waiting."""
    steps = _name_next_steps(entry) if entry.is_current else {}
    return [ACTIONS[name]._replace(label=label) for name, label in steps.items()]


def _name_next_steps(entry: LoopEntry) -> dict[str, str]:
    found, loop = entry.task, entry.view and entry.view.loop
    discard = {"discard": "discard"} if found else {}
    if found and found.is_landing:
        return {}
    if found and found.task.failed_landing:
        return {"extend": "have it redone"} | discard
    if found and found.is_ready:
        return {"land": "land", "show_diff": "review"}
    if not loop:
        return {"pause": "resume"} | discard if choose_pause_label(entry) == "Resume" else {}
    if loop.rewound:
        return {"rewind": "undo the rewind"} | discard
    if loop.untrusted:
        return {"pause": "adopt"}
    if loop.phase is Phase.OFFERED:
        return {"approve": "review and approve", "cancel": "cancel"}
    if loop.proof is Proof.UNPROVEN:
        return {"accept": "accept", "extend": "send back"}
    if loop.phase is Phase.PAUSED:
        other = {"fix_oracle": "fix verifier"} if loop.failed_starts else {"steer": "send a note"}
        return {"pause": "resume"} | other
    if loop.phase is Phase.EXHAUSTED:
        extend = {} if loop.max_iterations == loop.preset.hard_cap else {"extend": "extend"}
        return extend | ({} if loop.dismissed else {"dismiss": "dismiss"}) | discard
    if found and found.needs_operator:
        return ({"pause": "resume"} if loop.active else {}) | discard
    if entry.view and entry.view.stale:
        return {"hand_over": "hand over"}
    return {} if loop.active else discard


def list_controls(options: DashboardOptions, entry: LoopEntry) -> list[Action]:
    """Return the likeliest of the controls that apply now."""
    labels = {"pause": choose_pause_label(entry), "extend": choose_extend_label(entry)}
    likely = _name_next_steps(entry)
    available = [a for a in CONTROLS if not a.why_unavailable(options, entry)]
    if not (entry.view and entry.view.loop.active):
        available = [action for action in available if action.name in likely] or available
    available.sort(key=lambda action: action.name not in likely)
    return [a._replace(label=labels.get(a.name, a.label)) for a in available[:_MOST_CONTROLS]]


def choose_overview_keys(controls: list[Action], *, can_land: bool) -> list[Action]:
    open_loop, search, *_ = PANES["Loops"]
    land_all = [ACTIONS["land_all"]] if can_land else []
    return [open_loop, *controls[:2], *land_all, search, *controls[2:]]


def choose_loop_keys(
    entry: LoopEntry | None, controls: list[Action], pane: str, *, several: bool
) -> list[Action]:
    back = [ACTIONS["back"]._replace(label="Overview")] if several else []
    if not (entry and entry.view):
        return [*back, *controls]
    doubt = [ACTIONS["go_to_doubt"]] if entry.view.loop.doubts else []
    others = [action for action in (*PANES.get(pane, ()), *ANYWHERE) if action.footer]
    return [*back, *controls, *doubt, *others]
