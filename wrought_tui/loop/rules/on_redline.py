"""The one escalation: the operator approves it, and the verifier grades it."""

import re

from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.effects import Answer, RedlineReply, RuleResult
from wrought_tui.loop.messages import to_agent
from wrought_tui.loop.phases import Phase, Redline
from wrought_tui.loop.rules.helpers import (
    add_budget,
    end_loop,
    queue_message,
    set_working,
    start_activity,
)
from wrought_tui.loop.state import Loop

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


def approve(loop: Loop, event: events.Approve, now: str) -> RuleResult:
    manual = bool(event.manual_brief)
    if manual and loop.task:
        raise UserError("A task's agent is headless, so it has no manual pass. Use --model.")
    if manual and not (loop.session.client == "claude" and loop.session.model):
        raise UserError("A manual pass needs Claude Code, which tells its model. Use --model.")
    loop = loop.with_escalation(
        manual=manual, requested_model=event.model, working_model=loop.session.model, outcome=""
    )
    if manual:
        reason = "Switch the agent to a stronger model with /model, then send any prompt."
        loop = queue_message(loop, "brief", event.manual_brief)
        return loop.enter(Phase.MANUAL, reason), Answer()
    reason = f"Asking {event.model} for a hypothesis."
    return start_activity(loop, Phase.ASKING, "redline", reason, now)


def decline(loop: Loop, event: events.Decline, now: str) -> RuleResult:
    return _end(loop, Redline.DECLINED, "The operator declined the Redline pass.", now), Answer()


def rerun(loop: Loop, event: events.Rerun, now: str) -> RuleResult:
    reason = f"Rerunning the verifier {RERUNS} times."
    return start_activity(loop, Phase.RERUNNING, "redline/reruns", reason, now)


def finish_reruns(loop: Loop, event: events.RerunsFinished, now: str) -> RuleResult:
    rows = tuple(run.to_row(index, now) for index, run in enumerate(event.runs))
    loop = loop.with_escalation(reruns=rows)
    reason = f"{len(rows)} reruns failed the same way. Is the test right?"
    if loop.reruns_differ:
        passes = sum(run.passed for run in event.runs)
        reason = f"Flaky: the same tree gave other results ({passes} of {len(rows)} reruns passed)."
        loop = loop.with_warnings(reason)
    return loop.enter(Phase.OFFERED, reason), Answer()


def interrupt(loop: Loop, event: events.Interrupted, now: str) -> RuleResult:
    what = "pass was" if loop.phase is Phase.ASKING else "reruns were"
    cause = f": {event.cause}" if event.cause else ""
    return _offer_again(loop, f"The {what} interrupted{cause}."), Answer()


def finish_asking(loop: Loop, event: events.RedlineAnswered, now: str) -> RuleResult:
    if event.reply.unreachable:
        return _offer_again(loop, f"No model answered: {event.reply.unreachable}"), Answer()
    return take_reply(loop, event.reply, now), Answer()


def take_reply(loop: Loop, reply: RedlineReply, now: str) -> Loop:
    """Spend the Redline. A candidate earns one more iteration, and anything else ends the loop."""
    text = reply.text.strip()
    model = reply.model or loop.escalation.requested_model
    loop = loop.with_escalation(model=model, cost_usd=reply.cost_usd, reply=text)
    if why := reply.no_answer or _explain_no_candidate(text):
        outcome = f"The Redline pass gave no answer: {why.rstrip('.')}."
        return _end(loop.with_escalation(outcome=outcome), Redline.NO_ANSWER, outcome, now)
    outcome = f"{model} gave a candidate, with one more iteration to test it."
    loop = add_budget(loop, 1).with_escalation(outcome=outcome)
    loop = queue_message(loop, "task", to_agent.ask_to_test_candidate(text))
    return set_working(loop, redline=Redline.CANDIDATE)


def _offer_again(loop: Loop, why: str) -> Loop:
    return loop.with_escalation(outcome=why).enter(Phase.OFFERED, f"The offer stands. {why}")


def _end(loop: Loop, redline: Redline, reason: str, now: str) -> Loop:
    # The agent's audit may still be on its way.
    ended = end_loop(loop, Phase.EXHAUSTED, reason, now, redline=redline)
    return ended.with_delivery(expected_reply=loop.delivery.expected_reply)


def _explain_no_candidate(text: str) -> str:
    if not text:
        return "the reply was empty"
    no = re.search(_DECLINES, text) if len(text) < _SHORT_REPLY else None
    if no and not re.search(_SUBSTANCE, text) and not re.search(_TURN, text[no.end() :]):
        return "the model declined"
    return ""
