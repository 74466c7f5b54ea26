"""Each test's story across a loop's runs."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from wrought_tui.loop.runs import Run

FAILED, PASSED, SKIPPED, UNKNOWN, VALID = "✗", "·", "s", "?", "✓"
ABSENT = " "
TROUBLES = ("newly broken", "broken again", "flaky", "stuck", "failing", "skipped", "unknown")


class History(NamedTuple):
    name: str
    marks: str
    """One character for each run."""
    verdict: str
    reason: str = ""

    def failure_near(self, run: int) -> int:
        """That run if the test failed in it, else the last one before, else the first after."""
        found = (self.marks.rfind(FAILED, 0, run + 1), self.marks.find(FAILED), run)
        return next(index for index in found if index >= 0)


def failure_histories(runs: Sequence[Run | None]) -> list[History]:
    """Of the tests that ever failed, the worst off first. Runners don't name the others."""
    failing = [set(run.reading.failing) if run else set() for run in runs]
    last_failed = {
        failure.name: (run, failure.reason)
        for run in runs
        if run
        for failure in run.reading.failures
    }
    histories = []
    for name, (example, reason) in last_failed.items():
        marks = "".join(
            FAILED if name in failed else _mark_if_unnamed(name, run, example)
            for run, failed in zip(runs, failing, strict=True)
        )
        histories.append(History(name, marks, _verdict(marks, runs), reason))
    order = {verdict: n for n, verdict in enumerate(TROUBLES)}
    return sorted(histories, key=lambda history: order.get(history.verdict, len(order)))


def _mark_if_unnamed(name: str, run: Run | None, example: Run) -> str:
    """A test that a run doesn't name has passed only if that run can have reached it."""
    if run is None:
        return ABSENT
    if run.step != example.step:
        return PASSED if run.step == "regression" else ABSENT
    reading = run.reading
    if name in reading.skipped_names:
        return SKIPPED
    if run.passed:
        return PASSED
    broke_off = (reading.ran or 0) < (example.reading.ran or 0)
    all_named = bool(reading.failures) and len(reading.failures) >= (reading.failed or 0)
    return PASSED if run.outcome == "fail" and all_named and not broke_off else UNKNOWN


def _verdict(marks: str, runs: Sequence[Run | None]) -> str:
    by_tree: dict[str, set[str]] = {}
    for mark, run in zip(marks, runs, strict=True):
        if run and run.tree:
            by_tree.setdefault(run.tree, set()).add(mark)
    if any({FAILED, PASSED} <= seen for seen in by_tree.values()):
        return "flaky"
    last = marks.rstrip()[-1]
    if last in (SKIPPED, UNKNOWN):
        return "skipped" if last == SKIPPED else "unknown"
    known = [mark for mark in marks if mark in (FAILED, PASSED)]
    streaks = [len(list(streak)) for _, streak in groupby(known)]
    if last == PASSED:
        return "fixed" if len(streaks) == 2 else "broken, then fixed"
    if streaks[-1] > 1:
        return "stuck"
    return {1: "failing", 2: "newly broken"}.get(len(streaks), "broken again")


def citation_histories(runs: Sequence[Run | None]) -> list[History]:
    cycles = [
        {c.text: c for c in run.inquiry.citations} if run and run.inquiry else {} for run in runs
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
