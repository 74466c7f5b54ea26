"""Gathers a loop's runs, and what is known about its test."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from wrought_tui.loop.compare import compare, find_results
from wrought_tui.loop.results import Iteration, Run, iteration_folder
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.text import join_names, pluralize
from wrought_tui.views.status import LoopView

_RUNS_READ = 20
FAILING = "Failing"
TEST_CHECKS = (
    "The assertion is right, and not oversharp",
    "The test is not flaky or tied to this environment",
    "The verifier can observe what the fix must do",
)


class Fact(NamedTuple):
    label: str
    text: str
    suspect: bool = False
    """It speaks against the test, or against the attempts."""


def folder_of(view: LoopView, row: Iteration) -> Path:
    return view.capsules / iteration_folder(row.iteration)


def run_of(view: LoopView, row: Iteration) -> Run | None:
    return capsules.read_run(view.capsules, row)


def gather_evidence(view: LoopView, name_test: Callable[[str], str] = str) -> list[Fact]:
    """Return what the operator should weigh before an escalation."""
    loop = view.loop
    last, attempts = loop.last_run, loop.attempts
    if last is None:
        return []
    failures = [f"{name_test(test.name)}: {test.reason}" for test in last.report.failures[:3]]
    assertion = last.cause or "\n".join(failures) or last.report.excerpt[-600:] or last.verdict
    idle = [
        str(row.number)
        for before, row in zip(
            (loop.start_tree, *(r.tree for r in attempts)), attempts, strict=False
        )
        if row.tree and row.tree == before
    ]
    unknown = "" if loop.trees else "unknown without git"
    return [
        Fact(FAILING, assertion),
        Fact("Agent's audit", loop.escalation.audit or "not given yet"),
        _compare_with_baseline(view, last, name_test),
        Fact(
            "Tests edited",
            join_names(loop.edited_tests) or unknown or "none",
            bool(loop.edited_tests),
        ),
        Fact(
            "Changed nothing",
            f"iteration {join_names(idle)}" if idle else unknown or "none",
            bool(idle),
        ),
        _judge_flakiness(loop),
    ]


def _compare_with_baseline(view: LoopView, last: Run, name_test: Callable[[str], str]) -> Fact:
    loop = view.loop
    baseline = (last.step == "regression" and loop.regression_baseline) or loop.baseline
    if baseline is None:
        return Fact("Baseline", "none was run")
    if baseline.passed:
        return Fact("Baseline", "passed, before any edit", suspect=True)
    tests = compare(baseline, last)
    reasons = {failure.name: failure.reason for failure in baseline.report.failures}
    same = baseline.report.signature == last.report.signature
    groups: dict[str, list[str]] = defaultdict(list)
    for failure in last.report.failures:
        if failure.name not in reasons:
            groups["did not fail at the baseline"].append(failure.name)
        elif same or reasons[failure.name] == failure.reason:
            groups["failed the same way at the baseline"].append(failure.name)
        else:
            groups["failed in another way at the baseline"].append(failure.name)
    for name, number in _find_fixing_iterations(view, tests.fixed, baseline).items():
        groups[f"fixed in iteration {number}"].append(name)
    lines = [f"{join_names([*map(name_test, names)], 3)}: {what}" for what, names in groups.items()]
    return Fact(
        "Baseline", "\n".join(lines) or f"failed {'the same' if same else 'in another'} way"
    )


def _find_fixing_iterations(
    view: LoopView, names: tuple[str, ...], baseline: Run
) -> dict[str, int]:
    """Return for each fixed test the iteration since which it has not failed."""
    since: dict[str, int] = {}
    for row in view.loop.attempts[-_RUNS_READ:] if names else ():
        run = run_of(view, row)
        for name, result in find_results(names, run, baseline).items() if run else ():
            if result.outcome == "passed":
                since.setdefault(name, row.number)
            elif result.outcome == "failed":
                since.pop(name, None)
    return since


def _judge_flakiness(loop: Loop) -> Fact:
    rows = list(loop.attempts)
    if loop.baseline and loop.baseline.outcome != "cannot_start":
        rows.insert(0, loop.baseline.to_row(0, ""))
    results: dict[str, set[str]] = {}
    for row in rows:
        results.setdefault(row.tree, set()).add(row.signature)
    results.pop("", None)
    reruns = loop.escalation.reruns
    if loop.reruns_differ:
        passes = sum(row.result == "pass" for row in reruns)
        return Fact("Same tree", f"reruns gave different results ({passes} passed): flaky", True)
    if any(len(signatures) > 1 for signatures in results.values()):
        return Fact("Same tree", "gave different results: flaky", suspect=True)
    if reruns:
        return Fact("Same tree", f"{pluralize(len(reruns), 'rerun')} failed the same way")
    return Fact("Same tree", "no different results seen; not rerun yet")
