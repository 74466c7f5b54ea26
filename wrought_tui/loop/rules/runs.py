"""The stop table: what a run's result does to a loop."""

from wrought_tui.errors import UserError
from wrought_tui.loop import feedback, words
from wrought_tui.loop.answer import Answer
from wrought_tui.loop.events import (
    AgentStopped,
    BaselineBegan,
    Cancel,
    Interrupted,
    MarkerTaken,
    RegressionBegan,
    RunFinished,
)
from wrought_tui.loop.findings import RequiredTests
from wrought_tui.loop.model import MAX_ITERATIONS, Escalation, Loop, Redline, Status
from wrought_tui.loop.rules import controls, redline
from wrought_tui.loop.rules.moves import (
    Outcome,
    begun,
    blocked,
    ended,
    let_go,
    moved,
    queued,
    require_open,
    working,
)
from wrought_tui.loop.runs import Run
from wrought_tui.text import pluralize


def grade(loop: Loop, event: AgentStopped, now: str) -> Outcome:
    """The agent has stopped and expects a verdict."""
    if loop.generalizing and event.changed == () and loop.last_run:
        return passed(loop, loop.last_run, now)
    if not (loop.budget_left or loop.generalizing):
        # Only wrought leaves a loop open with its budget spent.
        reason = "The budget was already spent, so the last edits are unverified."
        return _exhausted(loop, reason, feedback.stop_honestly(loop, reason), now)
    doing = "Checking the citations." if loop.kind.cites else "The verifier is running."
    loop = begun(loop, "iteration", f"iter_{loop.next_index}", now)
    return moved(loop, Status.VERIFYING, doing), Answer()


def baseline_began(loop: Loop, event: BaselineBegan, now: str) -> Loop:
    if loop.status is not Status.RUNNING or loop.activities:
        raise UserError(f"{loop.label} has moved on, so no baseline was run.")
    return moved(begun(loop, "baseline", "baseline", now), Status.VERIFYING, "Running a baseline.")


def marker_taken(loop: Loop, event: MarkerTaken, now: str) -> Loop:
    require_open(loop)
    return loop.replace(marker_pid=event.pid)


def regression_began(loop: Loop, event: RegressionBegan, now: str) -> Outcome:
    assert loop.activity
    loop = loop.replace(activity=loop.activity.replace(step="regression", started_at=now))
    return moved(loop, Status.VERIFYING, "The regression check is running."), Answer()


def interrupted(loop: Loop, event: Interrupted, now: str) -> Outcome:
    assert loop.activity
    kind, cause = loop.activity.kind, f": {event.cause}" if event.cause else ""
    loop = loop.replace(activity=None)
    if kind in ("redline", "rerun"):
        what = "pass was" if kind == "redline" else "reruns were"
        return redline.offered_again(loop, f"The {what} interrupted{cause}."), Answer()
    if kind == "baseline":
        return _after_run(loop.warned(f"The baseline was interrupted{cause}.")), Answer()
    why = f"The verifier was interrupted, at no cost in budget{cause}."
    return let_go(_after_run(loop.with_owner(waiting=why)))


def _after_run(loop: Loop) -> Loop:
    return controls.paused(loop) if loop.pause_requested else working(loop)


def finished(loop: Loop, event: RunFinished, now: str) -> Outcome:
    assert loop.activity
    run, before = event.run, loop
    loop = loop.replace(activity=None, settled_tree=event.settled_tree).warned(*run.warnings)
    if before.activity and before.activity.kind == "baseline":
        return _after_run(_raised(loop, run).replace(baseline=run)), Answer()
    if run.outcome == "cannot_start":
        return _cannot_start(loop.replace(settled_tree=""), run)
    edited_tests = tuple(dict.fromkeys(loop.edited_tests + run.edited_tests))
    loop = loop.replace(failed_starts=0, edited_tests=edited_tests)
    if run.passed and loop.generalizing:
        return passed(loop.replace(last_run=run), run, now)

    loop = _raised(loop, run).replace(
        last_run=run,
        history=(*loop.history, run.row(loop.next_index, now)),
        # The run after Generalize may come when the budget is spent.
        current_iteration=min(loop.current_iteration + 1, loop.max_iterations),
    )
    if run.passed and loop.kind.generalizes and not loop.generalized:
        loop = loop.replace(generalized=True)
        return _sent_back(loop.replace(note_owed="generalize"), feedback.generalize(loop))
    if run.passed:
        return passed(loop, run, now)
    if event.marker_gone:
        return let_go(controls.cancel(loop, Cancel("marker"), now))
    return _failed(before, loop, run, now)


