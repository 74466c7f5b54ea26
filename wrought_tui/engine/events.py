"""Finds the loop that a client's event concerns, and translates the event for it."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from wrought_tui.clients.events import EventKind, HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.clients.transcripts import read_entries
from wrought_tui.engine.stop import answer_event
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.command import repository_top
from wrought_tui.loop.effects import Answer
from wrought_tui.loop.events import (
    AgentIdle,
    AgentStopped,
    DeliverMessages,
    Prompted,
    Sender,
    SessionEvent,
    UsedTool,
)
from wrought_tui.loop.messages import to_agent
from wrought_tui.loop.messages.to_operator import suggest_next_step
from wrought_tui.loop.state import Loop
from wrought_tui.store import caches
from wrought_tui.store.layout import Store
from wrought_tui.store.transaction import LoopFile, Superseded
from wrought_tui.system import swap
from wrought_tui.system.masking import mask, sanitize
from wrought_tui.system.paths import HANDOFF_FILE, STATE_FILE, find_project
from wrought_tui.text import one_line, strip_controls


def handle(event: HookEvent, folders: list[Path], registration: str, digest: str) -> Answer:
    """Answer an event. The session may have a loop in any of `folders`, and works in the last."""
    event = event._replace(
        text=sanitize(event.text),
        session_id=one_line(event.session_id),
        model=one_line(event.model),
    )
    remarks: list[str] = []
    loops = list(_find_loops(event, folders, remarks))
    concerned = [
        (loop_file, loop)
        for loop_file, loop in loops
        if loop.needs_hooks and loop.belongs_to(event.session_id)
    ]
    here = find_project(folders[-1])
    in_several = len({loop_file.store.root for loop_file, _ in concerned}) > 1

    def rank(pair: tuple[LoopFile, Loop]) -> tuple[bool, bool, bool]:
        """The loop of the checkout that the agent works in comes first, then what it owns."""
        is_here = in_several and pair[1].active and pair[0].store.root == here
        return not is_here, pair[1].session.id is None, not pair[1].active

    concerned.sort(key=rank)
    if not any(loop.active for _, loop in concerned):
        concerned = _adopt_marker(event, folders) or concerned

    answer = Answer()
    if concerned:
        try:
            answer = _tell(*concerned[0], event, here, registration, digest)
        except Superseded as problem:
            remarks.append(f"{problem} Its result was dropped.")
    elif event.kind is EventKind.STOP:
        for loop_file, loop in loops:
            if loop.active and loop_file.store.private_state.exists():
                caches.record_visitor(loop_file.store, loop.loop_id, event.session_id)

    remarks += [warning for loop_file, _ in loops for warning in loop_file.new_warnings]
    to_user = " ".join([answer.to_user or "wrought-tui:", *remarks]) if remarks else answer.to_user
    room = to_agent.MAX_BRIEF if event.kind is EventKind.PROMPT else to_agent.MAX_FEEDBACK
    text = sanitize(answer.to_agent, room)
    return answer._replace(to_agent=text, to_user=one_line(mask(to_user), 1500))


def _find_loops(
    event: HookEvent, folders: list[Path], remarks: list[str]
) -> Iterator[tuple[LoopFile, Loop]]:
    roots = list(dict.fromkeys(map(find_project, folders)))
    for root in roots:
        swap.recover(root)
        if event.kind in (EventKind.STOP, EventKind.PROMPT):
            remarks += swap.report_kept_files(root)
        if os.path.exists(root / HANDOFF_FILE):
            from wrought_tui.engine.start import take_handoff

            take_handoff(root)
    for store in (*map(Store, roots), *Store.open_investigations(folders)):
        loop_file = LoopFile(store)
        try:
            loop = loop_file.sync(event.session_id, partial(_has_written, event))
            if loop and loop.untrusted and loop.active:
                raise UserError(f"{loop.reason} {suggest_next_step(loop)}")
        except UserError as problem:
            told = f"{event.session_id} {problem}"
            if event.kind is EventKind.STOP and caches.is_first_mention(store, told):
                remarks.append(str(problem))
            continue
        if loop and not (loop.untrusted or loop.task):
            yield loop_file, loop


def _has_written(event: HookEvent, loop: Loop) -> bool:
    """One of the session's tool calls must hold the file's name, its keys and its commands.

    The client keeps that record outside the project. An archive can give its files any content
    and any time, and a call that only reads the file holds no command.
    """
    unquote = str.maketrans("", "", "\\\"'")
    commands = loop.verifier_command, loop.regression_command
    signs = [sign.translate(unquote) for sign in (STATE_FILE.name, "max_iterations", *commands)]
    entries = read_entries(event.transcript_path, containing=STATE_FILE.name.encode())
    steps = (step for entry in entries for step in CLIENTS[event.client].read_entry(entry))
    calls = (step.full.translate(unquote) for step in steps if step.kind == "call")
    return any(all(sign in call for sign in signs) for call in calls)


def _adopt_marker(event: HookEvent, folders: list[Path]) -> list[tuple[LoopFile, Loop]]:
    markers = (Path.home() / ".claude/cooking").glob("active-*")
    if event.kind not in (EventKind.STOP, EventKind.PROMPT) or not any(markers):
        return []
    from wrought_tui.engine.start import adopt_marker

    loop_file = adopt_marker(find_project(folders[0]), event)
    loop = loop_file and loop_file.read()
    return [(loop_file, loop)] if loop_file and loop else []


def _tell(
    loop_file: LoopFile, loop: Loop, event: HookEvent, here: Path, registration: str, digest: str
) -> Answer:
    pane = one_line(os.environ.get("TMUX_PANE", ""))
    transcript = strip_controls(event.transcript_path)[:4096]
    sender = Sender(event.session_id, event.client, event.pid, transcript, pane, event.model)
    if event.kind is EventKind.STOP and loop.has_verifier:
        is_confined = CLIENTS[event.client].confines_commands(transcript, os.environ)
        loop_file.store.mark_confined(is_confined)
        sender = sender._replace(is_confined=is_confined)
    if event.kind is EventKind.WAKE and CLIENTS[event.client].was_interrupted(transcript):
        # No event tells of the user's Esc, which leaves the session as idle as a stop does.
        loop_file.apply(loop.loop_id, AgentIdle(sender))
    translated = _translate(event, sender, registration, digest, was_idle=loop.session.idle)
    root = loop_file.store.root
    if (
        isinstance(translated, AgentStopped)
        and loop.has_verifier
        and _is_other_checkout(root, here)
    ):
        translated = translated._replace(elsewhere=one_line(str(here), 400))
    return answer_event(loop_file, loop.loop_id, translated, event)


def _is_other_checkout(root: Path, folder: Path) -> bool:
    if repository_top(folder) == repository_top(root):
        return False
    return repository_top(folder) in map(repository_top, queries.other_worktrees(root))


def _translate(
    event: HookEvent, sender: Sender, registration: str, digest: str, *, was_idle: bool
) -> SessionEvent:
    why = f"Waiting: {one_line(event.text).rstrip('.')}."
    match event.kind:
        case EventKind.STOP:
            return AgentStopped(sender, event.text, None, event.background, registration, digest)
        case EventKind.PROMPT:
            return Prompted(sender, typed=not event.automated)
        case EventKind.BEFORE_TOOL | EventKind.AFTER_TOOL:
            return UsedTool(sender, event.kind is EventKind.BEFORE_TOOL, event.subagent)
        case EventKind.WAKE:
            return DeliverMessages(sender, "wake")
        case EventKind.ASKING:
            return AgentIdle(sender, why, "asking")
        case EventKind.ENDED:
            return AgentIdle(sender, why, "gone")
        case EventKind.IDLE if was_idle:
            return AgentIdle(sender)
    return AgentIdle(sender, why, "idle", event.refusal)
