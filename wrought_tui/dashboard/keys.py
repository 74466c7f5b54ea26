"""The one key table. Bindings, footer, help, command palette and docs are all made from it."""

from typing import NamedTuple

from textual.binding import Binding, BindingType


class Key(NamedTuple):
    keys: str
    """Textual's names, with commas between."""
    action: str
    label: str
    help: str
    footer: bool = False

    @property
    def spellings(self) -> list[str]:
        return [_SPELLED.get(name, name) for name in self.keys.split(",")]

    @property
    def shown(self) -> str:
        return self.spellings[0]


_SPELLED = {
    "question_mark": "?",
    "slash": "/",
    "plus": "+",
    "left_square_bracket": "[",
    "right_square_bracket": "]",
    "escape": "esc",
    "up": "↑",
    "down": "↓",
    "left": "←",
    "right": "→",
    "pageup": "pgup",
    "pagedown": "pgdn",
    "f1": "F1",
}


CONTROLS = {
    name: Key(keys, f"control('{name}')", label, help)
    for keys, name, label, help in (
        ("a", "approve", "Approve", "Review the Redline, and approve its one pass"),
        ("c", "cancel", "Cancel", "Cancel the loop"),
        ("p", "pause", "Pause", "Pause or resume the loop, or adopt an untrusted one"),
        ("s", "steer", "Steer", "Send the agent a note, which it gets once"),
        ("plus", "extend", "Extend", "Grant more iterations, or reopen an exhausted loop"),
        ("r", "rewind", "Rewind", "Restore the files of an iteration, or undo that"),
        (
            "F",
            "fix_oracle",
            "Fix test",
            "Fix the oracle: mend the test, or correct the verifier",
        ),
        ("D", "decline", "Decline", "Decline the Redline, which ends the loop"),
        ("H", "hand_over", "Hand over", "Hand the loop to another session"),
    )
}

_SEARCH = Key("slash", "search", "Search", "Search this log or diff", True)
_HITS = (
    Key("n", "hit(1)", "Next", "Go to the next hit"),
    Key("N", "hit(-1)", "Previous", "Go to the previous hit"),
)
_COPY = Key("y", "errand('copy')", "Copy", "Copy a path, an excerpt or the resume command", True)
_ZOOM = Key("z", "zoom", "Zoom", "Give the tabs the whole screen, or give it back", True)
HELP = Key("question_mark,f1", "errand('help')", "Help", "List the keys")
QUIT = Key("q,ctrl+c", "app.quit", "Quit", "Quit. The loop goes on")

PANES: dict[str, tuple[Key, ...]] = {
    "Loops": (
        Key("slash", "search", "Filter", "Filter by project, finding, title or status", True),
        Key("enter", "open", "Open", "Go to this loop's iterations", True),
    ),
    "Iterations": (
        Key("enter", "open", "Log", "Open this run's log", True),
        _SEARCH._replace(help="Search this run's log, or whichever tab is open"),
    ),
    "Log": (
        _SEARCH,
        Key("e", "next_failure", "Failure", "Jump to the next failure in the log", True),
        Key("f", "follow", "Follow", "Follow the newest log as it grows", True),
        *_HITS,
    ),
    "Diff": (
        Key("d", "diff_range", "Range", "Diff one iteration, or all since the start", True),
        _SEARCH,
        *_HITS,
    ),
    "Tests": (
        Key("enter", "open", "Log", "Open the log at this cell's failure", True),
        Key("slash", "search", "Filter", "Filter the tests by name", True),
    ),
}

MOVING = (
    Key("j,down", "move('scroll_down')", "Down", "Down"),
    Key("k,up", "move('scroll_up')", "Up", "Up"),
    Key("h,left", "move('scroll_left')", "Left", "Left"),
    Key("l,right", "move('scroll_right')", "Right", "Right"),
    Key("g,home", "move('scroll_home')", "Top", "To the top"),
    Key("G,end", "move('scroll_end')", "End", "To the end, and follow from there"),
    Key("pageup", "move('page_up')", "Page up", "A page up"),
    Key("pagedown", "move('page_down')", "Page down", "A page down"),
    Key("tab", "app.focus_next", "Pane", "Next pane"),
    Key("shift+tab", "app.focus_previous", "Pane", "Previous pane"),
    Key("escape", "back", "Back", "Clear the search, or go back one pane"),
)

TABS = ("Summary", "Log", "Diff", "Tests", "Redline")
ANYWHERE = (
    *(Key(str(n), f"tab('{tab}')", tab, f"Show the {tab} tab") for n, tab in enumerate(TABS, 1)),
    Key("left_square_bracket", "step(-1)", "Earlier", "Select the run before"),
    Key("right_square_bracket", "step(1)", "Later", "Select the run after"),
    Key("K", "next_loop(-1)", "Loop above", "Select the loop above"),
    Key("J", "next_loop(1)", "Loop below", "Select the loop below"),
    _COPY,
    _ZOOM,
    Key("o", "errand('edit')", "Edit", "Open a file in $EDITOR"),
    Key("t", "errand('theme')", "Theme", "Choose a theme"),
    Key("ctrl+p", "errand('palette')", "Actions", "Find any action by name"),
    HELP,
    QUIT,
)

REDLINE_DIALOG = (
    *(Key(str(n), f"tick({n - 1})", "Tick", f"Tick check {n}") for n in (1, 2, 3)),
    Key("n", "name_model", "Model", "Name the model"),
    Key("a", "approve", "Approve", "Approve the pass, once all three are ticked", True),
    Key("d", "decline", "Decline", "Decline it, which ends the loop", True),
    Key("b", "brief", "Brief", "Read the brief before it is sent", True),
    Key("r", "rerun", "Rerun", "Rerun the verifier three times, at no cost in budget", True),
    Key("f", "fix_oracle", "Fix test", "Have the agent mend the test instead", True),
    Key("m", "manual", "Manual", "Approve a pass inside Claude Code's own conversation", True),
)

GLOBAL = {"Act on the loop": tuple(CONTROLS.values()), "Anywhere": ANYWHERE, "Move": MOVING}
SCREEN_KEYS = tuple(key for keys in (*GLOBAL.values(), *PANES.values()) for key in keys)


def bindings(keys: tuple[Key, ...], *, priority: bool = True) -> list[BindingType]:
    # A key that several panes share has one action, which asks where the focus is.
    unique = {key.keys: key for key in keys}.values()
    # With priority, a key has had its effect before the next is delivered, however fast they come.
    return [Binding(key.keys, key.action, key.label, priority=priority) for key in unique]


def groups(pane: str = "") -> dict[str, tuple[Key, ...]]:
    """Every key under its heading, with this pane's first."""
    first = {pane: PANES[pane]} if pane in PANES else {}
    return first | GLOBAL | PANES | {"Redline dialog": REDLINE_DIALOG}


def named() -> list[Key]:
    """One key for each action that means something when picked from the command palette."""
    unnamed = {*(key.action for key in MOVING), "open", "errand('palette')"}
    by_action = {key.action: key for key in (*SCREEN_KEYS, _SEARCH)}
    return [key for action, key in by_action.items() if action not in unnamed]
