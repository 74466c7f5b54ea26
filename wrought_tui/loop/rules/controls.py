"""What the operator's controls do to a loop."""

from wrought_tui.errors import UserError
from wrought_tui.loop import feedback, words
from wrought_tui.loop.events import (
    Cancel,
    Extend,
    FixOracle,
    HandOver,
    Pause,
    Resume,
    Rewound,
    Steer,
)
from wrought_tui.loop.model import Loop, Owner, Redline, Status
from wrought_tui.loop.rules.moves import (
    ended,
    granted,
    moved,
    queued,
    require_open,
    withdrawn,
    working,
)
from wrought_tui.loop.runs import Iteration
from wrought_tui.text import pluralize

MAX_NOTE = 1500
UNTRUSTED = (
    "Git tracks the state file, so it may have come with a clone. Read its verifier_command, "
    "then run `wrought-tui resume --adopt`, or `wrought-tui cancel`."
)
_CANCELLED = {
    "operator": "Cancelled by the operator.",
    "agent": "Cancelled by the agent.",
    "state file": "Cancelled through the state file (active: false).",
    "marker": "Cancelled: its marker was removed before the evidence was enough.",
}


def cancel(loop: Loop, event: Cancel, now: str) -> Loop:
    require_open(loop)
    # During a run the agent waits in its stop, and is simply let go.
    in_its_stop = bool(loop.activity and loop.activity.kind == "iteration")
    at_work = loop.session_id is not None and not loop.owner.idle and not in_its_stop
    row = Iteration(iteration=loop.current_iteration, result="cancelled", timestamp=now)
    return ended(loop, Status.CANCELLED, _CANCELLED[event.by], now).replace(
        history=(*loop.history, row),
        cancelled_by=event.by,
        halt_owed=event.by == "operator" and at_work,
        outbox=(),
    )


def pause(loop: Loop, event: Pause, now: str) -> Loop:
    require_open(loop)
    if loop.status is Status.VERIFYING:
        reason = "The verifier is running, and the loop pauses after it."
        return moved(loop.replace(pause_requested=True), Status.VERIFYING, reason)
    if loop.status is not Status.RUNNING:
        raise UserError(f"{loop.label} already waits for you. {words.way_on(loop)}")
    return paused(loop)


def paused(loop: Loop, reason: str = "Paused by the operator.") -> Loop:
    return moved(loop.replace(pause_requested=False), Status.PAUSED, reason)


def resume(loop: Loop, event: Resume, now: str) -> Loop:
    if loop.untrusted:
        if not event.adopt:
            raise UserError(UNTRUSTED)
        loop = loop.replace(untrusted=False)
        return working(loop) if loop.active else loop
    require_open(loop)
    if loop.pause_requested:
        return moved(
            loop.replace(pause_requested=False), Status.VERIFYING, "The verifier is running."
        )
    if loop.status is not Status.PAUSED and not loop.owner.waiting:
        raise UserError(f"{loop.label} is {loop.status}, not paused. {words.way_on(loop)}".strip())
    loop = loop.replace(failed_starts=0).with_owner(waiting="")
    return working(queued(loop, "nudge", words.CARRY_ON))


def _note(text: str) -> str:
    if not text.strip():
        raise UserError("The note is empty. Say what the agent should know.")
    if len(text) > MAX_NOTE:
        raise UserError(f"The note is over {MAX_NOTE} characters. Put it in a file, and name that.")
    return text.strip()


def steer(loop: Loop, event: Steer, now: str) -> Loop:
    require_open(loop)
    return queued(loop, "steer", words.steer(_note(event.text)))


def _offer_withdrawn(loop: Loop) -> Loop:
    return loop.replace(redline=Redline.UNUSED) if loop.redline is Redline.OFFERED else loop


def extend(loop: Loop, event: Extend, now: str) -> Loop:
    if loop.status is not Status.EXHAUSTED:
        require_open(loop)
    if event.iterations < 1:
        raise UserError("Extend by one iteration or more.")
    if loop.redline is Redline.GENERATING:
        raise UserError("The Redline pass is under way. Extend the loop when it is over.")
    loop = granted(loop, event.iterations)
    news = f"The budget has grown by {pluralize(event.iterations, 'iteration')}."
    if loop.status not in (Status.EXHAUSTED, Status.REDLINE):
        return queued(loop, "nudge", f"{news} {words.CARRY_ON}")
    loop = _offer_withdrawn(withdrawn(loop)).replace(ended_at="", closing_note="")
    return working(queued(loop, "task", feedback.reopened(loop, news)))


def fix_oracle(loop: Loop, event: FixOracle, now: str) -> Loop:
    require_open(loop)
    if loop.kind.cites:
        raise UserError("An investigation has no test to mend. Use `wrought-tui steer`.")
    note = _note(event.note)
    # A run that is under way is withdrawn: it grades with the oracle that was just found faulty.
    loop = granted(_offer_withdrawn(withdrawn(loop)), 1).replace(
        oracle_fixes=(*loop.oracle_fixes, note),
        bars={},
        settled_tree="",
        failed_starts=0,
        pause_requested=False,
    )
    if event.verifier and event.verifier != loop.verifier_command:
        change = f"The operator changed the verifier from `{loop.verifier_command}`."
        loop = loop.replace(verifier_command=event.verifier).warned(change)
    return working(queued(loop, "task", words.fix_oracle(loop, note)))


def rewound(loop: Loop, event: Rewound, now: str) -> Loop:
    if loop.status in (Status.RUNNING, Status.VERIFYING):
        raise UserError("The agent may be editing files. Run `wrought-tui pause` first.")
    if loop.activity:
        raise UserError("A process is reading these files. Rewind when it is over.")
    if loop.status is Status.PASSED:
        loop = loop.warned("Files changed since verified: the operator rewound them.")
    loop = loop.replace(undo_tree=event.saved_tree)
    # An ended loop that no session ever owned has nobody to tell.
    if not loop.active and loop.session_id is None:
        return loop
    return queued(loop, "notice", words.rewound(event.to))


def hand_over(loop: Loop, event: HandOver, now: str) -> Loop:
    require_open(loop)
    if loop.status is Status.VERIFYING or loop.awaits_manual_pass:
        raise UserError("The present session is in the middle of a run. Hand over after it.")
    if event.session_id is not None and event.session_id == loop.session_id:
        raise UserError(f"Session {event.session_id} already owns this loop.")
    loop = loop.replace(
        former_session_id=loop.session_id or loop.former_session_id or "",
        session_id=event.session_id,
        marker_pid=None,
        owner=Owner(client=loop.owner.client, idle=event.session_id is not None),
        note_owed=loop.note_owed if loop.note_owed == "generalize" else None,
    )
    text = feedback.handed_over(loop)
    if all(message.text != text for message in loop.outbox):
        loop = queued(loop, "task", text)
    return working(loop) if loop.status is Status.RUNNING else loop
