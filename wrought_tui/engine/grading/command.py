"""This grader takes a checkpoint, runs the loop's commands, and asks the guards."""

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wrought_tui.clients.events import HookEvent
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import run_steps
from wrought_tui.errors import UserError
from wrought_tui.loop import guards
from wrought_tui.loop.events import RunFinished
from wrought_tui.loop.messages import to_agent
from wrought_tui.loop.results import iteration_folder
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.system.paths import CAPSULES


def mark_start(root: Path, loop: Loop) -> Loop:
    files = LoopCheckpoints(root, loop)
    files.keep("start", prune=True)
    loop = loop.replace(start_tree=files.tree, settled_tree=files.tree)
    return loop.with_warnings(*files.warnings)


def find_changes(root: Path, loop: Loop) -> tuple[str, ...] | None:
    return LoopCheckpoints(root, loop).changed_since(loop.settled_tree)


def grade(job: Job, event: HookEvent, folder: Path) -> RunFinished:
    loop = job.loop
    files = LoopCheckpoints(job.root, loop)
    checkpoint = files.record(folder, str(loop.next_index + 1))
    run = run_steps(job, folder, event.text).replace(**checkpoint)
    # What the verifier itself wrote must not count as an edit. Only a run that may leave the
    # loop at rest is worth the second snapshot.
    at_rest = run.passed or loop.current_iteration + 1 >= loop.max_iterations
    settled = files.take_snapshot() if at_rest else files.tree
    warnings: list[str] = []
    if run.passed:
        facts = files.gather_facts(settled)
        warnings += guards.find_warnings(loop, run, facts)
        if facts.changed_while_running and loop.preset.generalizes and not loop.generalized:
            settled = ""  # Those edits are unverified, so the stop after Generalize runs again.
    if loop.preset.heading:
        from wrought_tui.evidence.citations import find_hypothesis

        run = run.replace(hypothesis=find_hypothesis(event.text))
    return RunFinished(loop.activities, run.replace(warnings=(*files.warnings, *warnings)), settled)


def follow_up_pass(root: Path, loop: Loop, client: str) -> str:
    tracker, updated = loop.tracker_path, False
    if tracker:
        from wrought_tui.wrought.documents import resolve_in_project
        from wrought_tui.wrought.tracker import record_pass

        log = CAPSULES / loop.capsule_name / iteration_folder(loop.next_index - 1) / capsules.LOG
        with suppress(UserError, OSError):
            updated = record_pass(root, tracker, loop.finding_id, str(log), datetime.now(UTC))
        if not resolve_in_project(root, tracker):
            tracker = ""
    has_skill = CLIENTS[client].has_skill(root, "forge-review")
    return to_agent.suggest_review(review_skill=has_skill, tracker=tracker, tracker_updated=updated)
