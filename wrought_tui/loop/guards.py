"""The guards decide whether a pass stands, and what the operator should know about it.

A refusal turns exit 0 into a failed iteration. It needs certainty, so an unknown count never
refuses. A warning lets the pass stand.
"""

from collections.abc import Iterator
from typing import NamedTuple

from wrought_tui.loop.compare import find_skipped
from wrought_tui.loop.results import RequiredTests, Run, RunOutcome, Step, TestReport
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_names, pluralize

_CANNOT_START = (126, 127)


class FileFacts(NamedTuple):
    """The engine gathers these facts about the files when a run passes."""

    changed_since_start: frozenset[str] | None = None
    changed_while_running: tuple[str, ...] = ()


def judge(loop: Loop, step: Step, exit_code: int | None, report: TestReport) -> Run:
    """Decide one step's outcome. An exit code of None means that its time ran out."""
    outcome: RunOutcome
    cause = ""
    if exit_code is None:
        outcome, cause = "timeout", f"timed out after {loop.timeout:g} s"
    elif exit_code:
        outcome = "cannot_start" if exit_code in _CANNOT_START else "fail"
    else:
        cause = find_refusal(report, loop.required_in(step))
        outcome = "refused" if cause else "pass"
    return Run(outcome=outcome, step=step, exit_code=exit_code, report=report, cause=cause)


def find_refusal(report: TestReport, required: RequiredTests) -> str:
    """Say why a run that exited 0 is no pass, as a clause. Return "" if it stands."""
    if report.ran == 0 and not report.passed:
        return "no test ran"
    if skipped := find_skipped(required.once_failing, report):
        return (
            f"{pluralize(len(skipped), 'test')} that failed earlier "
            f"{'is' if len(skipped) == 1 else 'are'} now skipped or expected to fail: "
            f"{join_names(skipped)}"
        )
    if report.ran is not None and required.ran is not None and report.ran < required.ran:
        tests = pluralize(report.ran, "test")
        return f"only {tests} ran, against {required.ran} in the last failing run"
    return ""


def find_warnings(loop: Loop, run: Run, files: FileFacts) -> Iterator[str]:
    """Yield the reasons why a pass that stands deserves a second look."""
    edited = {*loop.edited_tests, *run.edited_tests}
    if files.changed_since_start is not None:
        edited &= files.changed_since_start  # An edit that was taken back is harmless.
    if edited:
        yield f"Passed after edits to tests or config: {join_names(sorted(edited))}."
        # New tests may be skipped honestly, and few runners say which ones were.
        before, now = loop.required_in(run.step).skipped, run.report.skipped or 0
        if before is not None and now > before:
            yield f"Skipped tests rose from {before} to {now}. Check that none of them once failed."
    if run.missing_tests:
        yield f"Tests that once failed are gone from the tree: {join_names(run.missing_tests)}."
    if run.report.ran and run.report.failing:
        failing = join_names(run.report.failing)
        yield f"The command exited 0, but its output names failing tests: {failing}."
    if files.changed_while_running:
        yield f"Files changed while the verifier ran: {join_names(files.changed_while_running)}."
    # By exit code: a refused pass showed no failure that this one could have fixed.
    if all(row.exit_code == 0 for row in loop.history):
        if loop.baseline and loop.baseline.exit_code == 0:
            yield "The verifier never failed, so this pass does not show a fix."
        elif loop.restarts and not loop.baseline:
            yield (
                f"This restart of loop {loop.restarts} never saw a failure, so tests that were "
                "dropped in between go unnoticed."
            )
