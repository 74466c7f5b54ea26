"""The small moves that the rules share."""

from typing import Literal

from wrought_tui.errors import UserError
from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.model import ENDINGS, MAX_ITERATIONS, Activity, Loop, Message, Redline, Status
from wrought_tui.text import clip, one_line

Outcome = tuple[Loop, Answer]

MAX_MESSAGES = 20
_ROOM_FOR_NEXT_STEP = 500


def moved(loop: Loop, status: Status, reason: str) -> Loop:
    """The one place that sets `status`, so that it always comes with its reason."""
    return loop.replace(status=status, reason=one_line(reason, 300), active=status not in ENDINGS)


def working(loop: Loop) -> Loop:
    return moved(loop, Status.RUNNING, loop.owner.waiting or words.progress(loop))


def ended(loop: Loop, status: Status, reason: str, now: str) -> Loop:
    return moved(withdrawn(loop), status, reason).replace(
        ended_at=now,
        outbox=tuple(message for message in loop.outbox if message.kind == "steer"),
        pause_requested=False,
        marker_pid=None,
    )


def withdrawn(loop: Loop) -> Loop:
    """With nothing running and nothing expected. A pass that never answered is not spent."""
    if loop.redline is Redline.GENERATING:
        loop = loop.replace(redline=Redline.OFFERED).with_escalation(manual=False)
    outbox = tuple(message for message in loop.outbox if message.kind != "brief")
    return loop.replace(activity=None, note_owed=None, outbox=outbox).with_owner(waiting="")


def begun(
    loop: Loop, kind: Literal["iteration", "baseline", "rerun", "redline"], folder: str, now: str
) -> Loop:
    serial = loop.activities + 1
    activity = Activity(kind=kind, serial=serial, started_at=now, folder=folder)
    return loop.replace(activity=activity, activities=serial)


def granted(loop: Loop, iterations: int) -> Loop:
    budget = max(loop.max_iterations, loop.current_iteration) + iterations
    cap = loop.kind.hard_cap or MAX_ITERATIONS
    if budget > cap:
        raise UserError(f"This loop can't have more than {cap} iterations. Start a new one.")
    return loop.replace(max_iterations=budget)


def queued(
    loop: Loop, kind: Literal["task", "steer", "nudge", "brief", "notice"], text: str
) -> Loop:
    others = tuple(m for m in loop.outbox if not (m.kind == kind and kind in ("nudge", "notice")))
    if kind == "steer" and len(others) >= MAX_MESSAGES:
        raise UserError(f"{MAX_MESSAGES} notes already wait for the agent. Let it collect them.")
    # No message is so long that it could never be taken.
    text = clip(text, words.MAX_BRIEF if kind == "brief" else words.MAX_FEEDBACK)
    return loop.replace(outbox=(*others, Message(kind=kind, text=text)))


def taken(loop: Loop, *kinds: str, room: int = words.MAX_FEEDBACK) -> tuple[Loop, str]:
    """Takes waiting messages out, as many as fit. The rest wait for the next chance."""
    texts: list[str] = []
    left: list[Message] = []
    for message in loop.outbox:
        if message.kind in kinds and len(message.text) <= room:
            texts.append(message.text)
            room -= len(message.text) + 2
        else:
            left.append(message)
    return loop.replace(outbox=tuple(left)), "\n\n".join(texts)


def blocked(loop: Loop, text: str) -> Outcome:
    """Sends the agent back, with any notes that waited."""
    loop, _ = taken(loop, "nudge")
    loop, notes = taken(loop, "steer", room=words.MAX_FEEDBACK - _ROOM_FOR_NEXT_STEP - len(text))
    if not loop.active and any(message.kind == "steer" for message in loop.outbox):
        loop = loop.warned("A note did not fit in the last message, so the agent never got it.")
    return loop.with_owner(idle=False), Answer(words.joined(text, notes), words.status_line(loop))


def let_go(loop: Loop, aside: str = "") -> Outcome:
    line = " ".join(filter(None, (words.status_line(loop), aside, words.way_on(loop))))
    return loop.with_owner(idle=not loop.holds_stops), Answer(to_user=line)


def require_open(loop: Loop) -> None:
    if not loop.active:
        raise UserError(f"{loop.label} has already ended: {loop.status}. Start a new loop.")
