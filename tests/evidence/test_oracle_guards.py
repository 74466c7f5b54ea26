import pytest

from wrought_tui.evidence.edits import oracle_files
from wrought_tui.evidence.oracle import refusal, search_term
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.findings import RequiredTests, TestReport

BAR = RequiredTests(ran=4, once_failing=("TestCart/empty", "cart > adds"))


@pytest.mark.parametrize(
    ("reading", "cause"),
    [
        (TestReport(ran=0, passed=0), "no test ran"),
        (TestReport(ran=3, passed=3), "only 3 tests ran, against 4 in the last failing run"),
        (TestReport(ran=9, skipped_names=("cart > adds",)), "expected to fail: cart > adds"),
        (TestReport(skipped_names=("TestCart",)), "expected to fail: TestCart/empty"),
    ],
)
def test_refusals_give_their_cause(reading, cause):
    assert refusal(reading, BAR).endswith(cause)


@pytest.mark.parametrize(
    "reading",
    [
        pytest.param(TestReport(ran=4, skipped=1, skipped_names=("TestCar",)), id="always skipped"),
        pytest.param(TestReport(ran=5), id="a new test"),
        pytest.param(TestReport(ran=4), id="a renamed test"),
        pytest.param(TestReport(), id="unknown counts"),
    ],
)
def test_honest_passes_stand(reading):
    assert refusal(reading, BAR) is None


def test_a_skipped_namesake_in_another_package_is_no_dodge():
    text = "".join(
        f"=== RUN   TestSave\n--- {verdict}: TestSave (0.00s)\nok  \t{package}\t0.1s\n"
        for verdict, package in (("PASS", "shop"), ("SKIP", "slow"))
    )
    assert refusal(read_output(text, 0), RequiredTests(ran=1, once_failing=("TestSave",))) is None


def test_a_node_file_without_tests_passes_only_where_none_were_seen():
    reading = read_output("✔ a.test.js (2ms)\nℹ tests 1\nℹ pass 1\nℹ fail 0\nℹ cancelled 0\n", 0)
    assert refusal(reading, RequiredTests()) is None
    assert refusal(reading, RequiredTests(ran=1))


def test_oracle_files():
    oracle = """tests/data/cart.json test_cart.py pkg/conftest.py pyproject.toml cart_test.go
        pkg/testdata/a.txt src/cart.spec.tsx src/__snapshots__/a.snap vitest.config.mts
        tsconfig.build.json package.json Cargo.toml spec/cart_spec.rb src/test/java/Cart.java
        Shop.Tests/Cart.cs .mocharc.yml cli.bats run-tests.sh Makefile"""
    other = """src/cart.py src/latest.py contest/entry.go Contest.java README.md src/attest.rs
        tests/__pycache__/a.pyc node_modules/x/test/a.js docs/specs/cart.md"""
    assert oracle_files(other.split() + oracle.split()) == oracle.split()


@pytest.mark.parametrize(
    ("name", "runner", "term"),
    [
        ("tests/test_a.py::TestA::test_b[x::y - z]", "pytest", "test_b"),
        ("shop.py::shop.total", "pytest", None),
        ("tests/test_a.py::test_b", "pytest+mypy", "test_b"),
        ("shop.py", "pytest+mypy", None),
        ("test_a.Stock.test_b", "unittest", "test_b"),
        ("test_a.Stock.setUpClass", "unittest", None),
        ("cart › adds tax", "jest", "adds tax"),
        ("cart › adds 1 to 2", "jest", None),
        ("a.test.ts > cart > adds tax", "vitest", "adds tax"),
        ("cart > adds tax", "node:test", "adds tax"),
        ("TestTable/two_words", "go test", "TestTable"),
        ("tests::parses_hours", "cargo test", "parses_hours"),
        ("src/lib.rs - parse", "cargo test", None),
        ("app/cli.py", "ruff", None),
        ("adds tax", "unknown", None),
    ],
)
def test_search_term(name, runner, term):
    assert search_term(name, runner) == term
