"""The grader of investigations. It runs nothing, and writes no checkpoint."""

from functools import partial
from pathlib import Path

from wrought_tui.clients.events import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.grading import Job
from wrought_tui.evidence.citations import assess
from wrought_tui.git import queries
from wrought_tui.interop import cook_markers
from wrought_tui.interop.documents import read_cited_line
from wrought_tui.loop.citations import CitationReport, Conversation
from wrought_tui.loop.events import MarkerTaken, RunFinished
from wrought_tui.loop.results import Run, iteration_folder
from wrought_tui.loop.state import Loop
from wrought_tui.store import agent_log, capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.masking import mask, sanitize
from wrought_tui.text import one_line, to_sentence
from wrought_tui.views.status import read_investigations

_SHELLS = ("sh", "bash", "dash", "zsh", "gate.sh")
_TREE_CHANGED = "The working tree changed during this investigation, which should fix nothing."


def mark_start(root: Path, loop: Loop) -> Loop:
    return loop.replace(settled_tree=queries.fingerprint(root) or "")


def find_changes(root: Path, loop: Loop) -> tuple[str, ...] | None:
    return _compare(loop.settled_tree, queries.fingerprint(root) or "")


def _compare(before: str, now: str) -> tuple[str, ...] | None:
    if not (before and now):
        return None
    return () if before == now else ("the working tree",)


def follow_up_pass(root: Path, loop: Loop, client: str) -> str:
    return ""


def grade(job: Job, event: HookEvent, folder: Path) -> RunFinished:
    loop, root = job.loop, job.root
    marker_gone = not loop.task and _update_marker(job, event)
    found = assess(
        _read_conversation(job, event),
        loop.subject,
        read_line=partial(read_cited_line, root),
        commit_subject=partial(queries.commit_subject, root),
    )
    found = _mask_secrets(found)
    gaps = found.describe_gaps(last_cycle=loop.current_iteration + 1 >= loop.max_iterations)
    fingerprint = queries.fingerprint(root) or ""
    changed = _compare(loop.settled_tree, fingerprint)
    run = Run(
        outcome="fail" if gaps else "pass",
        cause=gaps,
        citation_report=found,
        summary=event.text,
        hypothesis=found.hypothesis,
        changed=changed,
        warnings=(_TREE_CHANGED,) if changed else (),
    )
    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {loop.preset.log_heading}\n\n{event.text}\n\n## Verifier result\n\n")
        for citation in found.citations:
            log.say(f"{citation.verdict:9} {citation.text}: {citation.detail}\n")
        log.close_step(to_sentence(run.verdict))
    return RunFinished(loop.activities, run, fingerprint, marker_gone)


def _mask_secrets(found: CitationReport) -> CitationReport:
    citations = tuple(
        citation.replace(text=one_line(mask(citation.text)), detail=one_line(mask(citation.detail)))
        for citation in found.citations
    )
    return found.replace(hypothesis=sanitize(found.hypothesis, 4000), citations=citations)


def _read_conversation(job: Job, event: HookEvent) -> Conversation:
    loop = job.loop
    if loop.task:
        conversation = agent_log.read_conversation(job.capsules / capsules.AGENT_LOG)
    else:
        conversation = CLIENTS[event.client].read_conversation(event.transcript_path)
    replies = list(conversation.replies)
    # What the session said for an earlier investigation is no evidence for this one.
    last_words = {
        view.loop.closing_note or view.loop.last_run.summary
        for view in read_investigations(job.root)
        if view.loop.session.id == loop.session.id and view.loop.last_run and not view.loop.active
    }
    if last_words:
        ends = [n + 1 for n, reply in enumerate(replies) if sanitize(reply) in last_words]
        replies = replies[max(ends, default=0) :]
    if not replies:
        folders = (job.capsules / iteration_folder(n) for n in range(loop.next_index))
        replies = [run.summary for run in map(capsules.read_result, folders) if run]
    # The last message is often not on disk yet.
    return conversation._replace(replies=(*replies, event.text))


def _update_marker(job: Job, event: HookEvent) -> bool:
    """Keep the cook marker current. Return True if the loop had one and someone removed it."""
    pid = job.loop.session.marker_pid
    if pid is None:
        pid = event.pid or _find_client_pid()
        if not (pid and cook_markers.create(pid)):
            return False
        job.send(MarkerTaken(pid))
    if not cook_markers.exists(pid):
        return True
    cook_markers.set_cycle(pid, job.loop.current_iteration + 1)
    return False


def _find_client_pid() -> int | None:
    import psutil

    try:
        return next((p.pid for p in psutil.Process().parents() if p.name() not in _SHELLS), None)
    except psutil.Error:
        return None
