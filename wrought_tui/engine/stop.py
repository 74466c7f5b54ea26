"""One stop of the owning session."""

import time
from contextlib import suppress

from wrought_tui.clients.events import HookEvent
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.iteration import follow_up_pass, run_iteration
from wrought_tui.errors import UserError
from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.events import AgentIdle, AgentStopped, DeliverMessages, Session
from wrought_tui.loop.model import Loop, Status
from wrought_tui.store.transaction import LoopFile

_HOLD_POLL = 0.1
_SUPERVISOR_MARGIN = 30


def handle_stop(loop_file: LoopFile, loop: Loop, event: HookEvent, stopped: AgentStopped) -> Answer:
    files = LoopCheckpoints(loop_file.store.root, loop)
    change = loop_file.apply(loop.loop_id, stopped._replace(changed=_changed(loop, event, files)))
    if change.lock:
        change = run_iteration(loop_file, change, event, files)
        if change.answer == Answer():
            # A control voided the run. The stop is still open, and gets what that control left.
            change = loop_file.apply(loop.loop_id, DeliverMessages(stopped.session, "stop"))
    elif change.before.status is Status.VERIFYING and change.before == change.after:
        return _after_another_run(loop_file, change.after, event, stopped)

    loop, answer = change.after, change.answer
    if loop.status is Status.PASSED and change.before.active:
        closing = follow_up_pass(loop_file.store.root, loop, event.client)
        return answer._replace(to_agent=words.joined(answer.to_agent, closing))
    if answer.to_user and not answer.to_agent and loop.holds_stops:
        return _hold(loop_file, loop, stopped.session)
    return answer


def _changed(loop: Loop, event: HookEvent, files: LoopCheckpoints) -> tuple[str, ...] | None:
    """Only where a rule asks, since it costs a snapshot."""
    asks = loop.note_owed == "closing" or loop.generalizing or loop.awaits_manual_pass
    return files.changed_since(loop.settled_tree) if asks or event.background else None


def _after_another_run(
    loop_file: LoopFile, loop: Loop, event: HookEvent, stopped: AgentStopped
) -> Answer:
    """If that run grades this same stop, its hook answers. Otherwise it is our turn."""
    with loop_file.store.run_lock(loop).awaited(2 * loop.timeout + _SUPERVISOR_MARGIN):
        pass
    latest = loop_file.sync()
    if latest is None or latest.loop_id != loop.loop_id or latest.activity == loop.activity:
        return Answer()
    was_baseline = loop.activity and loop.activity.kind == "baseline"
    was_interrupted = latest.activities == loop.activities and latest.owner.waiting
    if was_baseline or was_interrupted:
        return handle_stop(loop_file, latest, event, stopped)
    return Answer()


def _hold(loop_file: LoopFile, loop: Loop, session: Session) -> Answer:
    """`--wait`: keeps the stop open for the operator's decision."""
    loop_id, deadline = loop.loop_id, time.monotonic() + loop.wait
    try:
        # A pass that was approved in time is waited for. It has a timeout of its own.
        while loop.holds_stops and (time.monotonic() < deadline or loop.activity):
            time.sleep(_HOLD_POLL)
            latest = loop_file.read()
            if latest is None or latest.loop_id != loop_id or latest.session_id != session.id:
                return Answer()
            loop = latest
    except KeyboardInterrupt:
        with suppress(UserError, OSError):
            loop_file.apply(loop_id, AgentIdle(session))
        raise
    return loop_file.apply(loop_id, DeliverMessages(session, "stop")).answer
