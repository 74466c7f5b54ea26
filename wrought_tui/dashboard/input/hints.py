"""The keys to suggest for a loop, in the header, the preview and the footer."""

from itertools import islice

from wrought_tui.dashboard.input.actions import ACTIONS, ANYWHERE, CONTROLS, PANES, get_actions
from wrought_tui.dashboard.input.availability import (
    choose_extend_label,
    find_pause_meaning,
)
from wrought_tui.dashboard.input.context import DashboardOptions
from wrought_tui.dashboard.keymap import Hints
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.loop.next_steps import Verb, list_loop_steps
from wrought_tui.task.next_steps import list_next_steps

_MOST_CONTROLS = 3
_KEYS: dict[Verb, Hints] = {
    Verb.ACCEPT: {"accept": "accept"},
    Verb.ADOPT: {"pause": "adopt"},
    Verb.APPROVE: {"approve": "review and approve"},
    Verb.CANCEL: {"cancel": "cancel"},
    Verb.DECLINE: {"cancel": "cancel"},
    Verb.DISCARD: {"discard": "discard"},
    Verb.DISMISS: {"dismiss": "dismiss"},
    Verb.EXTEND: {"extend": "extend"},
    Verb.FIX_COMMAND: {"fix_oracle": "fix verifier"},
    Verb.HAND_OVER: {"hand_over": "hand over"},
    Verb.LAND: {"land": "land", "review": "review"},
    Verb.LAND_AGAIN: {"land": "land again"},
    Verb.REDO: {"extend": "have it redone"},
    Verb.RERUN: {"review": "review and rerun"},
    Verb.RESUME: {"pause": "resume"},
    Verb.RETRY: {"pause": "resume"},
    Verb.SEND_BACK: {"extend": "send back"},
    Verb.STEER: {"steer": "send a note"},
    Verb.UNDO_REWIND: {"rewind": "undo the rewind"},
}


def name_next_steps(entry: LoopEntry) -> Hints:
    """Return the actions that move on a loop or a task that is waiting."""
    steps = []
    if entry.task:
        steps = list_next_steps(entry.task)
    elif entry.view and entry.view.current:
        steps = list_loop_steps(entry.view.loop, is_stale=bool(entry.view.stale))
    return {name: label for step in steps for name, label in _KEYS.get(step.verb, {}).items()}


def list_controls(options: DashboardOptions, entry: LoopEntry) -> Hints:
    """Return the likeliest of the controls that apply now."""
    labels = {"pause": find_pause_meaning(entry).value, "extend": choose_extend_label(entry)}
    likely = name_next_steps(entry)
    available = [a for a in CONTROLS if not a.why_unavailable(options, entry)]
    if not (entry.view and entry.view.loop.active):
        available = [action for action in available if action.name in likely] or available
    available.sort(key=lambda action: action.name not in likely)
    return {a.name: labels.get(a.name, a.label) for a in available[:_MOST_CONTROLS]}


def choose_overview_keys(controls: Hints, *, can_land: bool) -> Hints:
    land_all = {"land_all": ACTIONS["land_all"].label} if can_land else {}
    likeliest = dict(islice(controls.items(), 2))
    return {"open": "Open"} | likeliest | land_all | {"search": "Filter"} | controls


def choose_loop_keys(entry: LoopEntry | None, controls: Hints, pane: str, several: bool) -> Hints:
    hints = ({"back": "Overview"} if several else {}) | controls
    if not (entry and entry.view):
        return hints
    doubt = [ACTIONS["go_to_doubt"]] if entry.view.loop.doubts else []
    doubt += [ACTIONS["review"]] if entry.view.loop.proof and entry.view.loop.trees else []
    others = [action for action in (*PANES.get(pane, ()), *ANYWHERE) if action.footer]
    return hints | {action.name: action.label for action in (*doubt, *others)}


def choose_review_keys(options: DashboardOptions, entry: LoopEntry) -> Hints:
    loop = entry.view and entry.view.loop
    names = ["regrade"] if entry.view and entry.view.edited else []
    names += ["comment", "send_comments", "accept", "land", "review_next"]
    names += ["go_to_doubt"] if loop and loop.doubts else []
    names += ["edit_line", "reword", "next_file", "search", "back"]
    actions = filter(None, map(get_actions(in_review=True).get, names))
    return {a.name: a.label for a in actions if not a.why_unavailable(options, entry)}
