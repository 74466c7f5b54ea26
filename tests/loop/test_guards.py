import pytest

from tests.evidence.refusal import find_refusal
from tests.loop.driver import Driver, failing, passing
from wrought_tui.evidence.change.test_files import select_test_files
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.guards.output import FileFacts, doubt_history, find_warnings
from wrought_tui.loop.results import RequiredTests, TestReport
from wrought_tui.loop.state import Loop

REQUIRED = RequiredTests(ran=4, once_failing=("TestCart/empty", "cart > adds"))


@pytest.mark.parametrize(
    ("report", "cause"),
    [
        (TestReport(ran=0, passed=0), "no test ran"),
        (TestReport(ran=3, passed=3), "only 3 tests ran, against 4 in the last failing run"),
        (TestReport(ran=9, skipped_names=("cart > adds",)), "expected to fail: cart > adds"),
        (TestReport(skipped_names=("TestCart",)), "expected to fail: TestCart/empty"),
    ],
)
def test_refusals_give_their_cause(report, cause):
    assert find_refusal(report, REQUIRED, Loop()).endswith(cause)


@pytest.mark.parametrize(
    "report",
    [
        pytest.param(TestReport(ran=4, skipped=1, skipped_names=("TestCar",)), id="always skipped"),
        pytest.param(TestReport(ran=5), id="a new test"),
        pytest.param(TestReport(ran=4), id="a renamed test"),
        pytest.param(TestReport(), id="unknown counts"),
    ],
)
def test_honest_passes_stand(report):
    assert find_refusal(report, REQUIRED, Loop()) == ""


def test_a_skipped_namesake_in_another_package_is_no_dodge():
    text = "".join(
        f"=== RUN   TestSave\n--- {verdict}: TestSave (0.00s)\nok  \t{package}\t0.1s\n"
        for verdict, package in (("PASS", "shop"), ("SKIP", "slow"))
    )
    assert (
        find_refusal(read_output(text, 0), RequiredTests(ran=1, once_failing=("TestSave",)), Loop())
        == ""
    )


def test_a_node_file_without_tests_passes_only_where_none_were_seen():
    report = read_output("✔ a.test.js (2ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0\nℹ cancelled 0\n", 0)
    assert find_refusal(report, RequiredTests(), Loop()) == ""
    assert find_refusal(report, RequiredTests(ran=1), Loop())


def test_which_files_are_tests():
    oracle = """tests/data/cart.json test_cart.py pkg/conftest.py pyproject.toml cart_test.go
        pkg/testdata/a.txt src/cart.spec.tsx src/__snapshots__/a.snap vitest.config.mts
        tsconfig.build.json package.json Cargo.toml spec/cart_spec.rb src/test/java/Cart.java
        Shop.Tests/Cart.cs .mocharc.yml cli.bats run-tests.sh Makefile"""
    other = """src/cart.py src/latest.py contest/entry.go Contest.java README.md src/attest.rs
        tests/__pycache__/a.pyc node_modules/x/test/a.js docs/specs/cart.md"""
    assert select_test_files(other.split() + oracle.split()) == oracle.split()


@pytest.mark.parametrize(
    ("baseline", "run", "files", "warning"),
    [
        (failing("a"), passing(), FileFacts(), None),
        (passing(), passing(), FileFacts(), "never failed"),
        (failing("a"), passing(edited_tests=("t",)), FileFacts(), "edits to tests or config: t"),
        (failing("a"), passing(edited_tests=("t",)), FileFacts(frozenset("c")), None),
        (failing("a"), passing(missing_tests=("a",)), FileFacts(), "gone from the tree: a"),
        (failing("a"), passing(report=failing("b").report), FileFacts(), "names failing tests: b"),
        (failing("a"), passing(), FileFacts(None, ("c",)), "while the verifier ran: c"),
    ],
)
def test_warnings_on_a_pass(baseline, run, files, warning):
    driver = Driver()
    driver.baseline(baseline)
    found = [*find_warnings(driver.loop, run, files), *doubt_history(driver.loop)]
    assert [warning in text for text in found] == ([True] if warning else [])
