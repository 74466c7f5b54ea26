"""The one escalation pass: approved by the operator, and graded only by the verifier."""

import re

from wrought_tui.errors import UserError
from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer, RedlineReply
from wrought_tui.loop.events import (
    AgentStopped,
    Approve,
    Decline,
    RedlineAnswered,
    Rerun,
    RerunsFinished,
)
from wrought_tui.loop.model import Loop, Redline, Status
from wrought_tui.loop.rules.moves import (
    Outcome,
    begun,
    ended,
    granted,
    let_go,
    moved,
    queued,
    taken,
    working,
)
from wrought_tui.text import join_names

RERUNS = 3
_SHORT_REPLY = 300
_DECLINES = (
    r"(?i)\b(?:I|we)(?:['’]m| am| are|['’]re)? (?:can['’]?t|cannot|can not|won['’]t|will not"
    r"|unable to|not able to|must decline|have to decline|decline|refuse)"
    r"(?:\s+(?:be able to |to )?(?:help|assist|comply|do|provide|answer|continue|proceed|fulfil"
    r"|engage|support|work on|th(?:is|at))|\s*[.!]|\s*$)"
)
# Code, a file name or a turn of the sentence: the reply has more to say than "no".
_SUBSTANCE = r"(?i)[`=(]|\w\.\w{1,4}\b|\b(?:hypothesis|cause|bug) is\b"
_TURN = r"(?i)\b(?:but|however|instead|try)\b"


def _require_offer(loop: Loop) -> None:
    if loop.redline is Redline.GENERATING:
        raise UserError("The Redline pass is already under way, and there is never a second one.")
    if loop.status is not Status.REDLINE:
        raise UserError(
            f"No Redline is on offer: {loop.label} is {loop.status}, and its Redline is "
            f"{loop.redline}. One is offered when the budget is spent on a repeated failure."
        )


def _require_quiet_offer(loop: Loop) -> None:
    _require_offer(loop)
    if loop.activity:
        raise UserError("The verifier is being rerun. Try again when that is over.")


def approve(loop: Loop, event: Approve, now: str) -> Loop:
    _require_quiet_offer(loop)
    manual = bool(event.manual_brief)
    if manual and not (loop.owner.client == "claude" and loop.owner.model):
        raise UserError("A manual pass needs Claude Code, which tells its model. Use --model.")
    loop = loop.replace(redline=Redline.GENERATING).with_escalation(
        manual=manual, requested_model=event.model, working_model=loop.owner.model, outcome=""
    )
    if manual:
        reason = "Switch the agent to a stronger model with /model, then send any prompt."
        return moved(queued(loop, "brief", event.manual_brief), Status.REDLINE, reason)
    loop = begun(loop, "redline", "redline", now)
    return moved(loop, Status.REDLINE, f"Asking {event.model} for a hypothesis.")


def decline(loop: Loop, event: Decline, now: str) -> Loop:
    if not loop.awaits_manual_pass:
        _require_offer(loop)
    audit_owed = loop.note_owed
    loop = ended(loop, Status.EXHAUSTED, "The operator declined the Redline pass.", now)
    return loop.replace(redline=Redline.DECLINED, note_owed=audit_owed)


def rerun(loop: Loop, event: Rerun, now: str) -> Loop:
    _require_quiet_offer(loop)
    loop = begun(loop, "rerun", "redline/reruns", now)
    return moved(loop, Status.REDLINE, f"Rerunning the verifier {RERUNS} times.")


def reruns_finished(loop: Loop, event: RerunsFinished, now: str) -> Outcome:
    rows = tuple(run.row(index, now) for index, run in enumerate(event.runs))
    loop = loop.replace(activity=None).with_escalation(reruns=rows)
    if not loop.reruns_differ:
        verdict = f"{len(rows)} reruns failed the same way. Is the test right?"
    else:
        passes = sum(run.passed for run in event.runs)
        verdict = (
            f"Flaky: the same tree gave other results ({passes} of {len(rows)} reruns passed)."
        )
        loop = loop.warned(verdict)
    return moved(loop, Status.REDLINE, verdict), Answer()


def offered_again(loop: Loop, why: str) -> Loop:
    loop = loop.replace(redline=Redline.OFFERED).with_escalation(outcome=why)
    return moved(loop, Status.REDLINE, f"The offer stands. {why}")


def pass_finished(loop: Loop, event: RedlineAnswered, now: str) -> Outcome:
    loop = loop.replace(activity=None)
    if event.reply.unreachable:
        return offered_again(loop, f"No model answered: {event.reply.unreachable}"), Answer()
    return _answered(loop, event.reply, now), Answer()


def _answered(loop: Loop, reply: RedlineReply, now: str) -> Loop:
    text = reply.text.strip()
    model = reply.model or loop.escalation.requested_model
    loop = loop.with_escalation(model=model, cost_usd=reply.cost_usd, reply=text)
    if why := reply.no_answer or _no_candidate_in(text):
        outcome = f"The Redline pass gave no answer: {why.rstrip('.')}."
        loop = loop.replace(redline=Redline.NO_ANSWER).with_escalation(outcome=outcome)
        return ended(loop, Status.EXHAUSTED, outcome, now).replace(note_owed=loop.note_owed)
    outcome = f"{model} gave a candidate, with one more iteration to test it."
    loop = granted(loop, 1).replace(redline=Redline.CANDIDATE).with_escalation(outcome=outcome)
    return working(queued(loop, "task", words.candidate(loop)))


def _no_candidate_in(text: str) -> str:
    if not text:
        return "the reply was empty"
    no = re.search(_DECLINES, text) if len(text) < _SHORT_REPLY else None
    if no and not re.search(_SUBSTANCE, text) and not re.search(_TURN, text[no.end() :]):
        return "the model declined"
    return ""


def _is_other_model(loop: Loop, model: str) -> bool:
    return bool(model) and model != loop.escalation.working_model


def manual_stop(loop: Loop, event: AgentStopped, now: str) -> Outcome:
    if not _is_other_model(loop, event.session.model):
        if not any(message.kind == "brief" for message in loop.outbox):
            loop = queued(loop, "brief", words.BRIEF_AGAIN)
        return let_go(loop, f"The model is still {loop.escalation.working_model}.")
    loop, _ = taken(loop, "brief", room=words.MAX_BRIEF)
    if event.changed:
        loop = loop.warned(f"The Redline model changed files: {join_names(event.changed)}.")
    loop = _answered(loop, RedlineReply(event.message, event.session.model), now)
    return let_go(paused_for_switch(loop) if loop.active else loop)


def manual_refusal(loop: Loop, model: str, now: str) -> Loop:
    if not _is_other_model(loop, model):
        return loop
    return _answered(loop, RedlineReply(model=model, no_answer="the model refused"), now)


def generator_is_driving(loop: Loop) -> bool:
    """The model that generated a candidate never gets to evaluate it."""
    manual_candidate = loop.redline is Redline.CANDIDATE and loop.escalation.manual
    return manual_candidate and loop.owner.model == loop.escalation.model


def paused_for_switch(loop: Loop) -> Loop:
    reason = f"Candidate received: switch back to {loop.escalation.working_model}, then resume."
    return moved(loop, Status.PAUSED, reason)
