"""The table of actions. The footer, the help, the palette and the docs are made from it.

To add one, add a row here and its key in `keymap.py`.
"""

from wrought_tui.dashboard.input import availability as needs
from wrought_tui.dashboard.input import handlers
from wrought_tui.dashboard.input import navigation as go
from wrought_tui.dashboard.input.context import Action, ActionContext
from wrought_tui.dashboard.keymap import TABS, name_keys
from wrought_tui.loop import events


def _make_tab_action(tab: str) -> Action:
    name = f"show_{tab.lower()}"
    return Action(name, tab, f"Show the {tab} tab", lambda c: c.panes.show_tab(tab))


def _make_scroll_action(name: str, label: str, help: str = "") -> Action:
    return Action(name, label, help or label, lambda c: go.scroll(c.app.focused, name))


def _review_next(context: ActionContext) -> None:
    go.review_next(context)


# fmt: off
CONTROLS = (
    # Its dialog also opens during reruns and a manual escalation, when only a decline is legal.
    Action("approve", "Approve", "Review the Redline, and approve its one pass",
           lambda c: handlers.controls.approve(c), needs.rules_to_accept(events.Decline())),
    Action("accept", "Accept", "Accept an unproven pass, despite its doubts",
           lambda c: handlers.proof.accept(c), needs.rules_to_accept(events.Accept())),
    Action("land", "Land", "Land the task on your branch, as one tested commit",
           lambda c: handlers.tasks.land(c), needs.task_to_land),
    Action("steer", "Steer", "Send the agent a note, which it gets once",
           lambda c: handlers.controls.steer(c), needs.rules_to_accept(events.Steer("a note"))),
    Action("cancel", "Cancel", "Cancel the loop",
           lambda c: handlers.controls.cancel(c), needs.loop_to_cancel),
    Action("pause", "Pause", "Pause or resume the loop, or adopt an untrusted one",
           lambda c: handlers.controls.pause_or_resume(c), needs.loop_to_pause_or_resume),
    Action("extend", "Extend",
           "Grant more iterations, send back an unproven pass, or redo a failed landing",
           lambda c: handlers.controls.extend(c), needs.rules_to_accept(events.Extend(1))),
    Action("dismiss", "Dismiss", "Dismiss an exhausted loop, so that it no longer needs you",
           lambda c: handlers.controls.dismiss(c), needs.rules_to_accept(events.Dismiss())),
    Action("rewind", "Rewind", "Restore the files of an iteration, or undo that",
           lambda c: handlers.controls.rewind(c), needs.loop_to_rewind),
    Action("fix_oracle", "Fix test", "Fix the oracle: mend the test, or correct a command",
           lambda c: handlers.controls.fix_oracle(c), needs.rules_to_accept(events.FixOracle("?"))),
    Action("decline", "Decline", "Decline the Redline, which ends the loop",
           lambda c: handlers.controls.decline(c), needs.rules_to_accept(events.Decline())),
    Action("hand_over", "Hand over", "Hand the loop to another session",
           lambda c: handlers.controls.hand_over(c), needs.rules_to_accept(events.HandOver())),
    Action("discard", "Discard", "Discard the task. A ref keeps its work",
           lambda c: handlers.tasks.discard(c), needs.task_to_discard),
)

