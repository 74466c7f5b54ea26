"""What the owning session's events do to a loop."""

from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.events import (
    AgentIdle,
    AgentStopped,
    DeliverMessages,
    Prompted,
    Session,
    UsedTool,
)
from wrought_tui.loop.model import Loop, Status
from wrought_tui.loop.rules import redline, runs
from wrought_tui.loop.rules.moves import Outcome, blocked, let_go, moved, taken, working
from wrought_tui.text import join_names

_FOR_A_WORKING_AGENT = ("task", "steer", "nudge", "notice")


def stopped(loop: Loop, event: AgentStopped, now: str) -> Outcome:
    if _is_twin(loop, event):
        seen_by = (*loop.owner.last_stop_seen_by, event.registration)
        return loop.with_owner(last_stop_seen_by=seen_by), Answer()
    if loop.status is Status.VERIFYING:
        return loop, Answer()
    if not loop.is_open_or_owes:
        return loop, Answer()

    loop = _present(loop, event.session).replace(halt_owed=False)
    loop = loop.with_owner(
        last_stop_at=now, last_stop_digest=event.digest, last_stop_seen_by=(event.registration,)
    )
    loop = _noted(loop, event)
    if loop.awaits_manual_pass:
        return redline.manual_stop(loop, event, now)
    if loop.status is Status.RUNNING:
        return _stopped_while_running(loop, event, now)
    loop, notice = taken(loop, "notice")
    if not loop.active:
        loop = loop.replace(outbox=())
    return (loop, Answer(notice)) if notice else let_go(loop)


def _is_twin(loop: Loop, event: AgentStopped) -> bool:
    """Stops carry no id, but each registration sees each stop exactly once."""
    seen_by = loop.owner.last_stop_seen_by
    same_payload = event.digest == loop.owner.last_stop_digest
    return bool(seen_by) and same_payload and event.registration not in seen_by


def _stopped_while_running(loop: Loop, event: AgentStopped, now: str) -> Outcome:
    if redline.generator_is_driving(loop):
        return let_go(redline.paused_for_switch(loop))
    if any(message.kind in ("task", "notice") for message in loop.outbox):
        return blocked(*taken(loop, "task", "notice"))
    if event.background and event.changed == ():
        reason = "Background tasks still run and no file changed, so nothing was verified."
        return let_go(moved(loop, Status.RUNNING, reason))
    if loop.note_owed == "generalize":
        loop = loop.replace(generalize_findings=event.message, note_owed=None)
    return runs.grade(loop, event, now)


def _noted(loop: Loop, event: AgentStopped) -> Loop:
    if loop.note_owed == "audit":
        return loop.with_escalation(audit=event.message).replace(note_owed=None)
    if loop.note_owed == "closing":
        return _closed(loop, event.changed).replace(closing_note=event.message)
    return loop


def _closed(loop: Loop, changed: tuple[str, ...] | None) -> Loop:
    if loop.status is Status.PASSED and changed:
        loop = loop.warned(f"Files changed since verified: {join_names(changed)}.")
    return loop.replace(note_owed=None)


def _present(loop: Loop, session: Session) -> Loop:
    """The session is at work: bind it, and forget why it was waiting."""
    known = {name: value for name, value in session._asdict().items() if value and name != "id"}
    was_waiting = loop.owner.waiting and loop.status is Status.RUNNING
    loop = loop.replace(session_id=session.id).with_owner(**known, idle=False, waiting="")
    return working(loop) if was_waiting else loop


def prompted(loop: Loop, event: Prompted, now: str) -> Outcome:
    # A prompt alone doesn't claim a loop, unless the loop is being handed over.
    if loop.session_id is None and loop.former_session_id is None:
        return loop, Answer()
    loop = _present(loop, event.session)
    if not event.typed:
        return loop, Answer()
    if loop.note_owed in ("closing", "audit"):
        loop = _closed(loop, event.changed)
    loop = loop.replace(halt_owed=False).with_owner(last_stop_seen_by=())
    if loop.status is Status.RUNNING:
        loop, text = taken(working(loop), *_FOR_A_WORKING_AGENT)
    else:
        loop, text = taken(loop, "brief", "notice", room=words.MAX_BRIEF)
    return (loop if loop.active else loop.replace(outbox=())), Answer(text)


def used_tool(loop: Loop, event: UsedTool, now: str) -> Outcome:
    if loop.session_id is None:
        return loop, Answer()
    loop = _present(loop, event.session)
    # A subagent would use the message up, and the agent that owns the loop would never see it.
    if event.subagent or not event.before:
        return loop, Answer()
    if loop.halt_owed:
        return loop.replace(halt_owed=False), Answer(
            words.HALTED, words.status_line(loop), halt=True
        )
    if loop.status is not Status.RUNNING:
        return loop, Answer()
    loop, notes = taken(loop, "steer")
    return loop, Answer(notes)


def collect(loop: Loop, event: DeliverMessages, now: str) -> Outcome:
    # A wake-up that is sent mid-turn can arrive after the turn's stop. That stop would spend
    # the granted iteration on an agent that has not yet read the message.
    if event.way == "wake" and not (loop.owner.idle and loop.session_id):
        return loop, Answer()
    if loop.status is Status.RUNNING and any(m.kind != "notice" for m in loop.outbox):
        loop, text = taken(_present(loop, event.session), *_FOR_A_WORKING_AGENT)
        if loop.note_owed == "audit":
            loop = loop.replace(note_owed=None)
        return loop, Answer(text, words.status_line(loop))
    if event.way == "stop":
        loop, answer = let_go(loop.replace(halt_owed=False))
        return loop.with_owner(idle=True), answer
    return loop, Answer()


def stalled(loop: Loop, event: AgentIdle, now: str) -> Outcome:
    if loop.session_id is None:
        return loop, Answer()
    if event.refusal and loop.awaits_manual_pass:
        loop = redline.manual_refusal(loop, event.session.model, now)
    loop = loop.with_owner(idle=event.state == "idle")
    if event.state != "asking":
        loop = loop.replace(halt_owed=False)
    if event.state == "gone" and not loop.active:
        loop = loop.replace(note_owed=None, outbox=())
    if event.why and loop.status is Status.RUNNING:
        loop = working(loop.with_owner(waiting=event.why))
    return loop, Answer()
