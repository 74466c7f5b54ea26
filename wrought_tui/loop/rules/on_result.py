"""What a run's result does to a loop."""

from wrought_tui.errors import UserError
from wrought_tui.loop import events
from wrought_tui.loop.compare import explain_unknown_failures
from wrought_tui.loop.effects import AnnouncePass, Answer, RuleResult
from wrought_tui.loop.fields import MAX_ITERATIONS, Escalation
from wrought_tui.loop.guards.output import doubt_history, excuse_failures
from wrought_tui.loop.messages import command, parts, to_agent, to_operator
from wrought_tui.loop.phases import Phase, Redline
from wrought_tui.loop.results import Run
from wrought_tui.loop.rules.helpers import (
    allow_stop,
    block_stop,
    end_loop,
    queue_message,
    set_working,
    start_activity,
)
from wrought_tui.loop.rules.on_operator import cancel
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_paragraphs, pluralize, to_sentence


def begin_baseline(loop: Loop, event: events.BaselineBegan, now: str) -> RuleResult:
    # A task's worker may have been killed during its baseline.
    if loop.activities and not (loop.task and not loop.history):
        raise UserError(to_operator.explain_illegal_move(loop, event))
    return start_activity(loop, Phase.BASELINE, "baseline", "Running a baseline.", now)


def note_marker(loop: Loop, event: events.MarkerTaken, now: str) -> RuleResult:
    return loop.with_session(marker_pid=event.pid), Answer()


def begin_step(loop: Loop, event: events.StepBegan, now: str) -> RuleResult:
    assert loop.activity
    activity = loop.activity.replace(step=event.step, checks=event.checks, started_at=now)
    reason = to_operator.RUNNING_STEP[event.step] if loop.phase is Phase.VERIFYING else loop.reason
    return loop.enter(loop.phase, reason, activity=activity), Answer()


def interrupt_run(loop: Loop, event: events.Interrupted, now: str) -> RuleResult:
    cause = f": {event.cause}" if event.cause else ""
    if loop.phase is Phase.BASELINE:
        if loop.regression_derived and not (loop.can_prove or loop.task):
            loop = loop.replace(regression_command="")  # Its known failures can't be learnt later.
        return _leave_run(loop.with_warnings(f"The baseline was interrupted{cause}.")), Answer()
    why = f"The verifier was interrupted, at no cost in budget{cause}."
    return allow_stop(_leave_run(loop.with_session(waiting=why)))


def note_baseline(loop: Loop, event: events.BaselineFinished, now: str) -> RuleResult:
    run = event.run
    if loop.excuses_old_failures:
        run = excuse_failures(run, run.report.failing)
    loop = _learn_tests(loop, run).with_warnings(*run.warnings)
    loop = loop.replace(
        baseline_owed=False,
        baseline=run,
        regression_baseline=event.regression,
        regression_command=event.regression_command or loop.regression_command,
    )
    why = (
        loop.regression_derived and event.regression and explain_unknown_failures(event.regression)
    )
    if why:
        loop = loop.with_warnings(
            f"Only the verifier's tests run. `{loop.regression_command}` can't check the rest, "
            f"since before any change {why}."
        ).replace(regression_command="", regression_baseline=None)
    return loop, Answer()


def finish_baseline(loop: Loop, event: events.BaselineFinished, now: str) -> RuleResult:
    return _leave_run(note_baseline(loop, event, now)[0]), Answer()


def finish_iteration(loop: Loop, event: events.RunFinished, now: str) -> RuleResult:
    run, before = event.run, loop
    loop = loop.replace(settled_tree=event.settled_tree, grading_owed=False)
    loop = loop.with_warnings(*run.warnings)
    loop = loop.replace(generalize_note=(loop.task and run.elsewhere) or loop.generalize_note)
    if loop.by_hand:
        return _finish_by_hand(loop.replace(by_hand=False), run, now)
    if run.outcome == "cannot_start":
        return _report_failed_start(loop.replace(settled_tree=""), run)
    edited_tests = tuple(dict.fromkeys(loop.edited_tests + run.edited_tests))
    loop = loop.replace(failed_starts=0, edited_tests=edited_tests)
    unshown = bool(run.passed and run.proof and not run.proof.shows_fix)
    if unshown and loop.lacks_test and not (loop.asked_for_test or run.call_for_operator):
        # An earlier pass must not vouch for these files.
        loop = loop.replace(asked_for_test=True, last_run=None)
        return _send_back(loop, command.ask_for_test(loop, run))
    loop = _learn_tests(loop, run).replace(last_run=run)
    if run.reproduces:
        loop = loop.replace(reproduction=run)
        return _send_back(loop, command.ask_for_fix(loop, run), run)
    if run.passed and before.generalizing:
        return pass_loop(loop, run, now)

    loop = loop.replace(
        history=(*loop.history, run.to_row(loop.next_index, now)),
        # The run after Generalize may come when the budget is spent.
        current_iteration=min(loop.current_iteration + 1, loop.max_iterations),
    )
    if run.passed and loop.preset.generalizes and not (loop.generalized or unshown or loop.task):
        loop = loop.replace(generalized=True).with_delivery(expected_reply="generalize")
        return _send_back(loop, to_agent.ask_to_generalize(loop))
    if run.passed and loop.task and loop.budget_left and loop.delivery.holds("steer"):
        return _send_back(loop.replace(last_run=None), to_agent.NOTE_AFTER_PASS)
    if run.passed:
        return pass_loop(loop, run, now)
    if event.marker_gone:
        return allow_stop(cancel(loop, events.Cancel("marker"), now)[0])
    if loop.budget_left:
        return _send_back(loop, to_agent.wording_for(loop).ask_to_try_again(before, loop, run), run)
    return _spend_budget(before, loop, run, now)


