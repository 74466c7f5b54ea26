"""What became of each test between two runs.

Few runners name the tests that pass. So a test that a run doesn't name counts as passed only if
that run can have reached it: a test that was deleted or never ran is not fixed.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from wrought_tui.loop.results import Run, TestReport, TestResult


class Comparison(NamedTuple):
    """Every test that failed in either run is in exactly one of these groups."""

    fixed: tuple[str, ...]
    still_failing: tuple[str, ...]
    newly_broken: tuple[str, ...]
    skipped: tuple[str, ...]
    missing: tuple[str, ...]
    unknown: tuple[str, ...]


def compare(before: Run, after: Run) -> Comparison:
    results = find_results(before.report.failing, after, before)

    def select(outcome: str) -> tuple[str, ...]:
        return tuple(name for name, result in results.items() if result.outcome == outcome)

    return Comparison(
        fixed=select("passed"),
        still_failing=select("failed"),
        newly_broken=tuple(name for name in after.report.failing if name not in results),
        skipped=select("skipped"),
        missing=select("missing"),
        unknown=select("unknown"),
    )


def find_results(names: Iterable[str], run: Run, failed_in: Run) -> dict[str, TestResult]:
    """Return the result in `run` of each named test, which failed in the run `failed_in`."""
    names, report = list(names), run.report
    known = {name: TestResult(name=name, outcome="missing") for name in run.missing_tests}
    for name in find_skipped(names, report):
        known[name] = TestResult(name=name, outcome="skipped")
    known |= {name: TestResult(name=name, outcome="passed") for name in report.passed_names}
    known |= {failure.name: failure for failure in report.failures}
    reached = _reached_every_test(run, failed_in)
    return {
        name: known.get(name) or TestResult(name=name, outcome="passed" if reached else "unknown")
        for name in names
    }


def find_skipped(names: Iterable[str], report: TestReport) -> list[str]:
    """Return the named tests that were skipped, by themselves or with a suite around them."""
    skipped = set(report.skipped_names)
    without_files = {*map(drop_file, skipped)} - {*map(drop_file, report.passed_names)}

    def is_skipped(name: str) -> bool:
        title = drop_file(name)
        file, groups = name.removesuffix(title), _list_groups(title)
        if not file:  # 0.2 stored such names.
            return not without_files.isdisjoint(groups)
        # Node and cargo give no file for a test that they skip.
        return any(file + group in skipped or group in skipped for group in groups)

    return [name for name in names if skipped and is_skipped(name)]


def drop_file(name: str) -> str:
    """Return a test's name without its JavaScript file, its Go package or its Rust binary."""
    javascript, go = r".+?\.[cm]?[jt]sx? > ", r"[^\s:]+(?<!\.py)::(?=Test|Example|Fuzz)"
    return re.sub(rf"^(?:{javascript}|{go}|\[[\w/-]+\] (?=\S+$))", "", name)


def names_every_failure(run: Run) -> bool:
    """Return whether a failing run got to its end, and named each thing that failed."""
    report = run.report
    complete = not (report.stopped_early or report.unnamed_failures)
    return run.outcome == "fail" and complete and len(report.failures) >= (report.failed or 1)


def explain_unknown_failures(baseline: Run) -> str:
    """Say why the regression check's old failures can't be told from new ones, or return ""."""
    if baseline.passed or names_every_failure(baseline):
        return ""
    if baseline.outcome != "fail":
        return baseline.verdict
    if baseline.report.stopped_early:
        return "the regression check stops early"
    return "the regression check does not name every test that fails"


def _list_groups(name: str) -> list[str]:
    return [name[: end.start()] for end in re.finditer(r"/| > | › |::|\[|$", name)]


def _reached_every_test(run: Run, earlier: Run) -> bool:
    if run.step != earlier.step:
        # The regression check runs only after the verifier has passed.
        return run.step == "regression"
    if run.passed:
        return True
    return names_every_failure(run) and (run.report.ran or 0) >= (earlier.report.ran or 0)
