"""Logs of wrappers and of runners that have no parser. See samples/README.md."""

import json
import re
from pathlib import Path

import pytest

from tests.evidence.refusal import find_refusal
from tests.evidence.test_runner_logs import list_owners
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.results import RequiredTests
from wrought_tui.loop.state import Loop

SAMPLES = Path(__file__).parent / "samples"
NAMES = sorted(path.parent.name for path in SAMPLES.glob("*/fail.log"))


def answer(name):
    return json.loads((SAMPLES / name / "expected.json").read_text(encoding="utf-8"))


def log(name, kind="fail"):
    return (SAMPLES / name / f"{kind}.log").read_text(encoding="utf-8")


def read(name):
    return read_output(log(name), answer(name)["exit_code"])


@pytest.mark.parametrize("name", NAMES)
def test_names(name):
    failing, expected = list_owners(read(name)), answer(name)["failing"]
    assert len(failing) == len(expected), failing
    for found, part in zip(failing, expected, strict=True):
        assert part in found
        assert not re.search(r":\d|─|TEMP|\dm?s\b", found)


@pytest.mark.parametrize("name", NAMES)
def test_counts(name):
    expected = answer(name)["counts"]
    assert {count: getattr(read(name), count) for count in expected} == expected


@pytest.mark.parametrize("name", NAMES)
def test_excerpt(name):
    for text in answer(name)["excerpt"]:
        assert text in read(name).excerpt


@pytest.mark.parametrize("name", [n for n in NAMES if (SAMPLES / n / "skipped.log").exists()])
def test_skipping_the_failing_test_is_refused(name):
    required = RequiredTests().learn_from(read(name))
    assert find_refusal(read_output(log(name, "skipped"), 0), required, Loop())


def test_each_panic_is_under_its_own_test():
    assert [(failure.name, failure.reason) for failure in read("nextest").failures] == [
        ("[shop] cart::total", "total is 100, not 90"),
        ("[shop] tax::rate", "no rate for this region"),
    ]


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("playwright", ":4:", ":14:"), ("xctest", ":21:", ":35:"), ("maven-summary", ":21", ":35")],
)
def test_a_moved_test_keeps_its_name_and_signature(name, old, new):
    moved = read_output(log(name).replace(old, new), 1)
    assert (moved.failing, moved.signature) == (read(name).failing, read(name).signature)


@pytest.mark.parametrize("name", ["bun", "gotestsum", "playwright", "xctest", "maven-summary"])
def test_another_value_changes_the_signature(name):
    assert read_output(log(name).replace("100", "101"), 1).signature != read(name).signature


@pytest.mark.parametrize("name", ["bun", "gotestsum", "gradle", "playwright", "xctest", "nextest"])
@pytest.mark.parametrize(
    "printed", ["99 passed, 0 failed", "7 examples, 0 failures", "50 passed in 0.10s"]
)
def test_printed_totals_give_way_to_the_real_ones(name, printed):
    reading = read_output(f"{printed}\n\n{log(name)}", 1)
    assert (reading.passed, reading.failed) == (read(name).passed, read(name).failed)


def test_two_runs_of_one_runner_are_added_up():
    reading = read_output(log("bun", "skipped") + log("bun"), 1)
    assert (reading.passed, reading.failed, reading.skipped) == (4, 1, 1)


@pytest.mark.parametrize(
    "line", ["3 tests", "Running 3 tests using 1 worker", "2 uploads failed", "retry 2 failed"]
)
def test_other_numbers_are_no_totals(line):
    assert read_output(f"{line}\n", 0).ran is None
