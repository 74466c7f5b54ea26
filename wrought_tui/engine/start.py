"""Starts a loop, and runs its baseline."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.events import Caller, EventKind, HookEvent
from wrought_tui.clients.registration import STOP_TIMEOUT
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.grading import Job, find_grader
from wrought_tui.engine.grading.regression import set_regression, take_baseline
from wrought_tui.engine.grading.steps import Share
from wrought_tui.errors import UserError
from wrought_tui.evidence.citations import is_cook_request
from wrought_tui.git import queries
from wrought_tui.git.command import ask_git
from wrought_tui.git.excludes import ignore_locally
from wrought_tui.interop import cook_markers
from wrought_tui.interop.documents import document_title
from wrought_tui.interop.dot_wrought import read_dot_wrought
from wrought_tui.interop.tracker import find_finding
from wrought_tui.loop.compare import explain_unknown_failures
from wrought_tui.loop.events import (
    AgentIdle,
    BaselineBegan,
    BaselineFinished,
    Cancel,
    MarkerTaken,
    Sender,
)
from wrought_tui.loop.fields import DEFAULT_BUDGET, DEFAULT_TIMEOUT, ENVIRONMENT_KEPT
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.presets import PRESETS, Preset
from wrought_tui.loop.rules.helpers import set_working
from wrought_tui.loop.state import Loop
from wrought_tui.store.environment import save_environment
from wrought_tui.store.layout import Store
from wrought_tui.store.load import Damaged
from wrought_tui.store.schema import dump_loop, parse_loop
from wrought_tui.store.transaction import LoopFile, now
from wrought_tui.system.files import encode_json, parse_json, read_limited, write_atomically
from wrought_tui.system.locks import RunLock
from wrought_tui.system.masking import learn_secrets, sanitize
from wrought_tui.system.paths import CAPSULES, HANDOFF_FILE, STATE_FILE
from wrought_tui.text import one_line
from wrought_tui.views.status import read_investigations

_MARGIN = 120
_MAX_SUBJECT = 2000


class Request(NamedTuple):
    preset: Preset
    subject: str = ""
    """For a preset with documents, this is a path inside the project."""
    verifier: str = ""
    regression: str | None = ""
    """None derives it from the verifier."""
    finding: str | None = None
    max_iterations: int | None = None
    timeout: float | None = None
    wait: float = 0.0
    marker_pid: int | None = None
    proof: bool = True
    repeat: int = 1
    test_globs: tuple[str, ...] = ()
    junit: str = ""
    ignore_known_failures: bool = False
    task: str = ""
    loop_id: str = ""
    branch: str = ""
    baseline: bool = True
    title: str = ""
    verifier_derived: bool = False


def read_last_loop(root: Path) -> Loop | None:
    try:
        return LoopFile(Store(root)).read()
    except Damaged:
        return None


def refuse_if_busy(root: Path, preset: Preset, caller: Caller | None) -> None:
    """A project has one loop, and a session works on one loop or investigation at a time."""
    session_id = caller.session_id if caller else None
    in_project = preset.grading.runs_commands
    loop = read_last_loop(root)
    if loop and (in_project or (session_id and loop.session.id == session_id)):
        _refuse_if_open(loop)
    for view in read_investigations(root):
        if view.loop.session.id == session_id and (session_id or not in_project):
            _refuse_if_open(view.loop)


def _refuse_if_open(loop: Loop | None) -> None:
    if loop and loop.active:
        go_on = (
            to_operator.suggest_next_step(loop) or "To continue it, let its agent work and stop."
        )
        raise UserError(
            f"{loop.label} is still open: {loop.status}, {loop.current_iteration}/"
            f"{loop.max_iterations}. {loop.reason} {go_on} "
            f"To end it: wrought-tui cancel --loop {loop.loop_id}"
        )


def start_loop(root: Path, request: Request, caller: Caller | None) -> tuple[LoopFile, Loop]:
    """Open the loop. The caller runs its baseline."""
    refuse_if_busy(root, request.preset, caller)
    if Store(root).is_task and not request.task:
        raise UserError("This is a task's worktree, and only `wrought-tui run` starts its loop.")
    learn_secrets(root, request.verifier, request.regression or "")
    loop = _build_loop(root, request, caller)
    loop = find_grader(loop).mark_start(root, loop)
    if loop.has_verifier:
        loop = set_regression(root, loop, request.regression)
    if loop.regression_derived and not (request.baseline or loop.can_prove):
        loop = loop.replace(regression_command="")  # Its known failures can't be learnt.
    if caller and caller.session_id:
        _expire_notes(root, caller.session_id)
    if not loop.has_verifier:
        return _begin_investigation(root, loop, caller)
    loop_file = LoopFile(Store(root))
    loop = loop_file.begin(loop, _refuse_if_open)
    save_environment(root, loop)
    if not loop.task:  # `run` has done so, since ten workers would race for the file.
        keep_out_of_git(root)
    return loop_file, loop


def keep_out_of_git(root: Path) -> None:
    """Have this clone ignore our files. A project that commits its capsules may go on."""
    has_capsules = ask_git(root, "ls-files", "--", str(CAPSULES))
    with suppress(UserError):  # A client's sandbox may make .git read-only.
        ignore_locally(root, [f"/{STATE_FILE}", *([] if has_capsules else [f"/{CAPSULES}/"])])


def run_baseline(
    loop_file: LoopFile,
    loop: Loop,
    on_tick: Callable[[], None] = lambda: None,
    share: Share | None = None,
) -> Loop:
    def run_once(loop: Loop, lock: RunLock) -> BaselineFinished:
        job = Job.for_activity(loop_file, loop, lock)

        def tick() -> None:
            job.tick()
            on_tick()

        return take_baseline(job._replace(tick=tick), job.make_folder(), {}, share)

    loop = loop_file.perform(loop_file.apply(loop.loop_id, BaselineBegan()), run_once).loop
    if loop.active and (why := _explain_unknown_failures(loop)):
        loop_file.apply(loop.loop_id, Cancel("agent" if loop.started_by == "agent" else "operator"))
        raise UserError(
            f"{'Known failures' if loop.task else '--ignore-known-failures'} can't be used: {why}, "
            "so old failures can't be told from new ones. No loop runs. Change the regression "
            f"command, or leave {'it' if loop.task else 'the flag'} out."
        )
    return loop


def _explain_unknown_failures(loop: Loop) -> str:
    if loop.regression_derived or not loop.ignore_known_failures:
        return ""
    run = loop.regression_baseline
    return explain_unknown_failures(run) if run else "the baseline did not finish"


def make_loop_id() -> str:
    return os.urandom(4).hex()


def _build_loop(root: Path, request: Request, caller: Caller | None) -> Loop:
    preset = request.preset
    budget, timeout = choose_limits(root, request)
    document = root / request.subject if preset.documents else None
    subject = clean_subject(request)
    finding, tracker = request.finding, ""
    if preset.grading.runs_commands and (document or finding):
        finding, tracker = find_finding(root, document, finding)
    own_name = document.stem if document else _make_slug(subject) or preset.name
    loop = Loop(
        loop_id=request.loop_id or make_loop_id(),
        preset_name=preset.stored_name,
        finding_id=finding or request.task or own_name,
        task=request.task,
        branch=request.branch,
        tracker_path=tracker,
        verifier_command=request.verifier,
        verifier_derived=request.verifier_derived,
        max_iterations=budget,
        timeout=timeout,
        wait=request.wait,
        wants_proof=request.proof,
        repeat=request.repeat,
        test_globs=request.test_globs,
        junit=request.junit,
        ignore_known_failures=request.ignore_known_failures,
        started_at=now(),
        started_by="agent" if caller else "operator",
        title=choose_title(root, request),
        subject=subject,
        environment={name: os.environ[name] for name in ENVIRONMENT_KEPT if name in os.environ},
    ).with_session(marker_pid=request.marker_pid)
    if caller:
        pane = os.environ.get("TMUX_PANE", "")
        transcript = CLIENTS[caller.client].find_transcript(caller.session_id or "")
        loop = loop.with_session(id=caller.session_id, client=caller.client, pid=caller.pid)
        loop = loop.with_session(tmux_pane=pane, transcript_path=transcript)
    return set_working(loop)


def clean_subject(request: Request) -> str:
    subject = request.subject
    return subject if request.preset.documents else sanitize(subject, _MAX_SUBJECT)


def choose_title(root: Path, request: Request) -> str:
    is_document = request.preset.documents
    own = document_title(root / request.subject) if is_document else request.subject
    return one_line(sanitize(request.title or own), 120)


def choose_limits(root: Path, request: Request) -> tuple[int, float]:
    """Return the budget and the timeout: from the flags, then `.wrought`, then the defaults."""
    preset = request.preset
    budget, timeout = request.max_iterations or preset.budget, request.timeout
    if not (budget and timeout) and preset.grading.runs_commands:
        settings = read_dot_wrought(root)
        budget, timeout = budget or settings.max_loops, timeout or settings.timeout
    budget, timeout = budget or DEFAULT_BUDGET, timeout or DEFAULT_TIMEOUT
    steps = request.repeat + bool(request.regression)
    if not timeout * steps + request.wait + _MARGIN <= STOP_TIMEOUT:
        raise UserError("A stop may take one day in all. Lower --timeout or --wait.")
    return min(budget, preset.hard_cap or budget), timeout


def _make_slug(subject: str) -> str:
    if re.fullmatch(r"[A-Z][A-Z0-9]+-\d+", subject):
        return subject
    return "-".join(re.findall(r"\w+", subject.lower())[:4])[:40]


def _expire_notes(root: Path, session_id: str) -> None:
    """Drop what a session's ended loops still expect, or they would take its next stop."""
    for store in (Store(root), *Store.open_investigations([root])):
        with suppress(UserError, OSError):
            loop = LoopFile(store).read()
            if loop and not loop.active and loop.needs_hooks:
                LoopFile(store).apply(loop.loop_id, AgentIdle(Sender(session_id), state="gone"))


