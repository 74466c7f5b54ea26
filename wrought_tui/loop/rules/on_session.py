"""What the owning session's events do to a loop. A stop is decided here."""

from wrought_tui.loop import events
from wrought_tui.loop.effects import Answer, AwaitRun, FindChanges, RedlineReply, RuleResult
from wrought_tui.loop.messages import to_agent, to_operator
from wrought_tui.loop.phases import Phase, Redline
from wrought_tui.loop.results import iteration_folder
from wrought_tui.loop.rules.helpers import (
    allow_stop,
    block_stop,
    pop_messages,
    queue_message,
    set_working,
    start_activity,
)
from wrought_tui.loop.rules.on_redline import take_reply
from wrought_tui.loop.rules.on_result import exhaust, pass_loop
from wrought_tui.loop.session import MessageKind
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_names

_FOR_A_WORKING_AGENT: tuple[MessageKind, ...] = ("task", "steer", "nudge", "notice")


def skip_repeat(loop: Loop, event: events.AgentStopped) -> RuleResult | None:
    """Say nothing to a stop that another hook has answered. Return None for a new stop."""
    # Stops carry no id, but each registration sees each stop exactly once.
    seen_by = loop.session.last_stop_seen_by
    same_payload = event.digest == loop.session.last_stop_digest
    if seen_by and same_payload and event.registration not in seen_by:
        return loop.with_session(last_stop_seen_by=(*seen_by, event.registration)), Answer()
    if run := event.waited_for:
        still_runs = loop.activity and loop.activity.serial == run.serial
        was_interrupted = loop.activities == run.serial and loop.session.waiting
        if still_runs or not (run.kind == "baseline" or was_interrupted):
            return loop, Answer()
    return None


def await_run(loop: Loop, event: events.AgentStopped, now: str) -> RuleResult:
    assert loop.activity
    return loop, AwaitRun(loop.activity)


def grade_stop(loop: Loop, event: events.AgentStopped, now: str) -> RuleResult:
    if loop.by_hand or loop.grading_owed:
        return _begin_grading(loop, now)
    if event.changes is None and (event.background or event.elsewhere or loop.generalizing):
        return loop, FindChanges()
    unchanged = event.changes is not None and event.changes.paths == ()
    loop = _record_stop(loop, event, now)
    escalation = loop.escalation
    manual_candidate = loop.redline is Redline.CANDIDATE and escalation.manual
    if manual_candidate and loop.session.model == escalation.model:
        # The model that gave a candidate never gets to try it.
        return allow_stop(_pause_for_switch(loop))
    if loop.delivery.holds("task", "notice"):
        return block_stop(*pop_messages(set_working(loop), "task", "notice"))
    if event.background == "subagent":
        # Their edits are half done, and a proof would swap files under them.
        reason = "The agent's subagents are at work, so nothing is verified until they end."
        return allow_stop(loop.enter(Phase.WORKING, reason))
    if event.background == "unknown" or (event.background and unchanged):
        # A dev server never ends, and then no later stop comes.
        why = "Waiting: the agent stopped while a background task runs, so nothing was verified."
        return allow_stop(set_working(loop.with_session(waiting=why)))
    if event.elsewhere and unchanged:
        return _point_to_checkout(loop, event.elsewhere)
    if loop.delivery.expected_reply == "generalize":
        loop = loop.replace(generalize_note=event.message).with_delivery(expected_reply=None)
    if loop.generalizing and unchanged and loop.last_run:
        return pass_loop(loop, loop.last_run, now)
    if not (loop.budget_left or loop.generalizing):
        # Only wrought leaves a loop open with its budget spent.
        reason = "The budget was already spent, so the last edits are unverified."
        return exhaust(loop, reason, reason, now)
    return _begin_grading(loop, now)


def _begin_grading(loop: Loop, now: str) -> RuleResult:
    folder = iteration_folder(loop.next_index)
    return start_activity(loop, Phase.VERIFYING, folder, loop.preset.grading.running, now)


def _point_to_checkout(loop: Loop, elsewhere: str) -> RuleResult:
    reason = f"The agent works in {elsewhere}, but the verifier runs in {loop.checkout}."
    if loop.told_of_checkout:
        return allow_stop(loop.enter(Phase.PAUSED, reason))
    loop = loop.enter(Phase.WORKING, reason, told_of_checkout=True).with_warnings(reason)
    return block_stop(loop, to_agent.point_to_checkout(loop, elsewhere))


def allow_rest(loop: Loop, event: events.AgentStopped, now: str) -> RuleResult:
    if not (loop.active or loop.delivery.pending):
        return loop, Answer()
    if event.changes is None and _awaits_report(loop):
        return loop, FindChanges()
    loop, notice = pop_messages(_record_stop(loop, event, now), "notice")
    if not loop.active:
        loop = loop.with_delivery(messages=())
    return (loop, Answer(notice)) if notice else allow_stop(loop)


def take_manual_reply(loop: Loop, event: events.AgentStopped, now: str) -> RuleResult:
    if event.changes is None:
        return loop, FindChanges()
    loop = _record_stop(loop, event, now)
    if event.sender.model in ("", loop.escalation.working_model):
        if not loop.delivery.holds("brief"):
            loop = queue_message(loop, "brief", to_agent.BRIEF_AGAIN)
        return allow_stop(loop, f"The model is still {loop.escalation.working_model}.")
    loop, _ = pop_messages(loop, "brief", room=to_agent.MAX_BRIEF)
    if paths := event.changes.paths:
        loop = loop.with_warnings(f"The Redline model changed files: {join_names(paths)}.")
    loop = take_reply(loop, RedlineReply(event.message, event.sender.model), now)
    return allow_stop(_pause_for_switch(loop) if loop.active else loop)


