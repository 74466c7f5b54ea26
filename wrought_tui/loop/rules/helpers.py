"""The rules share these small changes."""

from typing import Any

from wrought_tui.errors import UserError
from wrought_tui.loop.effects import Answer, HoldStop, RuleResult, RunProcess
from wrought_tui.loop.fields import Activity
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.messages.to_agent import MAX_BRIEF, MAX_FEEDBACK
from wrought_tui.loop.phases import ACTIVITY_IN, Phase
from wrought_tui.loop.session import AgentMessage, MessageKind
from wrought_tui.loop.state import Loop
from wrought_tui.text import clip, join_paragraphs

MAX_MESSAGES = 20
_ROOM_FOR_NEXT_STEP = 500


def set_working(loop: Loop, **changes: Any) -> Loop:
    loop = loop.enter(Phase.WORKING, "", **changes)
    return loop.enter(Phase.WORKING, loop.session.waiting or to_operator.describe_progress(loop))


def end_loop(loop: Loop, phase: Phase, reason: str, now: str, **changes: Any) -> Loop:
    loop = drop_expectations(loop).enter(phase, reason, ended_at=now, **changes)
    notes = tuple(message for message in loop.delivery.messages if message.kind == "steer")
    return loop.with_delivery(messages=notes).with_session(marker_pid=None)


def drop_expectations(loop: Loop) -> Loop:
    """Stop waiting for any reply from the agent, an unanswered brief included."""
    if loop.phase is Phase.MANUAL and not loop.escalation.model:
        loop = loop.with_escalation(manual=False)
    loop, _ = pop_messages(loop, "brief", room=MAX_BRIEF)
    return loop.with_delivery(expected_reply=None).with_session(waiting="", asking=False)


def start_activity(loop: Loop, phase: Phase, folder: str, reason: str, now: str) -> RuleResult:
    serial = loop.activities + 1
    activity = Activity(kind=ACTIVITY_IN[phase], serial=serial, started_at=now, folder=folder)
    return loop.enter(phase, reason, activity=activity, activities=serial), RunProcess()


def add_budget(loop: Loop, iterations: int) -> Loop:
    if loop.max_iterations + iterations > (cap := loop.iteration_cap):
        raise UserError(f"This loop can't have more than {cap} iterations. Start a new one.")
    return loop.replace(max_iterations=loop.max_iterations + iterations)


def queue_message(loop: Loop, kind: MessageKind, text: str) -> Loop:
    replaced = kind if kind in ("nudge", "notice") else None
    others = tuple(message for message in loop.delivery.messages if message.kind != replaced)
    if kind == "steer" and len(others) >= MAX_MESSAGES:
        raise UserError(f"{MAX_MESSAGES} notes already wait for the agent. Let it collect them.")
    # No message is so long that it could never be taken.
    text = clip(text, MAX_BRIEF if kind == "brief" else MAX_FEEDBACK)
    return loop.with_delivery(messages=(*others, AgentMessage(kind=kind, text=text)))


def pop_messages(loop: Loop, *kinds: MessageKind, room: int = MAX_FEEDBACK) -> tuple[Loop, str]:
    """Take out as many waiting messages as fit. The rest wait for the next chance."""
    texts: list[str] = []
    left: list[AgentMessage] = []
    for message in loop.delivery.messages:
        if message.kind in kinds and len(message.text) <= room:
            texts.append(message.text)
            room -= len(message.text) + 2
        else:
            left.append(message)
    return loop.with_delivery(messages=tuple(left)), "\n\n".join(texts)


def block_stop(loop: Loop, text: str) -> tuple[Loop, Answer]:
    """Send the agent back, with any notes that waited."""
    loop, _ = pop_messages(loop, "nudge")
    loop, notes = pop_messages(loop, "steer", room=MAX_FEEDBACK - _ROOM_FOR_NEXT_STEP - len(text))
    if not loop.active and loop.delivery.holds("steer"):
        lost = "A note did not fit in the last message, so the agent never got it."
        loop = loop.with_warnings(lost)
    answer = Answer(join_paragraphs(text, notes), to_operator.format_status(loop))
    return loop.with_session(idle=False), answer


def allow_stop(loop: Loop, aside: str = "", *, may_hold: bool = True) -> RuleResult:
    if may_hold and loop.holds_stops:
        return loop.with_session(idle=False), HoldStop()
    parts = (to_operator.format_status(loop), aside, to_operator.suggest_next_step(loop))
    return loop.with_session(idle=True), Answer(to_user=" ".join(filter(None, parts)))