def _raised(loop: Loop, run: Run) -> Loop:
    # A refused pass must not lower the bar that it missed, and a timeout's counts are partial.
    if run.outcome != "fail" or run.inquiry:
        return loop
    bar = loop.bars.get(run.step, RequiredTests()).after(run.reading)
    return loop.replace(bars={**loop.bars, run.step: bar})


def _failed(before: Loop, loop: Loop, run: Run, now: str) -> Outcome:
    if loop.budget_left:
        return _sent_back(loop, feedback.try_again(before, loop, run))
    spent = f"{pluralize(loop.current_iteration, 'iteration')} spent, and {run.verdict}."
    if loop.kind.cites:
        # The block before this one asked for the note, so that the cap also caps the blocks.
        loop = ended(loop, Status.EXHAUSTED, spent, now)
        return let_go(loop.replace(closing_note=run.summary, outbox=()))
    earlier = before.same_failure(run.reading.signature)
    available = loop.kind.has_redline and loop.redline is Redline.UNUSED
    if earlier and available and loop.max_iterations < MAX_ITERATIONS:
        times = sum(row.signature == earlier.signature for row in loop.history)
        loop = moved(loop, Status.REDLINE, f"Same failure {times} times. Is the test right?")
        loop = loop.replace(
            redline=Redline.OFFERED,
            escalation=Escalation(),
            note_owed="audit",
            pause_requested=False,
        )
        return loop, Answer(feedback.audit(before, loop, run), words.status_line(loop))
    what_failed = feedback.failure(before, loop, run)
    return _exhausted(loop, spent, feedback.stop_honestly(loop, what_failed), now)


def _sent_back(loop: Loop, text: str) -> Outcome:
    loop = _after_run(loop)
    return (
        let_go(queued(loop, "task", text)) if loop.status is Status.PAUSED else blocked(loop, text)
    )


def _cannot_start(loop: Loop, run: Run) -> Outcome:
    loop = loop.replace(failed_starts=loop.failed_starts + 1)
    reason = f"{words.sentence(run.verdict)} No budget was spent."
    if loop.failed_starts > 1 or loop.pause_requested:
        loop = controls.paused(loop, reason)
    else:
        loop = moved(loop, Status.RUNNING, reason)
    return blocked(loop, feedback.cannot_start(loop, run))


def _exhausted(loop: Loop, reason: str, text: str, now: str) -> Outcome:
    return blocked(ended(loop, Status.EXHAUSTED, reason, now).replace(note_owed="closing"), text)


def passed(loop: Loop, run: Run, now: str) -> Outcome:
    assert run.passed
    # By exit code: a refused pass showed no failure that this one could have fixed.
    if all(row.exit_code == 0 for row in loop.history):
        if loop.baseline and loop.baseline.exit_code == 0:
            loop = loop.warned("The verifier never failed, so this pass does not show a fix.")
        elif loop.restarts and not loop.baseline:
            loop = loop.warned(
                f"This restart of loop {loop.restarts} never saw a failure, so tests that were "
                "dropped in between go unnoticed."
            )
    if loop.kind.wrought_name:
        loop = loop.replace(review_pending=True)
    verified = "Citations verified" if loop.kind.cites else "Verified"
    reason = f"{verified} after {pluralize(loop.current_iteration, 'iteration')}."
    if loop.kind.asks_regression and not loop.regression_command:
        reason += " No regression check ran."
    loop = ended(loop, Status.PASSED, reason, now).replace(note_owed="closing")
    return blocked(loop, feedback.report_pass(loop, run))
