"""What differs when a task's worker drives the loop, in place of hooks."""

from wrought_tui.loop import events
from wrought_tui.loop.effects import Answer, Effect, RuleResult
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.rules.helpers import queue_message, set_working
from wrought_tui.loop.state import Loop


def keep_for_worker(loop: Loop, effect: Effect) -> RuleResult:
    """Store the feedback with the result that caused it, so that no kill can lose it."""
    if isinstance(effect, Answer) and effect.to_agent and loop.awaits_turn:
        return queue_message(loop, "task", effect.to_agent), Answer()
    return loop, effect


def begin_turn(loop: Loop, event: events.TurnBegan, now: str) -> RuleResult:
    left = list(loop.delivery.messages)
    for message in event.messages:
        if message in left:
            left.remove(message)
    loop = loop.with_delivery(messages=tuple(left))
    loop = loop.with_session(id=event.sender.id, client=event.sender.client, waiting="")
    if loop.phase is not Phase.WORKING:
        return loop, Answer()
    if loop.delivery.expected_reply == "audit":
        loop = loop.with_delivery(expected_reply=None)
    return set_working(loop), Answer()


def pause_task(loop: Loop, event: events.TurnWithheld, now: str) -> RuleResult:
    return loop.enter(Phase.PAUSED, event.reason, paused_by_cap=event.by_cap), Answer()


def waive_account(loop: Loop, event: events.TurnWithheld, now: str) -> RuleResult:
    """A loop that already rests does without the agent's audit or closing note."""
    if not loop.awaits_turn:
        return loop, Answer()
    notes = tuple(message for message in loop.delivery.messages if message.kind != "task")
    return loop.with_delivery(expected_reply=None, messages=notes), Answer()