def _begin_investigation(root: Path, loop: Loop, caller: Caller | None) -> tuple[LoopFile, Loop]:
    loop_file = LoopFile(Store(root, loop.loop_id))
    try:
        loop = loop_file.begin(loop, _refuse_if_open)
    except OSError:
        if caller is None:
            raise
        # The client's sandbox keeps us in the project. Its next hook moves this file out.
        with Store(root).locked(writing=True):
            write_atomically(root / HANDOFF_FILE, encode_json(dump_loop(loop)))
        return loop_file, loop
    if caller and caller.pid and not loop.session.marker_pid and cook_markers.create(caller.pid):
        loop = loop_file.apply(loop.loop_id, MarkerTaken(caller.pid)).loop
    return loop_file, loop


def take_handoff(root: Path) -> None:
    """Finish the start of an investigation that a sandbox kept out of the state folder."""
    if queries.is_tracked(root / HANDOFF_FILE):
        return
    with Store(root).locked(writing=True):
        data = read_limited(root / HANDOFF_FILE)
        (root / HANDOFF_FILE).unlink(missing_ok=True)
    if data is None:
        return
    left = parse_loop(parse_json(data))
    if left.preset is PRESETS["investigate"] and left.session.client in CLIENTS:
        # Only the request is taken over, since anyone could have written this file.
        request = Request(
            left.preset, left.subject, "", "", left.finding_id, left.max_iterations, wait=left.wait
        )
        loop = _build_loop(root, request, Caller(left.session.client, left.session.id, None))
        _begin_investigation(root, loop.replace(settled_tree=left.settled_tree), None)


def adopt_marker(root: Path, event: HookEvent) -> LoopFile | None:
    """Start an investigation for a hand-made cook marker. Other tools use the same markers."""
    client = CLIENTS[event.client]
    pid = cook_markers.find_adoptable()
    if pid is None or client.setup.has_cook_hook(root):
        return None
    if event.kind is EventKind.PROMPT:
        prompt = "" if event.automated else event.text
    else:
        prompt = "".join(client.read_conversation(event.transcript_path).prompts[-1:])
    taken = [view.loop.session.marker_pid for view in read_investigations(root)]
    if not is_cook_request(prompt) or pid in taken:
        return None
    request = Request(PRESETS["investigate"], subject=prompt, marker_pid=pid)
    return start_loop(root, request, Caller(event.client, event.session_id, event.pid))[0]
