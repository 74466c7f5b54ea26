"""What the engine tells the rules about a run and its files."""

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.loop.state import Loop

PYTEST = "python -m pytest -p no:cacheprovider"
TESTS = "from shop import *\ndef test_a():\n    assert A\ndef test_b():\n    assert B\n"


def begin(project, code, options):
    project.write("shop.py", code)
    project.write("test_shop.py", TESTS)
    project.start(f"{PYTEST} {options}", baseline=True)


def test_a_test_that_never_ran_is_not_called_fixed(project):
    begin(project, "A, B = 1, 0", "-x")
    project.write("shop.py", "A, B = 0, 0")
    told = project.stop()["reason"]
    assert "Fixed" not in told
    assert "this run doesn't say whether they pass now: test_shop.py::test_b" in told


def test_a_test_that_was_swapped_for_another_is_not_called_fixed(project):
    begin(project, "A, B = 0, 0", "-q")
    project.write("test_shop.py", TESTS.replace("test_a():\n    assert A", "test_a2():\n    pass"))
    told = project.stop()["reason"]
    assert "Fixed" not in told
    assert "Removed, which is no fix: test_shop.py::test_a" in told


def test_the_guards_hold_when_pytest_prints_no_totals(project):
    begin(project, "A, B = 1, 0", "-qq")
    project.write("pytest.ini", "[pytest]\naddopts = --collect-only\n")
    assert "no test ran" in project.stop()["reason"]
    project.write("pytest.ini", "")
    marked = TESTS.replace("def test_b", "@pytest.mark.xfail\ndef test_b")
    project.write("test_shop.py", f"import pytest\n{marked}")
    assert "expected to fail: test_shop.py::test_b" in project.stop()["reason"]


def test_counts_from_a_log_that_was_read_in_part_are_unknown(project):
    noise = "yes 'some words' | head -c 4200000"
    project.start(f"{noise}; echo; echo '= 1 failed, 2 passed in 0.1s ='; false", baseline=True)
    report = project.state["baseline"]["reading"]
    assert (report["passed"], report["ran"]) == (2, None)


def test_a_change_in_a_file_too_big_for_a_checkpoint_is_unknown(project):
    project.write("big", "a" * 5_000_001)
    before = LoopCheckpoints(project.root, Loop()).tree
    project.write("big", "b" * 5_000_001)
    assert LoopCheckpoints(project.root, Loop()).changed_since(before) is None


def test_an_edit_during_the_run_before_generalize_is_verified_again(project):
    project.write("code", "right")
    project.commit()
    verifier = "grep -q right code && echo wrong > code"
    project.start(verifier, "Totals", "--regression", "", "--no-proof", preset="debug")
    project.stop()
    project.stop()
    assert [row["result"] for row in project.state["history"]] == ["pass", "fail"]


def test_check_does_not_accept_a_pass_that_came_with_a_clone(project, monkeypatch):
    project.start("true", "--no-proof")
    project.stop()
    project.cli("status", "--check")
    monkeypatch.setenv("HOME", str(project.root.parent))
    project.git("add", "-f", str(project.state_file))
    (project.root / ".claude/wrought/loop.json").unlink()
    assert project.status()["status"] == "passed"
    project.cli("status", "--check", code=1)
