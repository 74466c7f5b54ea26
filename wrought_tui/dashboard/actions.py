"""This table binds every key. The footer, the help, the palette and the docs are made from it.

To add an action, add a row and write its handler, which is one of these:

- a function in `handlers/`, such as "controls.cancel". It may return a dialog to open.
- a Textual action, such as "select_run(-1)", which calls the screen's `action_select_run`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from textual.binding import Binding, BindingType

from wrought_tui.dashboard import availability as needs
from wrought_tui.loop import events

KEY_NAMES = {"up": "↑", "down": "↓", "left": "←", "right": "→", "comma": ","}
KEY_NAMES |= {"escape": "esc", "pageup": "pgup", "pagedown": "pgdn", "f1": "F1"}
KEYMAP: dict[str, str] = {}
"""`keys.py` puts the user's own keys here, by the actions' names."""


class Action(NamedTuple):
    name: str
    """The name never changes, since users rebind keys by it."""
    keys: str
    label: str
    help: str
    handler: str
    why_unavailable: needs.Check = needs.nothing
    footer: bool = False

    @property
    def key_names(self) -> list[str]:
        keys = KEYMAP.get(self.name, self.keys).split(",")
        return [KEY_NAMES.get(key, key) for key in keys]

    @property
    def key_name(self) -> str:
        return self.key_names[0]

    @property
    def command(self) -> str:
        """Return the Textual action that checks the availability and then calls the handler."""
        return f"run('{self.name}')"


# fmt: off
CONTROLS = (
    # Its dialog also opens during reruns and a manual escalation, when only a decline is legal.
    Action("approve", "a", "Approve", "Review the Redline, and approve its one pass",
           "controls.approve", needs.rules_to_accept(events.Decline())),
    Action("accept", "A", "Accept", "Accept an unproven pass, despite its doubts",
           "proof.accept", needs.rules_to_accept(events.Accept())),
    Action("land", "L", "Land", "Land the task on your branch, as one tested commit",
           "tasks.land", needs.task_to_land),
    Action("steer", "s", "Steer", "Send the agent a note, which it gets once",
           "controls.steer", needs.rules_to_accept(events.Steer("a note"))),
    Action("cancel", "c", "Cancel", "Cancel the loop",
           "controls.cancel", needs.loop_to_cancel),
    Action("pause", "p", "Pause", "Pause or resume the loop, or adopt an untrusted one",
           "controls.pause_or_resume", needs.loop_to_pause_or_resume),
    Action("extend", "+", "Extend",
           "Grant more iterations, send back an unproven pass, or redo a failed landing",
           "controls.extend", needs.rules_to_accept(events.Extend(1))),
    Action("dismiss", "x", "Dismiss", "Dismiss an exhausted loop, so that it no longer needs you",
           "controls.dismiss", needs.rules_to_accept(events.Dismiss())),
    Action("rewind", "r", "Rewind", "Restore the files of an iteration, or undo that",
           "controls.rewind", needs.loop_to_rewind),
    Action("fix_oracle", "F", "Fix test", "Fix the oracle: mend the test, or correct a command",
           "controls.fix_oracle", needs.rules_to_accept(events.FixOracle("a note"))),
    Action("decline", "D", "Decline", "Decline the Redline, which ends the loop",
           "controls.decline", needs.rules_to_accept(events.Decline())),
    Action("hand_over", "H", "Hand over", "Hand the loop to another session",
           "controls.hand_over", needs.rules_to_accept(events.HandOver())),
    Action("discard", "X", "Discard", "Discard the task. A ref keeps its work",
           "tasks.discard", needs.task_to_discard),
)

TABS = ("Summary", "Log", "Diff", "Tests", "Redline", "Proof", "Agent")
ANYWHERE = (
    *(Action(f"show_{tab.lower()}", str(n), tab, f"Show the {tab} tab", f"show_tab('{tab}')")
      for n, tab in enumerate(TABS, 1)),
    Action("land_all", "*", "Land all", "Land all the tasks that are ready",
           "tasks.land_all", needs.operator),
    Action("choose_check", "v", "Output", "View the output of one of the proof's checks",
           "proof.choose_check", needs.loop_to_read),
    Action("go_to_doubt", "!", "Doubt", "Go to the next line that a doubt names",
           "in_tab('Diff', 'go_to_doubt')", needs.loop_to_read),
    Action("previous_run", "[", "Earlier", "Select the run before", "select_run(-1)"),
    Action("next_run", "]", "Later", "Select the run after", "select_run(1)"),
    Action("previous_loop", "K", "Loop above", "Select the loop above", "select_loop(-1)"),
    Action("next_loop", "J", "Loop below", "Select the loop below", "select_loop(1)"),
    Action("copy", "y", "Copy", "Copy a path, an excerpt, the proof or the resume command",
           "export.copy", needs.loop_to_read, footer=True),
    Action("zoom", "z", "Zoom", "Give the tabs the whole screen, or give it back",
           "zoom", footer=True),
    Action("edit", "o", "Edit", "Open a file in $EDITOR", "export.edit", needs.write_access),
    Action("choose_theme", "t", "Theme", "Choose a theme", "general.choose_theme"),
    Action("find_action", "ctrl+p", "Actions", "Find any action by name", "general.find_action"),
    Action("help", "?,f1", "Help", "List the keys", "general.show_help"),
    Action("quit", "q,ctrl+c", "Quit", "Quit. The loop goes on", "app.quit"),
)

SCROLLING = (
    Action("down", "j,down", "Down", "Down", "move('scroll_down')"),
    Action("up", "k,up", "Up", "Up", "move('scroll_up')"),
    Action("left", "h,left", "Left", "Left", "move('scroll_left')"),
    Action("right", "l,right", "Right", "Right", "move('scroll_right')"),
    Action("top", "g,home", "Top", "To the top", "move('scroll_home')"),
    Action("end", "G,end", "End", "To the end, and follow from there", "move('scroll_end')"),
    Action("page_up", "pageup", "Page up", "A page up", "move('page_up')"),
    Action("page_down", "pagedown", "Page down", "A page down", "move('page_down')"),
)
MOVING = (
    *SCROLLING,
    Action("next_pane", "tab", "Pane", "Next pane", "app.focus_next"),
    Action("previous_pane", "shift+tab", "Pane", "Previous pane", "app.focus_previous"),
    Action("back", "escape", "Back", "Clear the search, or go back to the overview", "back"),
)

# Panes that share a key share its action, whose handler looks at the focus. Only the words differ.
_OPEN = Action("open", "enter", "Log", "Open this run's log", "open", footer=True)
_SEARCH = Action("search", "/", "Search", "Search this log or diff", "search", footer=True)
_FOLLOW = Action("follow", "f", "Follow", "Follow the newest log as it grows",
                 "follow", footer=True)
_MATCHES = (
    Action("next_match", "n", "Next", "Go to the next match", "go_to_match(1)"),
    Action("previous_match", "N", "Previous", "Go to the previous match", "go_to_match(-1)"),
)
PANES: dict[str, tuple[Action, ...]] = {
    "Loops": (
        _OPEN._replace(label="Open", help="Open this loop"),
        _SEARCH._replace(label="Filter", help="Filter by project, name, title or status"),
        Action("toggle_finished", ".", "Finished", "Show or fold the finished rows",
               "toggle_finished"),
    ),
    "Iterations": (_OPEN, _SEARCH._replace(help="Search this run's log, or whichever tab is open")),
    "Log": (
        _SEARCH,
        Action("next_failure", "e", "Failure", "Jump to the next failure in the log",
               "next_failure", footer=True),
        _FOLLOW,
        *_MATCHES,
    ),
    "Diff": (
        Action("toggle_diff_range", "d", "Range", "Diff one iteration, or all since the start",
               "toggle_diff_range", footer=True),
        Action("next_file", "}", "File", "Go to the next file",
               "in_tab('Diff', 'go_to_file(1)')", footer=True),
        Action("previous_file", "{", "File above", "Go to the previous file",
               "in_tab('Diff', 'go_to_file(-1)')"),
        Action("next_hunk", ")", "Hunk", "Go to the next hunk",
               "in_tab('Diff', 'go_to_hunk(1)')", footer=True),
        Action("previous_hunk", "(", "Hunk above", "Go to the previous hunk",
               "in_tab('Diff', 'go_to_hunk(-1)')"),
        _SEARCH,
        *_MATCHES,
    ),
    "Tests": (
        _OPEN._replace(help="Open the log at this cell's failure"),
        _SEARCH._replace(label="Filter", help="Filter the tests by name"),
    ),
    "Proof": (_OPEN._replace(label="Output", help="View the output of one of the checks"),),
    "Agent": (
        Action("right", "l,right", "Unfold", "Show long prompts and results whole",
               "move('scroll_right')"),
        Action("left", "h,left", "Fold", "Fold them again", "move('scroll_left')"),
        _FOLLOW._replace(help="Follow the agent again"),
    ),
}

CLOSE_DIALOG = Action("dialog_close", "escape,q", "Close", "Close the dialog", "close")
ANSWERS = (
    Action("dialog_yes", "y", "Yes", "Confirm", "confirm"),
    Action("dialog_no", "n", "No", "Go back", "close"),
)

# These handlers are methods of the dialog. Those with `footer` get a button.
REDLINE_DIALOG = (
    *(Action(f"redline_tick_{n}", str(n), "Tick", f"Tick check {n}", f"tick({n - 1})")
      for n in (1, 2, 3)),
    Action("redline_model", "n", "Model", "Name the model", "name_model"),
    Action("redline_approve", "a", "Approve", "Approve the pass, once all three are ticked",
           "approve", footer=True),
    Action("redline_decline", "d", "Decline", "Decline it, which ends the loop",
           "decline", footer=True),
    Action("redline_brief", "b", "Brief", "Read the brief before it is sent",
           "show_brief", footer=True),
    Action("redline_rerun", "r", "Rerun", "Rerun the verifier three times, at no cost in budget",
           "rerun", footer=True),
    Action("redline_fix_oracle", "f", "Fix test", "Have the agent mend the test instead",
           "fix_oracle", footer=True),
    Action("redline_manual", "m", "Manual", "Approve a pass inside Claude Code's own conversation",
           "approve_manually", footer=True),
)
# fmt: on

_MAIN_GROUPS = {"Act on the loop": CONTROLS, "Anywhere": ANYWHERE, "Move": MOVING} | PANES
GROUPS = _MAIN_GROUPS | {"Dialogs": (*ANSWERS, CLOSE_DIALOG), "Redline dialog": REDLINE_DIALOG}
ACTIONS = {
    a.name: a for group in (*_MAIN_GROUPS.values(), MOVING, [_SEARCH, _FOLLOW]) for a in group
}
"""This holds the main screen's actions by name."""
EVERY_ACTION = {a.name: a for group in GROUPS.values() for a in group}
SCOPES = (
    tuple(ACTIONS.values()),
    (*SCROLLING, CLOSE_DIALOG, *ANSWERS),
    (*SCROLLING, CLOSE_DIALOG, *REDLINE_DIALOG),
)
"""Within one scope, no two actions may share a key."""


def name_key(action: str) -> str:
    return EVERY_ACTION[action].key_name


def bind_in_dialog(actions: Iterable[Action], *, priority: bool = False) -> list[BindingType]:
    return [Binding(a.keys, a.handler, a.label, priority=priority, id=a.name) for a in actions]
