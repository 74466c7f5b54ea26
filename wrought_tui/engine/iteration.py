"""One graded run, from the checkpoint before it to the verdict after it."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wrought_tui.clients.events import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.verifier import run_gate
from wrought_tui.errors import UserError
from wrought_tui.loop import words
from wrought_tui.loop.events import BaselineBegan, RunFinished
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Run
from wrought_tui.store import capsules
from wrought_tui.store.transaction import LoopFile, Transition
from wrought_tui.system.locks import RunLock
from wrought_tui.system.paths import CAPSULES
from wrought_tui.text import join_names


def activity_folder(loop_file: LoopFile, loop: Loop, *inner: str) -> Path:
    assert loop.activity
    folder = loop_file.store.capsules(loop).joinpath(loop.activity.folder, *inner)
    return capsules.make_empty(capsules.confine(loop_file.store.root, folder))


def run_baseline(loop_file: LoopFile, loop: Loop) -> Loop:
    change = loop_file.apply(loop.loop_id, BaselineBegan())
    loop = change.after
    with loop_file.doing(change) as lock:
        folder = activity_folder(loop_file, loop)
        run = run_gate(loop_file, loop, lock, folder, "(the baseline, before any fix)")
        run = run.replace(tree=loop.start_tree, summary="")
        capsules.write_result(folder, run)
        loop_file.apply(loop.loop_id, RunFinished(loop.activities, run, loop.start_tree))
    return loop_file.latest.after


def run_iteration(
    loop_file: LoopFile, begun: Transition, event: HookEvent, files: LoopCheckpoints
) -> Transition:
    loop = begun.after
    with loop_file.doing(begun) as lock:
        folder = activity_folder(loop_file, loop)
        if loop.kind.cites:
            from wrought_tui.engine.investigation import run_cycle

            finished = run_cycle(loop_file, loop, event, files, folder)
        else:
            finished = _verified(loop_file, loop, lock, event.text, files, folder)
        run = _attributed(finished.run, loop, event)
        capsules.write_result(folder, run)
        loop_file.apply(loop.loop_id, finished._replace(run=run))
        if loop.generalizing and run.passed:
            # That run only confirmed an earlier pass, and is no iteration.
            with suppress(OSError):
                capsules.rename(folder, capsules.GENERALIZE)
    return loop_file.latest


def _verified(
    loop_file: LoopFile,
    loop: Loop,
    lock: RunLock,
    summary: str,
    files: LoopCheckpoints,
    folder: Path,
) -> RunFinished:
    checkpoint = files.record(folder, str(loop.next_index + 1))
    run = run_gate(loop_file, loop, lock, folder, summary).replace(**checkpoint)
    # What the verifier itself wrote must not count as an edit. Only a run that may leave the
    # loop at rest is worth the second snapshot.
    at_rest = run.passed or loop.current_iteration + 1 >= loop.max_iterations
    settled = files.snapshot() if at_rest else files.tree
    doubts = files.doubts_about(run) if run.passed else []
    if run.passed and (edited := files.edited_until(settled)):
        doubts.append(f"Files changed while the verifier ran: {join_names(edited)}.")
        if loop.kind.generalizes and not loop.generalized:
            settled = ""
    return RunFinished(loop.activities, run.replace(warnings=(*files.warnings, *doubts)), settled)


def _attributed(run: Run, loop: Loop, event: HookEvent) -> Run:
    if loop.kind.pass_heading:
        from wrought_tui.evidence.citations import hypothesis_in

        run = run.replace(hypothesis=hypothesis_in(event.text))
    tokens = CLIENTS[event.client].tokens(event.transcript_path)
    return run.replace(model=event.model, tokens=tokens and tuple(tokens))


def follow_up_pass(root: Path, loop: Loop, client: str) -> str:
    """Updates the findings tracker. Returns the end of the closing message."""
    if loop.kind.cites:
        return ""
    tracker, updated = loop.tracker_path, False
    if tracker:
        from wrought_tui.wrought.documents import resolve_in_project
        from wrought_tui.wrought.tracker import record_pass

        log = CAPSULES / loop.capsule_name / f"iter_{loop.next_index - 1}" / capsules.LOG
        with suppress(UserError, OSError):
            updated = record_pass(root, tracker, loop.finding_id, str(log), datetime.now(UTC))
        if not resolve_in_project(root, tracker):
            tracker = ""
    review_skill = CLIENTS[client].has_skill(root, "forge-review")
    return words.after_pass(review_skill=review_skill, tracker=tracker, tracker_updated=updated)
