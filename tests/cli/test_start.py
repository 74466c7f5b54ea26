import os
import pty

import pytest

from tests.support import BIN, Project

RCA = "docs/RCAs/2026-12-24_1430_discount_rounding.md"


@pytest.fixture
def shop(tmp_path):
    """One of wrought's projects, whose last loop was cancelled."""
    shop = Project.copy_of("wrought/cancelled", tmp_path / "shop")
    shop.cli("resume", "--adopt")
    return shop


def test_without_a_terminal_it_prints_each_question_and_its_flag(shop):
    before = shop.files()
    said = shop.cli("start", "rca-fix", code=1)
    assert f"{RCA}? Accept with --yes" in said
    assert "`python -m pytest tests/ -q`? Accept with --yes, or answer with --verifier" in said
    assert shop.files() == before


def test_yes_takes_the_offers_and_the_tracker_gives_the_finding(shop):
    task = shop.cli("start", "rca-fix", "--yes", "--no-baseline")
    assert f"Read the whole RCA report at {RCA}" in task
    assert "no redesign" in task
    state = shop.state
    assert (state["preset"], state["finding_id"]) == ("wrought-rca-fix", "F1")
    assert state["tracker_path"].endswith("_FINDINGS_TRACKER.md")
    assert "review_pending" not in state
    assert (shop.capsules / "F1/earlier/2026-12-25T03-47-10Z/iter_0/run.log").exists()


def test_at_a_terminal_it_asks(shop):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\nn\nmake check\n")
    asking = shop.spawn([BIN / "wrought-tui", "start", "rca-fix", "--no-baseline"], stdin=terminal)
    assert "Use the previous verifier" in asking.communicate(timeout=60)[1]
    assert (shop.state["subject"], shop.state["verifier_command"]) == (RCA, "make check")


def test_a_verifier_is_never_made_up(project):
    project.write(".wrought", "verifier_type=pytest\nverifier_test_path=spec/\n")
    said = project.cli("start", "test-fix", "--yes", code=1)
    assert "such as `pytest spec/`)? Answer with --verifier CMD" in said
    assert not project.state_file.exists()


def test_with_no_report_it_points_to_the_presets_that_need_none(project):
    assert "debug, test-fix" in project.cli("start", "rca-fix", "--verifier", "true", code=1)


def test_debug_asks_for_the_symptom_and_the_regression_check(project):
    said = project.cli("start", "debug", "--verifier", "true", code=1)
    assert "What is the symptom?" in said
    assert '--regression "" for none' in said


def test_a_second_start_is_refused_and_names_the_first(project):
    project.start("false", "--finding", "F7")
    before = project.state
    said = project.cli("start", "test-fix", "--verifier", "true", code=1)
    for part in ("F7", "continue", "wrought-tui cancel"):
        assert part in said
    assert project.state == before


@pytest.mark.parametrize(
    ("marker", "flags", "limits"),
    [
        ("", (), (5, 300)),
        ("verifier_max_loops=7\nverifier_timeout=20\n", (), (7, 20)),
        ("verifier_max_loops=7\n", ("--max-iterations=3", "--timeout", "9"), (3, 9)),
    ],
)
def test_limits_come_from_flags_then_the_marker_then_defaults(project, marker, flags, limits):
    project.write(".wrought", marker)
    project.start("false", *flags)
    assert (project.state["max_iterations"], project.state["timeout"]) == limits


@pytest.mark.parametrize(
    ("flag", "code"),
    [
        *((f"--max-iterations={value}", 2) for value in ("abc", "0", "-1", "1001")),
        ("--max-iteration=3", 2),
        ("--finding=../F1", 2),
        ("--timeout=nan", 1),
        ("--wait=inf", 1),
    ],
)
def test_a_bad_flag_starts_nothing(project, flag, code):
    assert "Error" in project.cli("start", "test-fix", "--verifier", "false", flag, code=code)
    assert not project.state_file.exists()


@pytest.mark.parametrize("report", ["missing.md", "../outside.md"])
def test_a_report_must_be_a_file_in_the_project(project, report):
    project.write("../outside.md", "")
    assert report in project.cli("start", "rca-fix", report, "--verifier", "true", code=1)


@pytest.mark.parametrize("skill", [True, False])
def test_implement_names_its_log_and_suggests_the_next_step(project, skill):
    project.write("docs/plans/cents.md", "# Whole cents\n")
    if skill:
        project.write(".claude/skills/forge-review/SKILL.md", "")
    project.start("echo 3 passed", "--yes", preset="implement")
    closing = project.stop()["reason"]
    assert ("/forge-review --scope=diff" in closing) == skill
    assert "Verifier: echo 3 passed\nResult: 3 passed" in closing
    log = (project.capsules / "cents/iter_0/run.log").read_text()
    assert log.startswith("## Implementation summary")
    assert (project.state["preset"], project.state["review_pending"]) == ("wrought-implement", True)


def test_a_tracker_of_unknown_layout_is_left_to_the_agent(shop):
    shop.start("true", RCA, preset="rca-fix")
    tracker = shop.write(shop.state["tracker_path"], "F1 is in hand.\n")
    assert tracker.name in shop.stop()["reason"]
    assert tracker.read_text() == "F1 is in hand.\n"


def test_start_tells_of_a_verifier_that_cannot_run_and_of_its_folder(project):
    (project.root / "api").mkdir()
    argv = [BIN / "wrought-tui", "start", "test-fix", "--verifier", "pytets -q"]
    _, said = project.spawn(argv, cwd=project.root / "api").communicate()
    assert f"The verifier runs in {project.root}." in said
    assert "Warning: the verifier cannot run (exit 127)" in said
