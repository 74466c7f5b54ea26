"""Each action's keys, for any text that names one. The names never change: users rebind by them."""

from textual.binding import Binding, BindingType

TABS = ("Summary", "Log", "Diff", "Tests", "Redline", "Proof", "Agent")
# fmt: off
REVIEW_KEYS = {
    "comment": "c", "comment_on_all": "C", "choose_lines": "v", "next_comment": "f",
    "delete_comment": "x", "send_comments": "S", "reword": "m", "edit_line": "e", "regrade": "r",
}
"""These work only in a review, where the keys' other actions don't."""
USUAL_KEYS = {
    "approve": "a", "accept": "A", "land": "L", "land_all": "*", "discard": "X", "steer": "s",
    "cancel": "c", "pause": "p", "extend": "+", "dismiss": "x", "rewind": "r", "fix_oracle": "F",
    "decline": "D", "hand_over": "H",
    **{f"show_{tab.lower()}": str(n) for n, tab in enumerate(TABS, 1)},
    "choose_check": "v", "go_to_doubt": "!", "copy": "y", "zoom": "z", "edit": "o",
    "choose_theme": "t", "find_action": "ctrl+p", "help": "?,f1", "quit": "q,ctrl+c",
    "previous_run": "[", "next_run": "]", "previous_loop": "K", "next_loop": "J",
    "down": "j,down", "up": "k,up", "left": "h,left", "right": "l,right",
    "top": "g,home", "end": "G,end", "page_up": "pageup", "page_down": "pagedown",
    "next_pane": "tab", "previous_pane": "shift+tab", "back": "escape", "open": "enter",
    "search": "/", "next_match": "n", "previous_match": "N", "next_failure": "e", "follow": "f",
    "toggle_finished": ".", "toggle_diff_range": "d",
    "next_file": "}", "previous_file": "{", "next_hunk": ")", "previous_hunk": "(",
    "review": "R", "review_next": ">", **REVIEW_KEYS,
    "dialog_close": "escape,q", "dialog_yes": "y", "dialog_no": "n",
    **{f"redline_tick_{n}": str(n) for n in (1, 2, 3)},
    "redline_model": "n", "redline_approve": "a", "redline_decline": "d", "redline_brief": "b",
    "redline_rerun": "r", "redline_fix_oracle": "f", "redline_manual": "m",
}
# fmt: on
USER_KEYS: dict[str, str] = {}
KEY_NAMES = {"up": "↑", "down": "↓", "left": "←", "right": "→", "comma": ","}
KEY_NAMES |= {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn", "f1": "F1"}

Hints = dict[str, str]
"""Actions to suggest, by name, each with the words to put after its key."""


def name_keys(action: str) -> list[str]:
    keys = USER_KEYS.get(action, USUAL_KEYS[action])
    return [KEY_NAMES.get(key, key) for key in keys.split(",")]


def name_key(action: str) -> str:
    return name_keys(action)[0]


def format_command(action: str) -> str:
    """Return the main screen's Textual action that checks the availability, and then acts."""
    return f"run('{action}')"


def bind_keys(commands: dict[str, str], *, priority: bool = False) -> list[BindingType]:
    """Bind each action's keys to a Textual action. The id lets the user's keymap move them."""
    return [Binding(USUAL_KEYS[n], run, priority=priority, id=n) for n, run in commands.items()]
