import pytest

from wrought_tui.dashboard.tabs.histories import trace_failures
from wrought_tui.loop.results import Run, TestReport, TestResult


def run(*failing, outcome="fail", step="verifier", tree="", **reading):
    failures = tuple(TestResult(name=name) for name in failing)
    facts = {"failures": failures, "failed": len(failures), "ran": 5} | reading
    return Run(outcome=outcome, step=step, tree=tree, report=TestReport(**facts))


FAILS, PASSES = run("it"), run("other")


@pytest.mark.parametrize(
    ("runs", "marks", "verdict"),
    [
        ([FAILS], "✗", "failing"),
        ([FAILS, FAILS, None], "✗✗ ", "stuck"),
        ([FAILS, PASSES], "✗·", "fixed"),
        ([FAILS, run(outcome="pass")], "✗·", "fixed"),
        ([PASSES, FAILS], "·✗", "newly broken"),
        ([PASSES, FAILS, PASSES], "·✗·", "broken, then fixed"),
        ([FAILS, PASSES, FAILS], "✗·✗", "broken again"),
        ([run("it", tree="a"), run("other", tree="a")], "✗·", "flaky"),
        ([FAILS, run("other", step="regression")], "✗·", "fixed"),
        ([run("it", step="regression"), PASSES], "✗ ", "failing"),
        # A test that may not have run is never shown as fixed.
        ([FAILS, run(outcome="refused", skipped_names=("it",))], "✗s", "skipped"),
        ([FAILS, run(outcome="refused", ran=4)], "✗?", "unknown"),
        ([FAILS, run("other", outcome="timeout")], "✗?", "unknown"),
        ([FAILS, run("test_basket.py", ran=None)], "✗?", "unknown"),
        ([FAILS, run("other", ran=1)], "✗?", "unknown"),
        ([FAILS, run("other", failed=900)], "✗?", "unknown"),
    ],
)
def test_a_tests_story(runs, marks, verdict):
    story = next(history for history in trace_failures(runs) if history.name == "it")
    assert (story.marks, story.verdict) == (marks, verdict)
