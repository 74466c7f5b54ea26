"""Each test or citation, followed through a loop's runs."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wrought_tui.loop.compare import find_results
from wrought_tui.loop.results import Run

FAILED, PASSED, SKIPPED, MISSING, UNKNOWN, VALID = "✗", "·", "s", "-", "?", "✓"
ABSENT = " "
_UNSETTLED = {SKIPPED: "skipped", MISSING: "removed", UNKNOWN: "unknown"}
_MARKS = {"failed": FAILED, "passed": PASSED, "skipped": SKIPPED, "missing": MISSING}
TROUBLES = ("newly broken", "broken again", "flaky", "stuck", "failing", *_UNSETTLED.values())


class History(NamedTuple):
    name: str
    marks: str
    """Each run has one character here."""
    verdict: str
    reason: str = ""

    def failure_near(self, run: int) -> int:
        """Return the last run up to this one in which the test failed, else the first after."""
        found = (self.marks.rfind(FAILED, 0, run + 1), self.marks.find(FAILED), run)
        return next(index for index in found if index >= 0)


def trace_failures(runs: Sequence[Run | None]) -> list[History]:
    """Follow the tests that ever failed, the worst off first. Runners don't name the others."""
    last_failed = {
        failure.name: (index, failure.reason)
        for index, run in enumerate(runs)
        if run
        for failure in run.report.failures
    }
    histories = []
    for index, example in enumerate(runs):
        names = [name for name, (at, _) in last_failed.items() if at == index]
        columns = [_mark_tests(names, run, example) for run in runs] if example and names else []
        for name, *cells in zip(names, *columns, strict=True):
            marks = "".join(cells)
            histories.append(History(name, marks, _summarize(marks, runs), last_failed[name][1]))
    order = {verdict: n for n, verdict in enumerate(TROUBLES)}
    seen = {name: n for n, name in enumerate(last_failed)}
    return sorted(
        histories, key=lambda test: (order.get(test.verdict, len(order)), seen[test.name])
    )


def _mark_tests(names: list[str], run: Run | None, failed_in: Run) -> list[str]:
    if run is None:
        return [ABSENT] * len(names)
    unknown = UNKNOWN if run.step == failed_in.step else ABSENT
    results = find_results(names, run, failed_in).values()
    return [_MARKS.get(result.outcome, unknown) for result in results]


def _summarize(marks: str, runs: Sequence[Run | None]) -> str:
    by_tree: dict[str, set[str]] = {}
    for mark, run in zip(marks, runs, strict=True):
        if run and run.tree:
            by_tree.setdefault(run.tree, set()).add(mark)
    if any({FAILED, PASSED} <= seen for seen in by_tree.values()):
        return "flaky"
    last = marks.rstrip()[-1]
    if last in _UNSETTLED:
        return _UNSETTLED[last]
    known = [mark for mark in marks if mark in (FAILED, PASSED)]
    streaks = [len(list(streak)) for _, streak in groupby(known)]
    if last == PASSED:
        return "fixed" if len(streaks) == 2 else "broken, then fixed"
    if streaks[-1] > 1:
        return "stuck"
    return {1: "failing", 2: "newly broken"}.get(len(streaks), "broken again")


def trace_citations(runs: Sequence[Run | None]) -> list[History]:
    cycles = [
        {c.text: c for c in run.citation_report.citations} if run and run.citation_report else {}
        for run in runs
    ]
    marks = {"valid": VALID, "invalid": FAILED, "unchecked": UNKNOWN}
    latest = {text: citation for cycle in cycles for text, citation in cycle.items()}
    return [
        History(
            text,
            "".join(marks[cycle[text].verdict] if text in cycle else ABSENT for cycle in cycles),
            citation.verdict,
            citation.detail,
        )
        for text, citation in latest.items()
    ]


TRACERS = {"command": trace_failures, "citations": trace_citations}
