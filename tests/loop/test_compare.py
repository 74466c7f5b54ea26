import pytest

from tests.loop.driver import Driver, failing, passing
from wrought_tui.evidence.change.definitions import find_missing_tests
from wrought_tui.loop.compare import compare
from wrought_tui.loop.results import RequiredTests


@pytest.mark.parametrize(
    ("after", "group"),
    [
        (passing(), "fixed"),
        (failing("other"), "fixed"),
        (failing("other", step="regression"), "fixed"),
        (failing("other", ran=1, passed_names=("suite::it",)), "fixed"),
        (failing("suite::it"), "still_failing"),
        (failing("other", skipped_names=("suite",)), "skipped"),
        (failing("other", run={"missing_tests": ("suite::it",)}), "missing"),
        (passing(missing_tests=("suite::it",)), "missing"),
        (failing("other", ran=4), "unknown"),
        (failing("other", ran=9, stopped_early=True), "unknown"),
        (failing("other", ran=None), "unknown"),
        (failing("other", failed=900), "unknown"),
        (failing("other", outcome="timeout"), "unknown"),
        (failing(), "unknown"),
    ],
)
def test_a_failing_test_is_fixed_only_if_it_ran(after, group):
    groups = compare(failing("suite::it"), after)._asdict()
    assert [name for name, tests in groups.items() if "suite::it" in tests] == [group]


@pytest.mark.parametrize(
    ("after", "told"),
    [
        (failing("b", "c"), "Fixed: a\nStill failing: b\nNewly broken: c\n"),
        (
            failing("c", ran=1),
            "Newly broken: c\nFailed before, and this run doesn't say whether they pass now: a, b",
        ),
        (
            failing("b", run={"missing_tests": ("a",)}),
            "Still failing: b\nRemoved, which is no fix: a",
        ),
    ],
)
def test_the_agent_is_told_what_the_comparison_says(after, told):
    driver = Driver()
    driver.baseline(failing("a", "b"))
    assert driver.stop(after).to_agent.startswith(told)


@pytest.mark.parametrize(
    ("name", "diff", "missing"),
    [
        ("t.py::test_a", "-def test_a():\n+def test_ab():", True),
        ("t.py::TestCart::test_a[1.5]", "-class TestCart:", True),
        ("t.Cart.test_a", "-    def test_a(self):", True),
        ("TestTable/two_words", "-func TestTable(t *testing.T) {", True),
        ("tests::parses", "-    fn parses() {", True),
        ("cart › adds 1.5 tax", "-  it(\n-    'adds 1.5 tax',", True),
        ("adds tax", '-test("adds tax", () => {', True),
        ("t.py::test_a", "-def test_a():\n+def test_a(tmp_path):", False),
        ("t.py::test_a", "-# see test_a\n def test_a():", False),
        ("cart › adds", "-  // adds one", False),
    ],
)
def test_a_test_is_missing_when_its_definition_is_removed(name, diff, missing):
    assert find_missing_tests(diff, [name], []) == ((name,) if missing else ())


def test_a_test_stays_missing_until_it_is_defined_again():
    names = ("t.py::test_a",)
    assert find_missing_tests("+x = 1", names, names) == names
    assert find_missing_tests("+def test_a():", names, names) == ()


@pytest.mark.parametrize(
    ("runs", "field", "value"),
    [
        ([failing("a"), failing("b")], "once_failing", ("a", "b")),
        ([failing("a"), failing(ran=None)], "ran", 5),
        ([failing("a"), failing(ran=0)], "ran", 5),
        ([failing("a", skipped=1), failing("a", skipped=3)], "skipped", 1),
        ([failing("a"), failing("a", outcome="timeout", ran=2)], "ran", 5),
        ([failing("a"), failing(outcome="refused", ran=2)], "ran", 5),
    ],
)
def test_what_a_pass_must_include(runs, field, value):
    driver = Driver()
    for run in runs:
        driver.stop(run)
    assert getattr(driver.loop.required_tests.get("verifier", RequiredTests()), field) == value