def _finish_by_hand(before: Loop, run: Run, now: str) -> RuleResult:
    """The run gets a row, and costs nothing. After a failure, only `resume` calls the agent."""
    history = (*before.history, run.to_row(before.next_index, now))
    loop = _learn_tests(before, run).replace(last_run=run, history=history)
    if run.passed:
        return pass_loop(loop, run, now)
    reason = f"As you left it, {run.verdict}."
    if not loop.budget_left:
        return end_loop(loop, Phase.EXHAUSTED, reason, now), Answer()
    text = join_paragraphs(to_agent.EDITED_BY_HAND, parts.describe_failure(before, loop, run))
    return queue_message(loop.enter(Phase.PAUSED, reason), "task", text), Answer()


def pass_loop(loop: Loop, run: Run, now: str) -> RuleResult:
    assert run.passed
    if loop.preset.wrought_name:
        loop = loop.replace(review_pending=True)
    if run.call_for_operator:
        loop = loop.with_warnings(to_operator.quote_call(run))
    loop = end_loop(loop, Phase.PASSED, to_operator.describe_pass(loop, run), now)
    if run.proof:
        doubts = run.proof.all_doubts
        loop = loop.replace(proof=run.proof.outcome, doubts=doubts).with_warnings(*doubts)
    elif loop.has_verifier:
        loop = loop.with_warnings(*doubt_history(loop))
    if loop.task:  # Its agent gives no closing note, and a note for it waits.
        unheard = [to_operator.UNHEARD_NOTE] * loop.delivery.holds("steer")
        return loop.with_warnings(*unheard), Answer()
    loop = loop.with_delivery(expected_reply="closing")
    loop, answer = block_stop(loop, to_agent.wording_for(loop).ask_to_report_pass(loop, run))
    return loop, AnnouncePass(answer)


def exhaust(loop: Loop, reason: str, what_failed: str, now: str) -> RuleResult:
    text = to_agent.ask_to_stop_honestly(loop, what_failed)
    loop = end_loop(loop, Phase.EXHAUSTED, reason, now)
    return block_stop(loop.with_delivery(expected_reply="closing"), text)


def _leave_run(loop: Loop) -> Loop:
    if loop.pause_requested:
        return loop.enter(Phase.PAUSED, to_operator.PAUSED)
    return set_working(loop)


def _learn_tests(loop: Loop, run: Run) -> Loop:
    # A refused pass must not lower the count that it missed, and a timeout's counts are partial.
    if run.outcome != "fail" or run.citation_report:
        return loop
    required = loop.required_in(run.step).learn_from(run.report)
    return loop.replace(required_tests={**loop.required_tests, run.step: required})


def _send_back(loop: Loop, text: str, failed: Run | None = None) -> RuleResult:
    loop = _leave_run(loop)
    if failed and failed.call_for_operator:
        loop = loop.enter(
            Phase.PAUSED, to_operator.quote_call(failed), question=failed.call_for_operator
        )
    if loop.phase is Phase.PAUSED:
        return allow_stop(queue_message(loop, "task", text))
    return block_stop(loop, text)


def _spend_budget(before: Loop, loop: Loop, run: Run, now: str) -> RuleResult:
    spent = f"{pluralize(loop.current_iteration, 'iteration')} spent, and {run.verdict}."
    spent += " The agent changed nothing." if loop.changed_nothing else ""
    if run.citation_report:
        # The block before this one asked for the note, so that the cap also caps the blocks.
        loop = end_loop(loop, Phase.EXHAUSTED, spent, now, closing_note=run.summary)
        return allow_stop(loop.with_delivery(messages=()))
    if run.call_for_operator:
        loop = loop.with_warnings(to_operator.quote_call(run))
    failure = parts.describe_failure(before, loop, run)
    earlier = before.find_same_failure(run.report.signature)
    available = loop.has_redline and loop.redline is Redline.UNUSED
    if not (earlier and available and loop.max_iterations < MAX_ITERATIONS):
        return exhaust(loop, spent, failure, now)
    times = sum(row.signature == earlier.signature for row in loop.history)
    reason = to_operator.describe_repetition(loop, run, times)
    loop = loop.enter(Phase.OFFERED, reason, escalation=Escalation())
    answer = Answer(to_agent.ask_for_audit(failure), to_operator.format_status(loop))
    return loop.with_delivery(expected_reply="audit"), answer


def _report_failed_start(loop: Loop, run: Run) -> RuleResult:
    loop = loop.replace(waived_variables=loop.waived_variables + run.missing_variables)
    pauses = (
        run.missing_variables or loop.failed_starts or loop.pause_requested or run.call_for_operator
    )
    phase = Phase.PAUSED if pauses else Phase.WORKING
    reason = f"{to_sentence(run.verdict)} No budget was spent. {to_operator.quote_call(run)}"
    loop = loop.enter(phase, reason, failed_starts=loop.failed_starts + 1)
    return block_stop(loop, to_agent.explain_failed_start(loop, run))
