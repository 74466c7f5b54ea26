from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wrought_tui.evidence.output import read_output
from wrought_tui.text import strip_controls

LOGS = Path(__file__).parent / "logs"
SAMPLES = [path.read_text(encoding="utf-8") for path in sorted(LOGS.glob("*/a1.log"))]
REAL_LINES = sorted({line for sample in SAMPLES for line in sample.splitlines()})
CAPTURED = "----- Captured stdout call -----\n"


def log(name):
    return (LOGS / f"{name}.log").read_text(encoding="utf-8")


def signature(message):
    return read_output(f"Error: {message}\n", 1).signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("gave up after 1.52s", "gave up after 12.1s"),
        ("<Cart object at 0x7f5f93fe3850>", "<Cart object at 0x7f00e2b02390>"),
        ("Cart@7a46a697 is closed", "Cart@19d481b is closed"),
        ("no /tmp/cfg-wCgAxF/a.json", "no /tmp/cfg-abcdef/a.json"),
        ("no /var/folders/x1/k_3/T/tmpa1b2c3d4/a", "no /var/folders/x1/k_3/T/tmpzzzzzzzz/a"),
        ("pid 20 died", "pid 31999 died"),
        ("refused by 127.0.0.1:40123", "refused by 127.0.0.1:51000"),
        ("at 2026-01-02T03:04:05.678Z", "at 2026-01-03T11:00:59.001Z"),
        ("in cart.py:12, line 12", "in cart.py:140, line 140"),
        ("got {'a', 'b'}", "got {'b', 'a'}"),
        ("worker 1 gave up", "worker 2 gave up"),
        ("job 4711: expected 1", "job 5012: expected 1"),
        ("(node:41) no handler", "(node:5012) no handler"),
        ("server 4711 exited with 1", "server 5012 exited with 1"),
        ("in cart.ts(3,5) and cart.cpp(9)", "in cart.ts(7,5) and cart.cpp(12)"),
        ("expected 1 at 08:17:47", "expected 1 at 08:18:02"),
        ("\x1b[31mred\x1b[0m", "red"),
    ],
)
def test_noise_leaves_the_signature_alone(one, other):
    assert signature(one) == signature(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("expected 90", "expected 91"),
        ("got 1.5s, want 2s", "got 1.6s, want 2s"),
        ("expected 0xff00", "expected 0xff01"),
        ("expected 2024-01-01 00:00:00", "expected 2024-01-02 00:00:00"),
        ("expected 5d41402abc4b2a76b9719d91", "expected 7d793037a0760186574b0282"),
        ("expected [1, 2]", "expected [2, 1]"),
        ("no /tmp/cfg-wCgAxF/a.json", "no /tmp/cfg-wCgAxF/b.json"),
        ("HTTP 404", "HTTP 500"),
        ("expected worker 1", "expected worker 2"),
        ("no node 1", "no node 2"),
        ("expected shop.com:80", "expected shop.com:8080"),
        ("cart.add(1) threw", "cart.add(2) threw"),
        ("expected '1:02:03'", "expected '1:02:04'"),
        ("got 1:02:03", "got 1:02:04"),
        ("expected 3.141592, difference < 0.005", "expected 3.151592, difference < 0.005"),
    ],
)
def test_another_value_changes_the_signature(one, other):
    assert signature(one) != signature(other)


def test_a_silent_failure_has_a_signature_for_each_exit_code():
    assert read_output("", 1).signature not in ("", read_output("", 2).signature)
    assert read_output("", 0).signature == ""


def test_fixing_one_of_two_equal_diagnostics_is_progress():
    first, second = (f"a.py:{line}: error: Missing return  [return]\n" for line in (1, 9))
    assert read_output(first + second, 1).signature != read_output(first, 1).signature


def test_two_test_runners_are_summed():
    reading = read_output(log("pytest/pass") + log("jest/a1"), 1)
    assert (reading.runner, reading.passed, reading.failed, reading.ran) == ("pytest+jest", 7, 2, 9)


def test_a_script_that_fails_after_a_passing_runner_is_read():
    one, other = (read_output(log("pytest/pass") + f"error: {why}\n", 1) for why in "ab")
    assert "error: a" in one.excerpt
    assert one.signature != other.signature


