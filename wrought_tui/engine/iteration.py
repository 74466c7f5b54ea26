"""One graded run, from the checkpoint before it to the verdict after it."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wrought_tui.clients.base import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.ledger import Change, Ledger
from wrought_tui.engine.verifier import run_gate
from wrought_tui.engine.worktree import Worktree
from wrought_tui.loop import words
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.events import BaselineBegan, Finished
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Run
from wrought_tui.loop.text import listed
from wrought_tui.project import capsules
from wrought_tui.project.locations import CAPSULES
from wrought_tui.project.locks import RunLock


def activity_folder(ledger: Ledger, loop: Loop, *inner: str) -> Path:
    assert loop.activity
    folder = ledger.store.capsules(loop).joinpath(loop.activity.folder, *inner)
    return capsules.fresh(capsules.confined(ledger.store.root, folder))


def run_baseline(ledger: Ledger, loop: Loop) -> Loop:
    change = ledger.apply(loop.loop_id, BaselineBegan())
    loop = change.after
    with ledger.doing(change) as lock:
        folder = activity_folder(ledger, loop)
        run = run_gate(ledger, loop, lock, folder, "(the baseline, before any fix)")
        run = run.but(tree=loop.start_tree, summary="")
        capsules.write_result(folder, run)
        ledger.apply(loop.loop_id, Finished(loop.activities, run, loop.start_tree))
    return ledger.latest.after


def run_iteration(ledger: Ledger, begun: Change, event: HookEvent, files: Worktree) -> Change:
    loop = begun.after
    with ledger.doing(begun) as lock:
        folder = activity_folder(ledger, loop)
        if loop.kind.cites:
            from wrought_tui.engine.investigation import run_cycle

            finished = run_cycle(ledger, loop, event, files, folder)
        else:
            finished = _verified(ledger, loop, lock, event.text, files, folder)
        run = _attributed(finished.run, loop, event)
        capsules.write_result(folder, run)
        ledger.apply(loop.loop_id, finished._replace(run=run))
        if loop.generalizing and run.passed:
            # That run only confirmed an earlier pass, and is no iteration.
            with suppress(OSError):
                capsules.rename(folder, capsules.GENERALIZE)
    return ledger.latest


def _verified(
    ledger: Ledger, loop: Loop, lock: RunLock, summary: str, files: Worktree, folder: Path
) -> Finished:
    checkpoint = files.record(folder, str(loop.next_index + 1))
    run = run_gate(ledger, loop, lock, folder, summary).but(**checkpoint)
    # What the verifier itself wrote must not count as an edit. Only a run that may leave the
    # loop at rest is worth the second snapshot.
    at_rest = run.passed or loop.current_iteration + 1 >= loop.max_iterations
    settled = files.snapshot() if at_rest else files.tree
    doubts = files.doubts_about(run) if run.passed else []
    if run.passed and (edited := files.edited_until(settled)):
        doubts.append(f"Files changed while the verifier ran: {listed(edited)}.")
        if loop.kind.generalizes and not loop.generalized:
            settled = ""
    return Finished(loop.activities, run.but(warnings=(*files.warnings, *doubts)), settled)


def _attributed(run: Run, loop: Loop, event: HookEvent) -> Run:
    if loop.kind.pass_heading:
        from wrought_tui.evidence.citations import hypothesis_in

        run = run.but(hypothesis=hypothesis_in(event.text))
    tokens = CLIENTS[event.client].tokens(event.transcript_path)
    return run.but(model=event.model, tokens=tokens and tuple(tokens))


def follow_up_pass(root: Path, loop: Loop, client: str) -> str:
    """Updates the findings tracker. Returns the end of the closing message."""
    if loop.kind.cites:
        return ""
    tracker, updated = loop.tracker_path, False
    if tracker:
        from wrought_tui.project.documents import inside_project
        from wrought_tui.project.tracker import record_pass

        log = CAPSULES / loop.capsule_name / f"iter_{loop.next_index - 1}" / capsules.LOG
        with suppress(Problem, OSError):
            updated = record_pass(root, tracker, loop.finding_id, str(log), datetime.now(UTC))
        if not inside_project(root, tracker):
            tracker = ""
    review_skill = CLIENTS[client].has_skill(root, "forge-review")
    return words.after_pass(review_skill=review_skill, tracker=tracker, tracker_updated=updated)
