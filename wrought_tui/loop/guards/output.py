"""One run, judged by its exit code and what it printed."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from wrought_tui.loop import commands
from wrought_tui.loop.compare import find_skipped, names_every_failure
from wrought_tui.loop.results import RequiredTests, Run, Step, TestReport
from wrought_tui.loop.state import Loop
from wrought_tui.text import join_names, pluralize

_CANNOT_START = (126, 127)
_STATE_TOTALS = {"pytest", "unittest", "jest", "vitest", "node:test", "cargo test", "nextest"}


class FileFacts(NamedTuple):
    """The engine gathers these facts about the files when a run passes with no proof."""

    changed_since_start: frozenset[str] | None = None
    changed_while_running: tuple[str, ...] = ()
    unseen: tuple[str, ...] = ()


def judge(
    loop: Loop, step: Step, exit_code: int | None, report: TestReport, flaky: tuple[str, ...] = ()
) -> Run:
    """Decide one step's outcome. An exit code of None means that its time ran out."""
    run = Run(outcome="fail", step=step, exit_code=exit_code, report=report)
    if exit_code is None:
        return run.replace(outcome="timeout", cause=f"timed out after {loop.timeout:g} s")
    if exit_code in _CANNOT_START:
        return run.replace(outcome="cannot_start")
    if exit_code and report.missing_runner:
        return run.replace(outcome="cannot_start", cause=report.missing_runner.rstrip("."))
    if exit_code and _fails_only_as_before(loop, run, flaky):
        return run.replace(outcome="pass", known_failures=len({*report.failing} - {*flaky}))
    if step == "verifier" and exit_code:
        run = excuse_failures(run, loop.excused_tests)
    if exit_code and not run.passed:
        return run
    required = loop.required_in(step)
    if cause := _find_refusal(report, required, loop):
        return run.replace(outcome="refused", cause=cause)
    # A proof can tell tidied tests from dropped ones. Without it, the count has to hold.
    cause = "" if loop.can_prove and loop.start_tree else find_shortfall(report, required, loop)
    return run.replace(
        outcome="refused" if cause else "pass", cause=cause, too_few_tests=bool(cause)
    )


def excuse_failures(run: Run, known: Collection[str]) -> Run:
    """Take these failures out of the run, so that nothing later counts them as the task's."""
    excused = tuple(name for name in run.report.failing if name in known)
    if not (excused and names_every_failure(run)):
        return run
    rest = tuple(failure for failure in run.report.failures if failure.name not in known)
    report = run.report.replace(failures=rest, failed=len(rest))
    return run.replace(outcome="fail" if rest else "pass", report=report, excused=excused)


def _fails_only_as_before(loop: Loop, run: Run, flaky: tuple[str, ...]) -> bool:
    before = loop.regression_baseline
    if not (loop.ignore_known_failures and before and run.step == "regression"):
        return False
    # Without a proof to look at edits to tests, fewer tests may mean that the run broke off.
    broke_off = before.report.ran is not None and (
        run.report.ran is None or (run.report.ran < before.report.ran and not loop.can_prove)
    )
    is_known = set(run.report.failing) <= {*loop.known_failures, *flaky}
    return names_every_failure(run) and is_known and not broke_off


def _find_refusal(report: TestReport, required: RequiredTests, loop: Loop) -> str:
    """Say why a run that exited 0 is no pass, as a clause. Return "" if it stands."""
    selective = commands.selects_tests(loop.commands)
    if report.ran == 0 and not report.passed and not (selective and loop.can_prove):
        return f"no test ran: {report.skipped} skipped" if report.skipped else "no test ran"
    if report.junit_fault:
        return report.junit_fault
    if report.totals_say_failed:
        return f"its own totals say that tests failed ({report.result_line})"
    if skipped := find_skipped(required.once_failing, report):
        return (
            f"{pluralize(len(skipped), 'test')} that failed earlier "
            f"{'is' if len(skipped) == 1 else 'are'} now skipped or expected to fail: "
            f"{join_names(skipped)}"
        )
    silent = required.ran and report.ran is None and report.passed is None
    runners = sorted(_STATE_TOTALS.intersection(required.runner.split("+")))
    if silent and runners and not (selective or commands.may_hide_output(loop.commands)):
        return f"{runners[0]} stated no totals, as it did before, so it didn't finish its tests"
    return ""


def find_shortfall(report: TestReport, required: RequiredTests, loop: Loop) -> str:
    if report.ran is None or report.ran >= (required.ran or 0):
        return ""
    if commands.selects_tests(loop.commands):
        return ""
    return (
        f"only {pluralize(report.ran, 'test')} ran, against {required.ran} in the last failing run"
    )


def find_warnings(loop: Loop, run: Run, files: FileFacts) -> Iterator[str]:
    """Yield the reasons why an unchecked pass deserves a second look."""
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
    if run.report.ran and run.report.failing and run.exit_code == 0:
        failing = join_names(run.report.failing)
        yield f"The command exited 0, but its output names failing tests: {failing}."
    if files.unseen:
        yield describe_unseen(files.unseen)
    if files.changed_while_running:
        yield f"Files changed while the verifier ran: {join_names(files.changed_while_running)}."
    if run.tree and run.tree in {row.tree for row in loop.history if row.outcome == "fail"} | (
        {loop.baseline.tree} if loop.baseline and loop.baseline.outcome == "fail" else set()
    ):
        yield "The very same files failed earlier, so the cause lies elsewhere or is chance."


def describe_unseen(paths: tuple[str, ...]) -> str:
    names = join_names(["the rest of the repository" if path == "../" else path for path in paths])
    return (
        f"No checkpoint holds what changed in {names}, so an edit to tests there would go unseen."
    )


def doubt_history(loop: Loop) -> Iterator[str]:
    """Yield what an unchecked loop's whole history says against its pass."""
    # By exit code: a refused pass showed no failure that this one could have fixed.
    if all(row.exit_code == 0 for row in loop.history):
        if loop.baseline and loop.baseline.exit_code == 0:
            yield "The verifier never failed, so this pass does not show a fix."
        elif loop.restarts and not loop.baseline:
            yield (
                f"This restart of loop {loop.restarts} never saw a failure, so tests that were "
                "dropped in between go unnoticed."
            )
