"""The keys to suggest for a loop, in the header, the preview and the footer."""

from itertools import islice

from wrought_tui.dashboard.input.actions import ACTIONS, ANYWHERE, CONTROLS, PANES
from wrought_tui.dashboard.input.availability import (
    PauseMeaning,
    choose_extend_label,
    find_pause_meaning,
)
from wrought_tui.dashboard.input.context import DashboardOptions
from wrought_tui.dashboard.keymap import Hints
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof

_MOST_CONTROLS = 3


def list_next_steps(entry: LoopEntry) -> Hints:
    """Return the actions that move on a loop or a task that is waiting."""
    return _name_next_steps(entry) if entry.is_current else {}


def _name_next_steps(entry: LoopEntry) -> Hints:
    found, loop = entry.task, entry.view and entry.view.loop
    discard = {"discard": "discard"} if found else {}
    if found and found.is_landing:
        return {}
    if found and found.task.failed_landing:
        return {"extend": "have it redone"} | discard
    if found and found.is_ready:
        return {"land": "land", "show_diff": "review"}
    if not loop:
        is_halted = find_pause_meaning(entry) is PauseMeaning.RESUME
        return {"pause": "resume"} | discard if is_halted else {}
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


def list_controls(options: DashboardOptions, entry: LoopEntry) -> Hints:
    """Return the likeliest of the controls that apply now."""
    labels = {"pause": find_pause_meaning(entry).value, "extend": choose_extend_label(entry)}
    likely = _name_next_steps(entry)
    available = [a for a in CONTROLS if not a.why_unavailable(options, entry)]
    if not (entry.view and entry.view.loop.active):
        available = [action for action in available if action.name in likely] or available
    available.sort(key=lambda action: action.name not in likely)
    return {a.name: labels.get(a.name, a.label) for a in available[:_MOST_CONTROLS]}


def choose_overview_keys(controls: Hints, *, can_land: bool) -> Hints:
    land_all = {"land_all": ACTIONS["land_all"].label} if can_land else {}
    likeliest = dict(islice(controls.items(), 2))
    return {"open": "Open"} | likeliest | land_all | {"search": "Filter"} | controls


def choose_loop_keys(
    entry: LoopEntry | None, controls: Hints, pane: str, *, several: bool
) -> Hints:
    hints = ({"back": "Overview"} if several else {}) | controls
    if not (entry and entry.view):
        return hints
    doubt = [ACTIONS["go_to_doubt"]] if entry.view.loop.doubts else []
    others = [action for action in (*PANES.get(pane, ()), *ANYWHERE) if action.footer]
    return hints | {action.name: action.label for action in (*doubt, *others)}
