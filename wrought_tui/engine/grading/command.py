"""The grader of fixes: take a checkpoint, run the loop's commands, ask the guards."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from wrought_tui.clients.events import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.checkpointing import LoopCheckpoints, find_old_tree
from wrought_tui.engine.grading import FilesChanged, Job
from wrought_tui.engine.grading.step import sign_cause
from wrought_tui.engine.grading.steps import run_steps
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.checkpoints import private
from wrought_tui.loop.events import RunFinished, StepBegan
from wrought_tui.loop.guards.output import find_warnings
from wrought_tui.loop.messages import to_agent, to_operator
from wrought_tui.loop.results import Run, iteration_folder
from wrought_tui.loop.rules.on_result import note_baseline
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.system.masking import mask
from wrought_tui.system.paths import CAPSULES
from wrought_tui.text import join_names

_PATIENCE_AT_START = 5.0


def mark_start(root: Path, loop: Loop) -> Loop:
    files = LoopCheckpoints(root, loop)
    swap.recover(root, patience=_PATIENCE_AT_START)
    files.keep("start", prune=True)
    loop = loop.replace(
        start_tree=files.tree,
        settled_tree=files.tree,
        start_commit=files.tree and queries.resolve_commit(root, "HEAD"),
        branch=loop.branch or queries.current_branch(root),
    )
    if files.checkpoints and files.tree:
        with suppress(UserError):  # The first stop tries again.
            private.list_untracked(files.checkpoints, loop.loop_id, files.tree, loop.start_commit)
    return loop.with_warnings(*files.warnings, *swap.report_kept_files(root))


def find_changes(root: Path, loop: Loop) -> tuple[str, ...] | None:
    return LoopCheckpoints(root, loop).changed_since(loop.settled_tree)


def grade(job: Job, event: HookEvent, folder: Path) -> RunFinished:
    with swap.lock_files(job.root, job.loop.longest_run):
        files = LoopCheckpoints(job.root, job.loop)
        if job.loop.baseline_owed:
            job = retake_baseline(job, files, files.tree, job.make_folder("baseline"))
        try:
            run, settled = _verify(job, files, event, folder, may_retry=True)
            if needs_known_failures(job.loop, run):
                job = retake_baseline(job, files, files.tree, job.make_folder("baseline"))
                job, folder = job._replace(unexplained=run), capsules.make_empty(folder)
                run, settled = _verify(job, files, event, folder, may_retry=True)
        except FilesChanged as change:
            job.report(partial(StepBegan, step="verifier"))
            files = LoopCheckpoints(job.root, job.loop)
            files.warnings.append(change.describe())
            run, settled = _verify(job, files, event, capsules.make_empty(folder), may_retry=False)
        kept = swap.take_kept_files(job.root)
    run = run.replace(warnings=(*files.warnings, *run.warnings, *kept))
    return RunFinished(job.loop.activities, run, settled)


def _verify(
    job: Job, files: LoopCheckpoints, event: HookEvent, folder: Path, *, may_retry: bool
) -> tuple[Run, str]:
    """Return the run, and the tree that it leaves."""
    checkpoint = files.record(folder, str(job.loop.next_index + 1))
    began = time.time_ns()
    run = run_steps(job, folder, event.text)
    if run.report.lists_every_test:  # That is exact, where the diff only hints.
        checkpoint.pop("missing_tests", None)
    run = run.replace(**checkpoint)
    if job.loop.preset.heading:
        from wrought_tui.evidence.citations import find_hypothesis

        run = run.replace(hypothesis=find_hypothesis(event.text))
    if run.too_few_tests and (gone := files.list_removed_tests() or run.missing_tests):
        run = run.replace(cause=f"{run.cause} (gone: {join_names(gone)})")
    # Only a run that may leave the loop at rest is worth more calls of git.
    at_rest = job.loop.current_iteration + 1 >= job.loop.max_iterations
    if run.passed or at_rest or run.call_for_operator or not job.loop.history:
        run = run.replace(whole_change=files.count_whole_change())
    if run.passed:
        run, settled = _examine_pass(job, files, folder, run, began, may_retry=may_retry)
    else:
        run = run.replace(reproduces=_reproduces(job, files, run, began))
        # What the verifier itself wrote must not count as an edit.
        settled = files.take_snapshot() if at_rest else files.tree
    if settled != files.tree:
        files.keep_tree(settled)
    # It may be no iteration, and leave its number to the next.
    if run.passed or run.reproduces:
        files.keep_tree(files.tree)
    return run, settled


def _examine_pass(
    job: Job, files: LoopCheckpoints, folder: Path, run: Run, began_ns: int, *, may_retry: bool
) -> tuple[Run, str]:
    """Return the run as the guards see it, and the tree that it has verified."""
    loop, settled = job.loop, files.take_snapshot()
    files.warnings += files.describe_strays()
    if loop.can_prove:
        from wrought_tui.engine.grading.proof import Prover

        run, settled = Prover(job, files, folder, run, may_retry=may_retry).prove(
            find_old_tree(job.root, loop), settled, began_ns
        )
        if run.passed and job.examine_pass:
            run = sign_cause(job.examine_pass(job, run))
        with (folder / capsules.LOG).open("a") as log:
            log.write(mask(to_operator.format_proof(run)))
        return run, settled
    facts = files.gather_facts(settled)
    if facts.changed_while_running and loop.preset.generalizes and not loop.generalized:
        settled = ""  # Those edits are unverified, so the stop after Generalize runs again.
    return run.replace(warnings=tuple(find_warnings(loop, run, facts))), settled


def _reproduces(job: Job, files: LoopCheckpoints, run: Run, began_ns: int) -> bool:
    loop = job.loop
    first_failure = run.outcome == "fail" and run.step == "verifier" and not loop.reproduction
    first_failure &= not loop.by_hand
    if not (first_failure and loop.lacks_test) or run.found_no_tests:
        return False
    from wrought_tui.engine.grading.change import Change

    try:
        change = Change(job.root, files.checkpoints, find_old_tree(job.root, loop), files.tree)
        split = change.split(loop, run, began_ns)
    except (UserError, OSError):
        return False
    return bool(split.tests) and not split.code


def needs_known_failures(loop: Loop, run: Run) -> bool:
    """A derived check with no baseline gets one only once it may have failed."""
    if not (loop.regression_derived and loop.regression_command and loop.can_prove):
        return False
    checks = run.proof.checks if run.proof else ()
    failed = (run.step == "regression" and not run.passed) or any(
        check.name == "original_tests" and check.result in ("failed", "unknown") for check in checks
    )
    return failed and not loop.regression_baseline


def retake_baseline(job: Job, files: LoopCheckpoints, tree: str, folder: Path) -> Job:
    """Run the commands on the starting files. Only at a stop does nobody edit them."""
    from wrought_tui.engine.grading.change import Change
    from wrought_tui.engine.grading.old_files import run_on_old_files
    from wrought_tui.engine.grading.regression import take_baseline

    job.report(partial(StepBegan, step="baseline"))
    try:
        change = Change(job.root, files.checkpoints, find_old_tree(job.root, job.loop), tree)
        plan = change.plan_start(job.loop)
        finished = run_on_old_files(
            job.root, plan, lambda: take_baseline(job, capsules.make_empty(folder), plan)
        )
    except (UserError, OSError) as error:
        files.warnings.append(f"No new baseline was taken: {describe_error(error)}")
        return job
    job.send(finished)
    job.report(partial(StepBegan, step="verifier"))
    return job._replace(loop=note_baseline(job.loop, finished, "")[0])


def follow_up_pass(root: Path, loop: Loop, client: str) -> str:
    tracker, updated = loop.tracker_path, False
    if tracker:
        from wrought_tui.interop.documents import resolve_in_project
        from wrought_tui.interop.tracker import record_pass

        log = CAPSULES / loop.capsule_name / iteration_folder(loop.next_index - 1) / capsules.LOG
        with suppress(UserError, OSError):
            updated = record_pass(
                root,
                tracker,
                loop.finding_id,
                str(log),
                datetime.now(UTC),
                unproven=bool(loop.doubts),
            )
        if not resolve_in_project(root, tracker):
            tracker = ""
    has_skill = CLIENTS[client].setup.has_skill(root, "forge-review")
    return to_agent.suggest_review(review_skill=has_skill, tracker=tracker, tracker_updated=updated)
