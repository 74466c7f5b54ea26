"""What actions need. Each requirement returns why its action is unavailable, or ""."""

import os
from enum import StrEnum
from functools import partial

from wrought_tui.dashboard.input.context import DashboardOptions, Requirement
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.proof import Proof
from wrought_tui.task.state import TaskState
from wrought_tui.views.tasks import explain_unlandable


class PauseMeaning(StrEnum):
    """What the pause key would do now. The value is its label."""

    PAUSE = "Pause"
    RESUME = "Resume"
    ADOPT = "Adopt"


def describe_restriction(options: DashboardOptions) -> str:
    """Return a few words for the footer if the controls are withheld."""
    from wrought_tui.clients.registry import find_caller  # The first frame doesn't need it.

    if options.read_only:
        return "read-only"
    return "agent's shell: cancel only" if find_caller(os.environ) else ""


def find_pause_meaning(entry: LoopEntry) -> PauseMeaning:
    found, loop = entry.task, entry.view and entry.view.loop
    if found and (found.needs_operator or found.task.state is TaskState.CANCELLED):
        return PauseMeaning.RESUME
    if not loop:
        return PauseMeaning.PAUSE
    if loop.untrusted:
        return PauseMeaning.ADOPT
    halted = loop.phase is Phase.PAUSED or loop.pause_requested or loop.alert == "waiting"
    return PauseMeaning.RESUME if halted else PauseMeaning.PAUSE


def choose_extend_label(entry: LoopEntry) -> str:
    if entry.task and entry.task.task.state is TaskState.REJECTED:
        return "Redo"
    return "Send back" if entry.view and entry.view.loop.proof is Proof.UNPROVEN else "Extend"


def write_access(options: DashboardOptions, entry: LoopEntry | None) -> str:
    return "The dashboard is read-only, so it withholds all actions." if options.read_only else ""


def operator(options: DashboardOptions, entry: LoopEntry | None) -> str:
    if options.read_only or not describe_restriction(options):
        return write_access(options, entry)
    return (
        "This is an agent's shell, and only the operator may do that. "
        "Open the dashboard in a terminal of your own."
    )


def loop_to_read(options: DashboardOptions, entry: LoopEntry | None) -> str:
    return "" if entry and entry.view else "There is no loop here to read."


def rules_to_accept(event: events.Event) -> Requirement:
    return partial(_ask_rules, event)


def loop_to_cancel(options: DashboardOptions, entry: LoopEntry | None) -> str:
    if entry and entry.is_current and not options.read_only:
        is_cancelled = entry.task and entry.task.task.state is TaskState.CANCELLED
        # Even an agent may cancel.
        if entry.view.loop.active if entry.view else not is_cancelled:
            return ""
    return _ask_rules(events.Cancel(), options, entry)


def loop_to_pause_or_resume(options: DashboardOptions, entry: LoopEntry | None) -> str:
    pauses = not entry or find_pause_meaning(entry) is PauseMeaning.PAUSE
    if entry and entry.is_current and not (entry.view or pauses):
        return operator(options, entry)
    return _ask_rules(events.Pause() if pauses else events.Resume(adopt=True), options, entry)


def loop_to_rewind(options: DashboardOptions, entry: LoopEntry | None) -> str:
    refusal = _ask_rules(events.Rewound("", ""), options, entry)
    if not refusal and entry and entry.view and not entry.view.loop.trees:
        return "This loop has no checkpoints: they need git, and investigations keep none."
    return refusal


def loop_to_comment_on(options: DashboardOptions, entry: LoopEntry | None) -> str:
    refusal = operator(options, entry) or _explain_landing(entry) or loop_to_read(options, entry)
    return refusal or ("" if entry and entry.is_current else "It is finished, and can't change.")


def loop_to_send_to(options: DashboardOptions, entry: LoopEntry | None) -> str:
    is_active = entry and entry.view and entry.view.loop.active
    event = events.Steer("a note") if is_active else events.Extend(1, "a note")
    return _ask_rules(event, options, entry)


def files_to_edit(options: DashboardOptions, entry: LoopEntry | None) -> str:
    is_graded = entry and entry.view and entry.view.loop.activity
    wait = "Its tests are running, and a proof may swap its files. Wait for the outcome."
    return loop_to_comment_on(options, entry) or (wait if is_graded else "")


def task_to_reword(options: DashboardOptions, entry: LoopEntry | None) -> str:
    no_task = "" if entry and entry.task else "Only a task has a commit to word."
    return loop_to_comment_on(options, entry) or no_task


def task_to_discard(options: DashboardOptions, entry: LoopEntry | None) -> str:
    if refusal := operator(options, entry) or _explain_landing(entry):
        return refusal
    if not (entry and entry.task):
        return "Only a task of `wrought-tui run` has a worktree to land or to discard."
    return "" if entry.is_current else f"It was already {entry.task.state}."


def task_to_land(options: DashboardOptions, entry: LoopEntry | None) -> str:
    refusal = task_to_discard(options, entry)
    return explain_unlandable(entry.task) if entry and entry.task and not refusal else refusal


def _explain_landing(entry: LoopEntry | None) -> str:
    is_landing = entry and entry.task and entry.task.is_landing
    return "It is being landed. Wait for the outcome." if is_landing else ""


def _ask_rules(event: events.Event, options: DashboardOptions, entry: LoopEntry | None) -> str:
    """Try the event on the real rules, so that the dashboard never disagrees with the CLI."""
    from wrought_tui.engine import controls  # The first frame doesn't need it.

    if refusal := operator(options, entry) or _explain_landing(entry):
        return refusal
    if not (entry and entry.view):
        return "There is no loop here to act on."
    try:
        controls.check(entry.view, event)
    except UserError as error:
        return str(error)
    return ""
