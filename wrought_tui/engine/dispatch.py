"""Finds the loop that a client's event concerns, and tells that loop."""

import os
from collections.abc import Iterator
from pathlib import Path

from wrought_tui.clients.base import HookEvent, Moment
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.ledger import Ledger, Superseded
from wrought_tui.engine.masking import masked, taken_in
from wrought_tui.engine.stop import handle_stop
from wrought_tui.engine.worktree import Worktree
from wrought_tui.loop import words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.events import Collect, Event, Prompted, Session, Stalled, Stopped, UsedTool
from wrought_tui.loop.model import Loop, Status
from wrought_tui.loop.text import one_line, plain
from wrought_tui.project import notes
from wrought_tui.project.locations import HANDOFF_FILE, find_project
from wrought_tui.project.store import Store


def handle(event: HookEvent, folders: list[Path], registration: str, digest: str) -> Answer:
    """`folders` are where the session may have a loop, the likeliest first."""
    event = event._replace(
        text=taken_in(event.text),
        session_id=one_line(event.session_id),
        model=one_line(event.model),
    )
    remarks: list[str] = []
    loops = list(_loops_near(event, folders, remarks))
    concerned = [
        (ledger, loop)
        for ledger, loop in loops
        if loop.is_open_or_owes and loop.belongs_to(event.session_id)
    ]
    # What the session already owns comes before what it could claim.
    concerned.sort(key=lambda pair: (pair[1].session_id is None, not pair[1].active))
    if not any(loop.active for _, loop in concerned):
        concerned = _adopted_marker(event, folders) or concerned

    answer = Answer()
    if concerned:
        try:
            answer = _tell(*concerned[0], event, registration, digest)
        except Superseded as problem:
            remarks.append(f"{problem} Its result was dropped.")
    elif event.moment is Moment.STOP:
        for ledger, loop in loops:
            if loop.active and ledger.store.copy.exists():
                notes.record_visitor(ledger.store, loop.loop_id, event.session_id)

    remarks += [warning for ledger, _ in loops for warning in ledger.news]
    to_user = " ".join([answer.to_user or "wrought-tui:", *remarks]) if remarks else answer.to_user
    room = words.MAX_BRIEF if event.moment is Moment.PROMPT else words.MAX_FEEDBACK
    to_agent = taken_in(answer.to_agent, room)
    return answer._replace(to_agent=to_agent, to_user=one_line(masked(to_user), 1500))


def _loops_near(
    event: HookEvent, folders: list[Path], remarks: list[str]
) -> Iterator[tuple[Ledger, Loop]]:
    roots = list(dict.fromkeys(map(find_project, folders)))
    for root in roots:
        if os.path.exists(root / HANDOFF_FILE):
            from wrought_tui.engine.starting import take_handoff

            take_handoff(root)
    for store in (*map(Store, roots), *Store.open_investigations(folders)):
        ledger = Ledger(store)
        try:
            loop = ledger.settle(event.session_id)
            if loop and loop.untrusted and loop.active:
                raise Problem(loop.reason)
        except Problem as problem:
            told = f"{event.session_id} {problem}"
            if event.moment is Moment.STOP and notes.first_mention(store, told):
                remarks.append(str(problem))
            continue
        if loop and not loop.untrusted:
            yield ledger, loop


def _adopted_marker(event: HookEvent, folders: list[Path]) -> list[tuple[Ledger, Loop]]:
    markers = (Path.home() / ".claude/cooking").glob("active-*")
    if event.moment not in (Moment.STOP, Moment.PROMPT) or not any(markers):
        return []
    from wrought_tui.engine.investigation import adopt_marker

    ledger = adopt_marker(find_project(folders[0]), event)
    loop = ledger and ledger.read()
    return [(ledger, loop)] if ledger and loop else []


def _tell(ledger: Ledger, loop: Loop, event: HookEvent, registration: str, digest: str) -> Answer:
    pane = one_line(os.environ.get("TMUX_PANE", ""))
    transcript = plain(event.transcript_path)[:4096]
    session = Session(event.session_id, event.client, event.pid, transcript, pane, event.model)
    if event.moment is Moment.STOP:
        stopped = Stopped(session, event.text, None, event.background, registration, digest)
        return handle_stop(ledger, loop, event, stopped)
    if event.moment is Moment.WAKE and CLIENTS[event.client].was_interrupted(transcript):
        # No event tells of the user's Esc, which leaves the session as idle as a stop does.
        ledger.apply(loop.loop_id, Stalled(session))
    return ledger.apply(loop.loop_id, _translated(ledger, loop, event, session)).answer


def _translated(ledger: Ledger, loop: Loop, event: HookEvent, session: Session) -> Event:
    why = f"Waiting: {one_line(event.text).rstrip('.')}."
    match event.moment:
        case Moment.PROMPT:
            owes_report = loop.status is Status.PASSED and loop.note_owed
            files = Worktree(ledger.store.root, loop)
            changed = files.changed_since(loop.settled_tree) if owes_report else None
            return Prompted(session, typed=not event.automated, changed=changed)
        case Moment.BEFORE_TOOL | Moment.AFTER_TOOL:
            return UsedTool(session, event.moment is Moment.BEFORE_TOOL, event.subagent)
        case Moment.WAKE:
            return Collect(session, "wake")
        case Moment.ASKING:
            return Stalled(session, why, "asking")
        case Moment.ENDED:
            return Stalled(session, why, "gone")
        case Moment.IDLE if loop.owner.idle:
            return Stalled(session)
    return Stalled(session, why, "idle", event.refusal)
