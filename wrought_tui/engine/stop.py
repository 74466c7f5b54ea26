"""One stop of the owning session."""

import time
from contextlib import suppress

from wrought_tui.clients.base import HookEvent
from wrought_tui.engine.iteration import follow_up_pass, run_iteration
from wrought_tui.engine.ledger import Ledger
from wrought_tui.engine.worktree import Worktree
from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.events import Collect, Session, Stalled, Stopped
from wrought_tui.loop.model import Loop, Status

_HOLD_POLL = 0.1
_SUPERVISOR_MARGIN = 30


def handle_stop(ledger: Ledger, loop: Loop, event: HookEvent, stopped: Stopped) -> Answer:
    files = Worktree(ledger.store.root, loop)
    change = ledger.apply(loop.loop_id, stopped._replace(changed=_changed(loop, event, files)))
    if change.lock:
        change = run_iteration(ledger, change, event, files)
        if change.answer == Answer():
            # A control voided the run. The stop is still open, and gets what that control left.
            change = ledger.apply(loop.loop_id, Collect(stopped.session, "stop"))
    elif change.before.status is Status.VERIFYING and change.before == change.after:
        return _after_another_run(ledger, change.after, event, stopped)

    loop, answer = change.after, change.answer
    if loop.status is Status.PASSED and change.before.active:
        closing = follow_up_pass(ledger.store.root, loop, event.client)
        return answer._replace(to_agent=words.joined(answer.to_agent, closing))
    if answer.to_user and not answer.to_agent and loop.holds_stops:
        return _hold(ledger, loop, stopped.session)
    return answer


def _changed(loop: Loop, event: HookEvent, files: Worktree) -> tuple[str, ...] | None:
    """Only where a rule asks, since it costs a snapshot."""
    asks = loop.note_owed == "closing" or loop.generalizing or loop.awaits_manual_pass
    return files.changed_since(loop.settled_tree) if asks or event.background else None


def _after_another_run(ledger: Ledger, loop: Loop, event: HookEvent, stopped: Stopped) -> Answer:
    """If that run grades this same stop, its hook answers. Otherwise it is our turn."""
    with ledger.store.run_lock(loop).awaited(2 * loop.timeout + _SUPERVISOR_MARGIN):
        pass
    latest = ledger.settle()
    if latest is None or latest.loop_id != loop.loop_id or latest.activity == loop.activity:
        return Answer()
    was_baseline = loop.activity and loop.activity.kind == "baseline"
    was_interrupted = latest.activities == loop.activities and latest.owner.waiting
    if was_baseline or was_interrupted:
        return handle_stop(ledger, latest, event, stopped)
    return Answer()


def _hold(ledger: Ledger, loop: Loop, session: Session) -> Answer:
    """`--wait`: keeps the stop open for the operator's decision."""
    loop_id, deadline = loop.loop_id, time.monotonic() + loop.wait
    try:
        # A pass that was approved in time is waited for. It has a timeout of its own.
        while loop.holds_stops and (time.monotonic() < deadline or loop.activity):
            time.sleep(_HOLD_POLL)
            latest = ledger.read()
            if latest is None or latest.loop_id != loop_id or latest.session_id != session.id:
                return Answer()
            loop = latest
    except KeyboardInterrupt:
        with suppress(Problem, OSError):
            ledger.apply(loop_id, Stalled(session))
        raise
    return ledger.apply(loop_id, Collect(session, "stop")).answer