def join_prompt(loop: Loop, event: events.Prompted, now: str) -> RuleResult:
    # A prompt alone doesn't claim a loop, unless the loop is being handed over.
    if loop.session.id is None and loop.session.former_id is None:
        return _clear_waiting(loop), Answer()
    if event.typed and event.changes is None and _awaits_report(loop):
        return loop, FindChanges()
    loop = _bind_session(loop, event.sender)
    if not event.typed:
        return loop, Answer()
    if loop.delivery.expected_reply in ("closing", "audit"):
        loop = _close(loop, event.changes)
    loop = loop.with_delivery(halt_owed=False).with_session(last_stop_seen_by=())
    if loop.phase is Phase.WORKING:
        loop, text = pop_messages(set_working(loop), *_FOR_A_WORKING_AGENT)
    else:
        loop, text = pop_messages(loop, "brief", "notice", room=to_agent.MAX_BRIEF)
    return (loop if loop.active else loop.with_delivery(messages=())), Answer(text)


def join_tool_call(loop: Loop, event: events.UsedTool, now: str) -> RuleResult:
    if loop.session.id is None:
        return _clear_waiting(loop), Answer()
    loop = _bind_session(loop, event.sender)
    # A subagent would use the message up, and the agent that owns the loop would never see it.
    if event.subagent or not event.before:
        return loop, Answer()
    if loop.delivery.halt_owed:
        answer = Answer(to_agent.HALTED, to_operator.format_status(loop), halt=True)
        return loop.with_delivery(halt_owed=False), answer
    if loop.phase is not Phase.WORKING:
        return loop, Answer()
    loop, notes = pop_messages(loop, "steer")
    return loop, Answer(notes)


def deliver_messages(loop: Loop, event: events.DeliverMessages, now: str) -> RuleResult:
    # A wake-up that is sent mid-turn can arrive after the turn's stop. That stop would spend
    # the granted iteration on an agent that has not yet read the message.
    if event.way == "wake" and not (loop.session.idle and loop.session.id):
        return loop, Answer()
    if loop.phase is Phase.WORKING and loop.delivery.holds("task", "steer", "nudge"):
        loop, text = pop_messages(_bind_session(loop, event.sender), *_FOR_A_WORKING_AGENT)
        if loop.delivery.expected_reply == "audit":
            loop = loop.with_delivery(expected_reply=None)
        return loop, Answer(text, to_operator.format_status(loop))
    if event.way == "stop":
        return allow_stop(loop.with_delivery(halt_owed=False), may_hold=False)
    return loop, Answer()


def note_idle(loop: Loop, event: events.AgentIdle, now: str) -> RuleResult:
    # An agent may fail before its first stop, when it doesn't own the loop yet.
    if loop.session.id:
        loop = loop.with_session(idle=event.state == "idle")
    if event.state != "asking":
        loop = loop.with_delivery(halt_owed=False)
    if event.state == "gone" and not loop.active:
        loop = loop.with_delivery(expected_reply=None, messages=())
    if event.why and loop.phase is Phase.WORKING:
        loop = set_working(loop.with_session(waiting=event.why, asking=event.state == "asking"))
    return loop, Answer()


def note_manual_idle(loop: Loop, event: events.AgentIdle, now: str) -> RuleResult:
    model = event.sender.model
    if event.refusal and model not in ("", loop.escalation.working_model):
        reply = RedlineReply(model=model, no_answer="the model refused")
        loop = take_reply(loop, reply, now)
    return note_idle(loop, event, now)


def _record_stop(loop: Loop, event: events.AgentStopped, now: str) -> Loop:
    loop = _bind_session(loop, event.sender).with_delivery(halt_owed=False)
    loop = loop.with_session(
        last_stop_at=now, last_stop_digest=event.digest, last_stop_seen_by=(event.registration,)
    )
    if loop.delivery.expected_reply == "audit":
        return loop.with_escalation(audit=event.message).with_delivery(expected_reply=None)
    if loop.delivery.expected_reply == "closing":
        return _close(loop, event.changes).replace(closing_note=event.message)
    return loop


def _bind_session(loop: Loop, sender: events.Sender) -> Loop:
    """Give the loop to a session that is at work, and forget why it was waiting."""
    known = {name: value for name, value in sender._asdict().items() if value not in ("", None)}
    return _clear_waiting(loop.with_session(**known | {"id": sender.id}, idle=False))


def _clear_waiting(loop: Loop) -> Loop:
    was_waiting = loop.session.waiting and loop.phase is Phase.WORKING
    loop = loop.with_session(waiting="", asking=False)
    return set_working(loop) if was_waiting else loop


def _awaits_report(loop: Loop) -> bool:
    return loop.phase is Phase.PASSED and loop.delivery.expected_reply == "closing"


def _close(loop: Loop, changes: events.ChangedFiles | None) -> Loop:
    if changes and changes.paths and _awaits_report(loop):
        loop = loop.with_warnings(f"Files changed since verified: {join_names(changes.paths)}.")
    return loop.with_delivery(expected_reply=None)


def _pause_for_switch(loop: Loop) -> Loop:
    reason = f"Candidate received: switch back to {loop.escalation.working_model}, then resume."
    return loop.enter(Phase.PAUSED, reason)
