"""Starting a loop."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.events import Caller
from wrought_tui.clients.registration import STOP_TIMEOUT
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.verifier import ENVIRONMENT_KEPT
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop import words
from wrought_tui.loop.events import AgentIdle, MarkerTaken, Session
from wrought_tui.loop.model import DEFAULT_BUDGET, DEFAULT_TIMEOUT, Loop, Owner
from wrought_tui.loop.presets import Preset
from wrought_tui.loop.rules.moves import working
from wrought_tui.store.layout import Store
from wrought_tui.store.load import Damaged
from wrought_tui.store.state_file import parse_loop
from wrought_tui.store.transaction import LoopFile, now
from wrought_tui.system.files import encode_json, parse_json, read_limited, write_atomically
from wrought_tui.system.masking import sanitize
from wrought_tui.system.paths import HANDOFF_FILE
from wrought_tui.text import one_line
from wrought_tui.views.status import read_investigations
from wrought_tui.wrought import cook_markers
from wrought_tui.wrought.documents import document_title
from wrought_tui.wrought.dot_wrought import read_dot_wrought
from wrought_tui.wrought.tracker import find_finding

_MARGIN = 120
_MAX_SUBJECT = 2000


class Request(NamedTuple):
    preset: Preset
    subject: str = ""
    """For a preset with documents, a path inside the project."""
    verifier: str = ""
    regression: str = ""
    finding: str | None = None
    max_iterations: int | None = None
    timeout: float | None = None
    wait: float = 0.0
    marker_pid: int | None = None


def last_loop(root: Path) -> Loop | None:
    try:
        return LoopFile(Store(root)).read()
    except Damaged:
        return None


def refuse_if_busy(root: Path, preset: Preset, caller: Caller | None) -> None:
    """A project has one loop, and a session works on one loop or investigation at a time."""
    session_id = caller.session_id if caller else None
    loop = last_loop(root)
    if loop and (not preset.cites or (session_id and loop.session_id == session_id)):
        _refuse_if_open(loop)
    for view in read_investigations(root):
        if view.loop.session_id == session_id and (preset.cites or session_id):
            _refuse_if_open(view.loop)


def _refuse_if_open(loop: Loop | None) -> None:
    if loop and loop.active:
        go_on = words.way_on(loop) or "To continue it, let its agent work and stop."
        raise UserError(
            f"{loop.label} is still open: {loop.status}, {loop.current_iteration}/"
            f"{loop.max_iterations}. {loop.reason} {go_on} "
            f"To end it: wrought-tui cancel --loop {loop.loop_id}"
        )


def start_loop(root: Path, request: Request, caller: Caller | None) -> tuple[LoopFile, Loop]:
    """Opens the loop. Its baseline is the caller's to run."""
    refuse_if_busy(root, request.preset, caller)
    loop = _new_loop(root, request, caller)
    files = LoopCheckpoints(root, loop)
    files.keep("start", prune=True)
    start_tree = "" if loop.kind.cites else files.tree
    loop = loop.replace(start_tree=start_tree, settled_tree=files.tree).warned(*files.warnings)
    if caller and caller.session_id:
        _expire_notes(root, caller.session_id)
    if loop.kind.cites:
        return _begin_investigation(root, loop, caller)
    loop_file = LoopFile(Store(root))
    return loop_file, loop_file.begin(loop, _refuse_if_open)