def test_an_unknown_runner_is_counted_beside_a_checker():
    reading = read_output(log("ruff/pass") + log("mocha/a1"), 1)
    assert (reading.ran, len(reading.failing)) == (3, 2)


def test_a_rerun_of_the_failures_is_not_counted_twice():
    rerun = log("pytest/a1").replace("2 failed, 3 passed", "2 failed")
    assert read_output(log("pytest/a1") + rerun, 1).ran == 5


def test_a_captured_run_of_pytest_is_not_counted():
    outer = log("pytest/a1").replace("WARNING ", log("pytest/pass") + "WARNING ")
    assert read_output(outer, 1).ran == 5


def test_what_a_test_printed_is_not_read_as_a_tool():
    printed = "=== debug ===\n1 passed in 0.1s\n" + log("jest/a1") + log("mypy/a1")
    noisy = log("pytest/a1").replace(
        ":13: AssertionError\n", f":13: AssertionError\n{CAPTURED}{printed}"
    )
    assert read_output(noisy, 1) == read_output(log("pytest/a1"), 1)


def test_pytest_without_totals_is_counted_by_its_dots():
    assert read_output(log("pytest-options/a4"), 1).ran == 5
    assert read_output(".s.x.    [100%]\n", 0).ran == 3


def test_a_runner_inside_ctest_is_not_counted():
    assert read_output(log("ctest/a1").replace("total: ", "\n" + log("pytest/a1")), 8).ran == 3


def test_googletest_without_a_total_of_failures_is_not_counted():
    assert read_output(log("googletest/brief"), 1).failed is None


def test_the_testdox_form_of_phpunit_names_its_failures():
    reading = read_output(log("phpunit/testdox"), 2)
    assert reading.failing == ("Shape", "Rows with data set #1", "File")
    assert "Failed asserting that 1 matches expected 2." in reading.excerpt


def test_two_rust_binaries_may_hold_a_test_of_the_same_name():
    reading = read_output(log("cargo-returned/a1") + log("cargo-returned/d1"), 101)
    assert [failure.reason for failure in reading.failures] == ['Error: "empty"', 'Error: "full"']


def test_windows_line_endings_change_nothing():
    assert read_output(log("jest/a1").replace("\n", "\r\n"), 1) == read_output(log("jest/a1"), 1)


def test_a_long_reason_does_not_crowd_out_the_next():
    noise = "".join(f"        row {number} differs\n" for number in range(900))
    reading = read_output(log("go/a1").replace("want 70\n", f"want 70\n{noise}"), 1)
    assert "want 70" in reading.excerpt
    assert "no such file or directory" in reading.excerpt


def test_a_rare_reason_is_shown_among_hundreds():
    errors = [f"m{number}.py:1: error: Common  [misc]" for number in range(500)]
    excerpt = read_output("\n".join([*errors, "z.py:1: error: Rare  [misc]"]), 1).excerpt
    assert "Rare" in excerpt
    assert excerpt.endswith(" more")


def assert_well_formed(text):
    reading = read_output(text, 1)
    assert int(reading.signature, 16) >= 0
    assert len(reading.excerpt) <= 3500
    assert strip_controls(reading.excerpt) == reading.excerpt
    assert all(len(failure.reason) <= 300 for failure in reading.failures)
    assert all((count or 0) >= 0 for count in (reading.passed, reading.failed, reading.ran))
    reading.model_dump_json()


@pytest.mark.parametrize("unit", ["a", " ", "1", "_ ", "/tmp/", "\x1b["])
def test_one_huge_line(unit):
    assert_well_formed(unit * (5_000_000 // len(unit)))


@settings(max_examples=150)
@given(st.lists(st.sampled_from(REAL_LINES) | st.text(st.characters(), max_size=20), max_size=30))
def test_any_mix_of_lines(lines):
    assert_well_formed("\n".join(lines))


@settings(max_examples=150)
@given(st.sampled_from(SAMPLES), st.integers(0, 3000), st.integers(0, 3000), st.text(max_size=5))
def test_any_damaged_log(sample, start, length, filler):
    assert_well_formed(sample[:start] + filler + sample[start + length :])