ANYWHERE = (
    *map(_make_tab_action, TABS),
    Action("review", "Review", "Review the change on the whole screen",
           lambda c: c.panes.open_review(), needs.loop_to_read),
    Action("review_next", "Next", "Open the next task that needs a look", _review_next),
    Action("land_all", "Land all", "Land all the tasks that are ready",
           lambda c: handlers.tasks.land_all(c), needs.operator),
    Action("choose_check", "Output", "View the output of one of the proof's checks",
           lambda c: handlers.proof.choose_check(c), needs.loop_to_read),
    Action("go_to_doubt", "Doubt", "Go to the next line that a doubt names",
           go.in_diff(lambda diff: diff.go_to_doubt()), needs.loop_to_read),
    Action("previous_run", "Earlier", "Select the run before", lambda c: c.panes.step_run(-1)),
    Action("next_run", "Later", "Select the run after", lambda c: c.panes.step_run(1)),
    Action("previous_loop", "Loop above", "Select the loop above",
           lambda c: c.panes.loops.step(-1)),
    Action("next_loop", "Loop below", "Select the loop below", lambda c: c.panes.loops.step(1)),
    Action("copy", "Copy", "Copy a path, an excerpt, the proof or the resume command",
           lambda c: handlers.export.copy(c), needs.loop_to_read, footer=True),
    Action("zoom", "Zoom", "Give the tabs the whole screen, or give it back",
           lambda c: c.panes.toggle_zoom(), footer=True),
    Action("edit", "Edit", "Open a file in $EDITOR",
           lambda c: handlers.export.edit(c), needs.write_access),
    Action("choose_theme", "Theme", "Choose a theme", lambda c: handlers.general.choose_theme(c)),
    Action("find_action", "Actions", "Find any action by name",
           lambda c: handlers.general.find_action(_list_findable(c))),
    Action("help", "Help", "List the keys", lambda c: handlers.general.show_help(c, GROUPS)),
    Action("quit", "Quit", "Quit. The loop goes on", lambda c: c.app.exit()),
)

SCROLLING = (
    *(_make_scroll_action(name, name.title()) for name in ("down", "up", "left", "right")),
    _make_scroll_action("top", "Top", "To the top"),
    _make_scroll_action("end", "End", "To the end, and follow from there"),
    _make_scroll_action("page_up", "Page up", "A page up"),
    _make_scroll_action("page_down", "Page down", "A page down"),
)
MOVING: tuple[Action, ...] = (
    *SCROLLING,
    Action("next_pane", "Pane", "Next pane", lambda c: c.app.action_focus_next()),
    Action("previous_pane", "Pane", "Previous pane", lambda c: c.app.action_focus_previous()),
    Action("back", "Back", "Clear the search, or go back to the overview", go.back),
)

# Panes that share a key share its action, whose handler looks at the focus. Only the words differ.
_OPEN = Action("open", "Log", "Open this run's log", go.open_selected, footer=True)
_SEARCH = Action("search", "Search", "Search this log or diff", go.search, footer=True)
_FOLLOW = Action("follow", "Follow", "Follow the newest log as it grows", go.follow, footer=True)
_MATCHES = (
    Action("next_match", "Next", "Go to the next match", lambda c: go.to_match(c, 1)),
    Action("previous_match", "Previous", "Go to the previous match", lambda c: go.to_match(c, -1)),
)
PANES: dict[str, tuple[Action, ...]] = {
    "Loops": (
        _OPEN._replace(label="Open", help="Open this loop, or review it if it has passed"),
        _SEARCH._replace(label="Filter", help="Filter by project, name, title or status"),
        Action("toggle_finished", "Finished", "Show or fold the finished rows",
               lambda c: c.panes.loops.toggle_finished()),
    ),
    "Iterations": (_OPEN, _SEARCH._replace(help="Search this run's log, or whichever tab is open")),
    "Log": (
        _SEARCH,
        Action("next_failure", "Failure", "Jump to the next failure in the log",
               go.to_failure, footer=True),
        _FOLLOW,
        *_MATCHES,
    ),
    "Diff": (
        _OPEN._replace(label="More", help="Unfold, or show more context", footer=False),
        Action("toggle_diff_range", "Range",
               "Diff one iteration or all; in a review, all or what is new since the last",
               go.toggle_diff_range, footer=True),
        Action("next_file", "File", "Go to the next file",
               go.in_diff(lambda diff: diff.go_to_file(1)), footer=True),
        Action("previous_file", "File above", "Go to the previous file",
               go.in_diff(lambda diff: diff.go_to_file(-1))),
        Action("next_hunk", "Hunk", "Go to the next hunk",
               go.in_diff(lambda diff: diff.go_to_hunk(1)), footer=True),
        Action("previous_hunk", "Hunk above", "Go to the previous hunk",
               go.in_diff(lambda diff: diff.go_to_hunk(-1))),
        _SEARCH,
        *_MATCHES,
    ),
    "Tests": (
        _OPEN._replace(help="Open the log at this cell's failure"),
        _SEARCH._replace(label="Filter", help="Filter the tests by name"),
    ),
    "Proof": (_OPEN._replace(label="Output", help="View the output of one of the checks"),),
    "Agent": (
        _make_scroll_action("right", "Unfold", "Show long prompts and results whole"),
        _make_scroll_action("left", "Fold", "Fold them again"),
        _FOLLOW._replace(help="Follow the agent again"),
    ),
}
REVIEW = (
    Action("comment", "Comment", "Comment on the line or the chosen lines, or edit this comment",
           lambda c: handlers.review.comment(c), needs.loop_to_comment_on),
    Action("choose_lines", "Lines", "Begin a range of lines, or drop it",
           go.in_diff(lambda diff: diff.toggle_range())),
    Action("comment_on_all", "Remark", "Comment on the whole change",
           lambda c: handlers.review.comment_on_all(c), needs.loop_to_comment_on),
    Action("next_comment", "Comments", "Go to the next comment",
           go.in_diff(lambda diff: diff.go_to_comment())),
    Action("delete_comment", "Delete", "Delete this comment",
           lambda c: handlers.review.delete_comment(c), needs.loop_to_comment_on),
    Action("send_comments", "Send back", "Send the comments to the agent, as one message",
           lambda c: handlers.review.send_comments(c), needs.loop_to_send_to),
    Action("reword", "Message", "Edit the commit message",
           lambda c: handlers.review.reword(c), needs.task_to_reword),
    Action("edit_line", "Edit", "Open $EDITOR at this line",
           lambda c: handlers.review.edit_line(c), needs.files_to_edit),
    Action("regrade", "Rerun", "Grade and prove the task's worktree as it stands",
           lambda c: handlers.review.regrade(c), needs.rules_to_accept(events.Regrade())),
)
# fmt: on

