"""Applies the edits of a list to a task whose agent has been launched."""

import os
from pathlib import Path

from wrought_tui.engine import start
from wrought_tui.engine.grading.regression import set_regression
from wrought_tui.errors import UserError
from wrought_tui.loop.events import Cancel, Pause, Revise
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.runner.request import build_request
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project, read_loop
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import take_lock
from wrought_tui.system.masking import sanitize
from wrought_tui.task import edits, events
from wrought_tui.task.machine import step
from wrought_tui.task.spec import TaskSpec
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_names
from wrought_tui.views.tasks import TaskView

_MAX_NOTE = 50_000


def describe_edits(task: Task, spec: TaskSpec) -> str:
    keys = [f"`{key}`" for key in edits.list_edits(task.spec, spec)]
    return f"{join_names(keys, 20)} changed" if keys else ""


def halt_worker(files: TaskFiles, spec: TaskSpec) -> None:
    """Edits apply at rest, so pause a task that another `run` has at work."""
    task = files.read()
    loop = read_loop(task) if task.launched and not task.finished and files.is_owned else None
    if not (loop and describe_edits(task, spec)):
        return
    if loop.phase in (Phase.WORKING, Phase.VERIFYING):
        LoopFile(locate_loop(task)).apply(loop.loop_id, Pause())
    if (lock := take_lock(files.owner_lock, loop.longest_run)) is not None:
        os.close(lock)


def apply_edits(found: TaskView, spec: TaskSpec) -> tuple[Task, str]:
    """Return the task, and what will come of the edits. Raise UserError if it can't take them."""
    task, loop = found.task, found.loop
    keys = edits.list_edits(task.spec, spec)
    if keys and task.state is TaskState.LANDING:
        raise UserError("Its landing has begun. Finish that with `wrought-tui land`.")
    is_other_work = task.spec.assignment != spec.assignment or "verifier" in keys
    is_cancelled = loop.phase is Phase.CANCELLED if loop else task.state is TaskState.CANCELLED
    if "preset" in keys or edits.changes_issue(task.spec, spec) or (is_cancelled and is_other_work):
        if loop and loop.active:
            LoopFile(locate_loop(task)).apply(loop.loop_id, Cancel())
        return step(task, events.Replaced(spec))[0], "it begins again"
    if not (loop and keys) or is_cancelled:
        return step(task, events.Edited(spec, None))[0], ""
    revision = _build_revision(task, loop, spec, keys)
    after = LoopFile(locate_loop(task)).apply(loop.loop_id, revision).loop
    outcomes = {
        "its agent is told": revision.note,
        "it is graded again": revision.commands,
        f"its budget is {after.max_iterations}": revision.budget,
    }
    task = step(task, events.Edited(spec, after))[0]
    return task, " and ".join(text for text, applies in outcomes.items() if applies)


def _build_revision(task: Task, loop: Loop, spec: TaskSpec, keys: list[str]) -> Revise:
    request = build_request(spec)
    budget, timeout = start.choose_limits(Path(task.project), request)
    commands = None
    if loop.has_verifier and any(key in keys for key in edits.GRADING_KEYS):
        # What `fix-oracle` has set stays, unless that very key was edited.
        regression = None if loop.regression_derived else loop.regression_command
        commands = loop.replace(
            timeout=timeout,
            repeat=request.repeat,
            test_globs=request.test_globs,
            junit=request.junit,
            wants_proof=request.proof,
            ignore_known_failures=request.ignore_known_failures or loop.ignore_known_failures,
        )
        if "verifier" in keys:
            commands = commands.replace(
                verifier_command=request.verifier, verifier_derived=request.verifier_derived
            )
        regression = request.regression if "regression" in keys else regression
        commands = set_regression(locate_project(task), commands, regression)
    # The loop keeps its preset, which says whether its subject is a path or words.
    fits = bool(request.preset.documents) == bool(loop.preset.documents) and not spec.report
    return Revise(
        start.clean_subject(request) if fits else loop.subject,
        start.choose_title(Path(task.project), request),
        sanitize(edits.write_note(task.spec, spec, keys), _MAX_NOTE),
        budget if "max_iterations" in keys else None,
        commands,
    )
