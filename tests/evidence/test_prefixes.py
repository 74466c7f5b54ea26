"""A wrapper's prefix changes nothing about how the output under it is read."""

from itertools import chain, zip_longest
from pathlib import Path

import pytest

from wrought_tui.evidence.output import read_output

LOGS = Path(__file__).parent / "logs"
TIME = "2026-01-02T09:00:01.1234567Z "
PREFIXES = [
    "cart:test: ",
    "@shop/cart:test:unit: ",
    "packages/a test: ",
    "@shop/cart: ",
    "tests-1  | ",
    "[0] ",
    "[cart]: ",
    "#8 0.532 ",
    "[09:00:01] ",
    TIME,
    f"build\tRun tests\t{TIME}",
    f"tests-1  | {TIME}",
    f"{TIME}tests-1  | cart:test: ",
]
RUNNERS = ["pytest", "unittest", "jest", "vitest", "go", "cargo", "mypy", "tsc", "mocha", "rspec"]


def log(name):
    return (LOGS / f"{name}.log").read_text(encoding="utf-8")


def wrap(prefix, name):
    return [f"{prefix}{line}\n" for line in log(name).splitlines()]


def summarize(text):
    reading = read_output(text, 1)
    return reading.runner, reading.failures, reading.signature, reading.ran, reading.failed


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("runner", RUNNERS)
def test_prefixed_output_reads_as_bare_output(runner, prefix):
    assert summarize("".join(wrap(prefix, f"{runner}/a1"))) == summarize(log(f"{runner}/a1"))


@pytest.mark.parametrize("other", ["pytest/pass", "jest/a1", "mocha/a1"])
def test_interleaved_packages_are_added_up(other):
    turns = zip_longest(wrap("a:test: ", "pytest/a1"), wrap("b:test: ", other), fillvalue="")
    both = read_output("".join(chain.from_iterable(turns)), 1)
    one, two = read_output(log("pytest/a1"), 1), read_output(log(other), 1)
    assert (both.ran, both.failed) == (one.ran + two.ran, one.failed + two.failed)
    assert both.failures == one.failures + two.failures


def test_one_failing_package_is_seen_when_the_wrapper_exits_0():
    text = "".join(wrap("[0] ", "pytest/a1") + wrap("[1] ", "pytest/pass"))
    assert read_output(text, 0).totals_say_failed


def test_prefixed_lines_that_a_test_printed_are_not_counted():
    printed = "".join(wrap("tests-1  | ", "jest/pass"))
    assert summarize(printed + log("pytest/a1")) == summarize(log("pytest/a1"))


@pytest.mark.parametrize("place", ["cart.c:3:", "cart.c:3:1:", "src/cart.c:3:1:"])
def test_a_place_in_a_file_is_no_prefix(place):
    reading = read_output(f"{place} error: no total\n{place} error: no tax\n", 1)
    file = place.partition(":")[0]
    assert reading.failing == (f"{file}: error: no total", f"{file}: error: no tax")