def _new_loop(root: Path, request: Request, caller: Caller | None) -> Loop:
    preset = request.preset
    budget, timeout = _limits(root, request)
    document = root / request.subject if preset.documents else None
    subject = request.subject if document else sanitize(request.subject, _MAX_SUBJECT)
    finding, tracker = request.finding, ""
    if not preset.cites and (document or finding):
        finding, tracker = find_finding(root, document, finding)
    loop = Loop(
        active=True,
        loop_id=os.urandom(4).hex(),
        preset=preset.stored_name,
        finding_id=finding or (document.stem if document else _slug(subject) or preset.name),
        tracker_path=tracker,
        verifier_command=request.verifier,
        regression_command=request.regression,
        max_iterations=budget,
        timeout=timeout,
        wait=request.wait,
        started_at=now(),
        started_by="agent" if caller else "operator",
        title=one_line(sanitize(document_title(document)) if document else subject, 120),
        subject=subject,
        environment={name: os.environ[name] for name in ENVIRONMENT_KEPT if name in os.environ},
        marker_pid=request.marker_pid,
    )
    if caller:
        pane = os.environ.get("TMUX_PANE", "")
        transcript = CLIENTS[caller.client].find_transcript(caller.session_id or "")
        owner = Owner(
            client=caller.client, pid=caller.pid, tmux_pane=pane, transcript_path=transcript
        )
        loop = loop.replace(session_id=caller.session_id, owner=owner)
    return working(loop)


def _limits(root: Path, request: Request) -> tuple[int, float]:
    """From the flags, then `.wrought`, then the defaults."""
    preset = request.preset
    budget, timeout = request.max_iterations or preset.budget, request.timeout
    if not (budget and timeout) and not preset.cites:
        marker = read_dot_wrought(root)
        budget, timeout = budget or marker.max_loops, timeout or marker.timeout
    budget, timeout = budget or DEFAULT_BUDGET, timeout or DEFAULT_TIMEOUT
    steps = 2 if request.regression else 1
    if not timeout * steps + request.wait + _MARGIN <= STOP_TIMEOUT:
        raise UserError("A stop may take one day in all. Lower --timeout or --wait.")
    return min(budget, preset.hard_cap or budget), timeout


def _slug(subject: str) -> str:
    if re.fullmatch(r"[A-Z][A-Z0-9]+-\d+", subject):
        return subject
    return "-".join(re.findall(r"\w+", subject.lower())[:4])[:40]


def _expire_notes(root: Path, session_id: str) -> None:
    """A session that starts a loop is gone for its ended ones, which would take its next stop."""
    for store in (Store(root), *Store.open_investigations([root])):
        with suppress(UserError, OSError):
            loop = LoopFile(store).read()
            if loop and not loop.active and loop.is_open_or_owes:
                LoopFile(store).apply(loop.loop_id, AgentIdle(Session(session_id), state="gone"))


def _begin_investigation(root: Path, loop: Loop, caller: Caller | None) -> tuple[LoopFile, Loop]:
    loop_file = LoopFile(Store(root, loop.loop_id))
    try:
        loop = loop_file.begin(loop, _refuse_if_open)
    except OSError:
        if caller is None:
            raise
        # The client's sandbox keeps us in the project. Its next hook moves this file out.
        with Store(root).locked(writing=True):
            write_atomically(root / HANDOFF_FILE, encode_json(loop.as_json()))
        return loop_file, loop
    if caller and caller.pid and not loop.marker_pid and cook_markers.create(caller.pid):
        cook_markers.set_cycle(caller.pid, 0)
        loop = loop_file.apply(loop.loop_id, MarkerTaken(caller.pid)).after
    return loop_file, loop


def take_handoff(root: Path) -> None:
    """Finishes the start of an investigation that a sandbox kept out of the state folder."""
    if queries.is_tracked(root / HANDOFF_FILE):
        return
    with Store(root).locked(writing=True):
        data = read_limited(root / HANDOFF_FILE)
        (root / HANDOFF_FILE).unlink(missing_ok=True)
    if data is None:
        return
    left = parse_loop(parse_json(data))
    if left.kind.cites and left.owner.client in CLIENTS:
        # Only the request is taken over, since anyone could have written this file.
        request = Request(
            left.kind, left.subject, "", "", left.finding_id, left.max_iterations, wait=left.wait
        )
        loop = _new_loop(root, request, Caller(left.owner.client, left.session_id, None))
        _begin_investigation(root, loop.replace(settled_tree=left.settled_tree), None)
