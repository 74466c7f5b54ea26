"""Has a task's second tests written at its first pass, and judges each pass by them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from wrought_tui.clients.driver import Outcome
from wrought_tui.engine.grading import Job
from wrought_tui.errors import UserError
from wrought_tui.evidence.selection import name_runner
from wrought_tui.loop.events import StepBegan
from wrought_tui.loop.guards.second_tests import add_second_tests, may_show_one, refuse_for
from wrought_tui.loop.proof import SecondTests
from wrought_tui.loop.results import Run, TestResult
from wrought_tui.process.run import ProcessKilled
from wrought_tui.runner.second_tests.folder import WritersFolder
from wrought_tui.runner.second_tests.prompt import GO_ON, write_prompt
from wrought_tui.runner.second_tests.trial import Trial
from wrought_tui.store.second_tests import write_failures
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import remove_tree
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Writer

TakeTurn = Callable[[Job, Path, str], Outcome | None]
"""Launches the writer in a folder. None means that a control or a cap has halted it."""
_SCRIPTS = ("jest", "vitest", "node:test")


def examine_pass(files: TaskFiles, take_turn: TakeTurn, job: Job, run: Run) -> Run:
    """Raise `ProcessKilled` if the writer is halted. The next grading goes on with it."""
    task, proof = files.read(), run.proof
    if not (task.spec.second_tests and task.launched and proof and _has_known_runner(job, run)):
        return run
    if task.writer.stage != "done" and not proof.shows_fix:
        return run  # It goes back for a test, or needs the operator anyway.
    if task.writer.stage != "done" and job.loop.by_hand:
        return add_second_tests(run, SecondTests(), "an edit by hand calls no writer")
    job.report(partial(StepBegan, step="second_tests", checks=proof.checks))
    place, writer = WritersFolder(files, task), task.writer
    try:
        if is_first := writer.stage != "done":
            writer = _write(files, place, take_turn, job)
        if not writer.paths:
            return add_second_tests(run, SecondTests(), writer.fault)
        if is_first:
            place.reset()
        else:
            place.create()
        counts, failures = Trial(files, place, job, run).run(writer.paths)
    except (UserError, OSError) as error:
        return add_second_tests(run, SecondTests(), mask(describe_error(error)).rstrip("."))
    finally:
        place.close()
    write_failures(files.second_tests, failures)
    run = add_second_tests(run, counts)
    moment = f"{job.loop.loop_id} {job.loop.next_index}"  # A kill may lose this grading.
    if failures and writer.shown_at in ("", moment) and may_show_one(job.loop, run):
        _update(files, shown_at=moment)
        first = failures[0]
        return refuse_for(run, TestResult(name=first.name, reason=first.reason), first.source)
    return run


def _has_known_runner(job: Job, run: Run) -> bool:
    """What a package's script runs shows only in its output."""
    runner, before = name_runner(job.loop.verifier_command), job.loop.baseline
    printed = {*run.report.runner.split("+"), *(before.report.runner.split("+") if before else ())}
    return bool(runner) and (runner != "npm test" or not printed.isdisjoint(_SCRIPTS))


def _write(files: TaskFiles, place: WritersFolder, take_turn: TakeTurn, job: Job) -> Writer:
    task = files.read()
    writer = task.writer
    if writer.stage == "unbegun":
        remove_tree(files.second_tests)
        place.create()
    # After a kill, a conversation goes on. Any other agent would have to be paid for again.
    if writer.stage != "launched" or writer.conversation:
        prompt = GO_ON if writer.conversation else write_prompt(task, job.loop)
        place.set_up()  # If that fails, it can still write them.
        _update(files, stage="launched")
        if (outcome := take_turn(job, place.root, prompt)) is None:
            _update(files, stage="halted")
            raise ProcessKilled
        if outcome.ending != "done":
            how = "ran out of context" if outcome.ending == "full" else "crashed"
            return _update(files, stage="done", fault=f"their writer {how}")
    paths = place.collect(job.loop.verifier_command)
    return _update(files, stage="done", paths=paths, fault="" if paths else "none were written")


def _update(files: TaskFiles, **changes: object) -> Writer:
    return files.change(lambda task: task.replace(writer=task.writer.replace(**changes))).writer
