"""Each check names what an action needs. It returns why the action is unavailable, or ""."""

import os
from collections.abc import Callable
from functools import partial

from wrought_tui.dashboard.context import DashboardOptions
from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.phases import Status
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.views.status import LoopView

Check = Callable[[DashboardOptions, LoopView | None], str]


def describe_restriction(options: DashboardOptions) -> str:
    """Return a few words for the footer if the controls are withheld."""
    from wrought_tui.clients.registry import find_caller  # The first frame doesn't need it.

    if options.read_only:
        return "read-only"
    return "agent's shell: cancel only" if find_caller(os.environ) else ""


def choose_pause_label(loop: Loop) -> str:
    if loop.untrusted:
        return "Adopt"
    halted = loop.status is Status.PAUSED or loop.pause_requested or loop.alert == "waiting"
    return "Resume" if halted else "Pause"


def choose_extend_label(loop: Loop) -> str:
    return "Send back" if loop.proof is Proof.UNPROVEN else "Extend"


def nothing(options: DashboardOptions, view: LoopView | None) -> str:
    return ""


def write_access(options: DashboardOptions, view: LoopView | None) -> str:
    return "The dashboard is read-only, so it withholds all actions." if options.read_only else ""


def loop_to_read(options: DashboardOptions, view: LoopView | None) -> str:
    return "" if view else "There is no loop here to read."


def rules_to_accept(event: events.Event) -> Check:
    return partial(_ask_rules, event)


def loop_to_cancel(options: DashboardOptions, view: LoopView | None) -> str:
    # Even an agent may cancel.
    if not options.read_only and view and view.current and view.loop.active:
        return ""
    return _ask_rules(events.Cancel(), options, view)


def loop_to_pause_or_resume(options: DashboardOptions, view: LoopView | None) -> str:
    pauses = view and choose_pause_label(view.loop) == "Pause"
    return _ask_rules(events.Pause() if pauses else events.Resume(adopt=True), options, view)


def loop_to_rewind(options: DashboardOptions, view: LoopView | None) -> str:
    refusal = _ask_rules(events.Rewound("", ""), options, view)
    if not refusal and view and not view.loop.trees:
        return "This loop has no checkpoints: they need git, and investigations keep none."
    return refusal


def _ask_rules(event: events.Event, options: DashboardOptions, view: LoopView | None) -> str:
    """Try the event on the real rules, so that the dashboard never disagrees with the CLI."""
    from wrought_tui.engine import controls  # The first frame doesn't need it.

    if options.read_only or view is None:
        return write_access(options, view) or "There is no loop here to act on."
    if describe_restriction(options):
        return (
            "This is an agent's shell, and only the operator may do that. "
            "Open the dashboard in a terminal of your own."
        )
    try:
        controls.check(view, event)
    except UserError as error:
        return str(error)
    return ""
