"""Investigations: grading a cycle, and taking over a marker that was made by hand."""

from functools import partial
from pathlib import Path

from wrought_tui.clients.events import Caller, EventKind, HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.start import Request, start_loop
from wrought_tui.evidence.citations import assess, cook_request
from wrought_tui.git import queries
from wrought_tui.loop.events import MarkerTaken, RunFinished
from wrought_tui.loop.feedback import missing_from
from wrought_tui.loop.findings import CitationReport, Conversation
from wrought_tui.loop.model import Loop
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.runs import Run
from wrought_tui.loop.words import sentence
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.masking import mask, sanitize
from wrought_tui.text import one_line
from wrought_tui.views.status import read_investigations
from wrought_tui.wrought import cook_markers
from wrought_tui.wrought.documents import read_cited_line

_SHELLS = ("sh", "bash", "dash", "zsh", "gate.sh")
_TREE_CHANGED = "The working tree changed during this investigation, which should fix nothing."


def run_cycle(
    loop_file: LoopFile, loop: Loop, event: HookEvent, files: LoopCheckpoints, folder: Path
) -> RunFinished:
    root = loop_file.store.root
    marker_gone = _keep_marker(loop_file, loop, event)
    inquiry = assess(
        _conversation(loop_file, loop, event),
        loop.subject,
        read_line=partial(read_cited_line, root),
        commit_subject=partial(queries.commit_subject, root),
    )
    inquiry = _without_secrets(inquiry)
    missing = missing_from(inquiry, last_cycle=loop.current_iteration + 1 >= loop.max_iterations)
    changed = files.changed_since(loop.settled_tree)
    run = Run(
        outcome="fail" if missing else "pass",
        cause=missing,
        inquiry=inquiry,
        summary=event.text,
        hypothesis=inquiry.hypothesis,
        changed=changed,
        warnings=(_TREE_CHANGED,) if changed else (),
    )
    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {loop.kind.log_heading}\n\n{event.text}\n\n## Verifier result\n\n")
        for citation in inquiry.citations:
            log.say(f"{citation.verdict:9} {citation.text}: {citation.detail}\n")
        log.say(f"\nVerdict: {sentence(run.verdict)}\n")
    return RunFinished(loop.activities, run, files.tree, marker_gone)


def _without_secrets(inquiry: CitationReport) -> CitationReport:
    citations = tuple(
        citation.replace(text=one_line(mask(citation.text)), detail=one_line(mask(citation.detail)))
        for citation in inquiry.citations
    )
    return inquiry.replace(hypothesis=sanitize(inquiry.hypothesis, 4000), citations=citations)


def _conversation(loop_file: LoopFile, loop: Loop, event: HookEvent) -> Conversation:
    conversation = CLIENTS[event.client].conversation(event.transcript_path)
    replies = list(conversation.replies)
    # What the session said for an earlier investigation is no evidence for this one.
    last_words = {
        view.loop.closing_note or view.loop.last_run.summary
        for view in read_investigations(loop_file.store.root)
        if view.loop.session_id == loop.session_id and view.loop.last_run and not view.loop.active
    }
    if last_words:
        ends = [n + 1 for n, reply in enumerate(replies) if sanitize(reply) in last_words]
        replies = replies[max(ends, default=0) :]
    if not replies:
        folders = (loop_file.store.capsules(loop) / f"iter_{n}" for n in range(loop.next_index))
        replies = [run.summary for run in map(capsules.read_result, folders) if run]
    # The last message is often not on disk yet.
    return conversation._replace(replies=(*replies, event.text))


def _keep_marker(loop_file: LoopFile, loop: Loop, event: HookEvent) -> bool:
    """True if the loop had a marker, and someone has removed it."""
    pid = loop.marker_pid
    if pid is None:
        pid = event.pid or _client_pid()
        if not (pid and cook_markers.create(pid)):
            return False
        loop_file.apply(loop.loop_id, MarkerTaken(pid))
    if not cook_markers.exists(pid):
        return True
    cook_markers.set_cycle(pid, loop.current_iteration + 1)
    return False


def _client_pid() -> int | None:
    import psutil

    try:
        return next((p.pid for p in psutil.Process().parents() if p.name() not in _SHELLS), None)
    except psutil.Error:
        return None


def adopt_marker(root: Path, event: HookEvent) -> LoopFile | None:
    """Other tools use the same markers, so one is taken only when everything fits."""
    client = CLIENTS[event.client]
    pid = cook_markers.find_adoptable()
    if pid is None or client.has_cook_hook(root):
        return None
    if event.kind is EventKind.PROMPT:
        prompt = "" if event.automated else event.text
    else:
        prompt = "".join(client.conversation(event.transcript_path).prompts[-1:])
    if not cook_request(prompt) or any(v.loop.marker_pid == pid for v in read_investigations(root)):
        return None
    request = Request(PRESETS["investigate"], subject=prompt, marker_pid=pid)
    return start_loop(root, request, Caller(event.client, event.session_id, event.pid))[0]