CLOSE_DIALOG = Action("dialog_close", "Close", "Close the dialog")
ANSWERS = Action("dialog_yes", "Yes", "Confirm"), Action("dialog_no", "No", "Go back")
REDLINE_DIALOG = (
    *(Action(f"redline_tick_{n}", "Tick", f"Tick check {n}") for n in (1, 2, 3)),
    Action("redline_model", "Model", "Name the model"),
    Action("redline_approve", "Approve", "Approve the pass, once all three are ticked"),
    Action("redline_decline", "Decline", "Decline it, which ends the loop"),
    Action("redline_brief", "Brief", "Read the brief before it is sent"),
    Action("redline_rerun", "Rerun", "Rerun the verifier three times, at no cost in budget"),
    Action("redline_fix_oracle", "Fix test", "Have the agent mend the test instead"),
    Action("redline_manual", "Manual", "Approve a pass inside Claude Code's own conversation"),
)

_MAIN_GROUPS = {"Act on the loop": CONTROLS, "Anywhere": ANYWHERE, "Move": MOVING} | PANES
GROUPS: dict[str, tuple[Action, ...]] = {
    **_MAIN_GROUPS,
    "Review": REVIEW,
    "Dialogs": (*ANSWERS, CLOSE_DIALOG),
    "Redline dialog": REDLINE_DIALOG,
}
ACTIONS: dict[str, Action] = {
    a.name: a for group in (*_MAIN_GROUPS.values(), MOVING, [_SEARCH, _FOLLOW]) for a in group
}
"""The main screen's actions, by name."""
_NOT_IN_REVIEW = {"zoom", "next_pane", "previous_pane", "toggle_finished"}
SCOPES = (
    tuple(ACTIONS.values()),
    (*SCROLLING, CLOSE_DIALOG, *ANSWERS),
    (*SCROLLING, CLOSE_DIALOG, *REDLINE_DIALOG),
    REVIEW,
)
"""Within one scope, no two actions may share a key."""


def get_actions(*, in_review: bool) -> dict[str, Action]:
    """In a review, its own keys hide the actions that have them elsewhere."""
    if not in_review:
        return ACTIONS
    taken = {key for action in REVIEW for key in name_keys(action.name)}
    free = (name for name in ACTIONS if name not in _NOT_IN_REVIEW)
    others = {name: ACTIONS[name] for name in free if taken.isdisjoint(name_keys(name))}
    return {action.name: action for action in REVIEW} | others


def _list_findable(context: ActionContext) -> list[Action]:
    actions = get_actions(in_review=context.panes.in_review).values()
    return [action for action in actions if action not in MOVING]
