import json
import os
import subprocess

import pytest

from tests.support import AGENT, Project

SUPPORTED = (
    "## Hypothesis\nThe total truncates.\n\n## Evidence\nshop.py:1, shop.py:2 and shop.py:3."
)
CONCLUDED = SUPPORTED + "\n\nI have enough to write up findings."
CLIENT = {**AGENT, "CLAUDE_PID": str(os.getpid())}


@pytest.fixture
def project(project):
    project.write("shop.py", "one\ntwo\nthree\n")
    project.commit()
    return project


@pytest.fixture
def cooking(home):
    return home / ".claude/cooking"


def test_invented_citations_are_sent_back_and_nothing_is_written_in_the_repo(project, cooking):
    before = project.files()
    project.cli("start", "investigate", "SHOP-12", env=CLIENT)
    assert sorted(path.name for path in cooking.iterdir()) == [
        f"active-{os.getpid()}",
        f"iter-{os.getpid()}",
    ]

    invented = CONCLUDED.replace("shop.py:2", "ghost.py:2").replace("shop.py:3", "shop.py:99")
    reason = project.stop(invented)["reason"]
    for part in ("2 of 3 valid citations", "ghost.py:2: invalid", "shop.py:99: invalid"):
        assert part in reason
    assert (cooking / f"iter-{os.getpid()}").read_text() == "1"

    assert "normal session" in project.stop(CONCLUDED)["reason"]
    project.stop("The write-up.")
    assert (project.status()["status"], project.status()["finding_id"]) == ("passed", "SHOP-12")
    assert "- `shop.py:2` valid: two" in project.cli("report")
    assert (project.files(), list(cooking.iterdir())) == (before, [])


@pytest.mark.parametrize(
    ("message", "status"), [(SUPPORTED, "passed"), ("Logs are missing.", "exhausted")]
)
def test_the_tenth_cycle_is_the_last(project, message, status):
    assert "hard cap of 10" in project.cli("start", "investigate", "Why?", "--max-iterations", 50)
    assert "more than 10" in project.cli("extend", 1, code=1)
    blocks = [project.stop(message)["reason"] for _ in range(9)]
    assert ["note on what is missing" in block for block in blocks] == [False] * 8 + [True]
    project.stop(message)
    assert "decision" not in project.stop(message)
    shown = project.status()
    assert (shown["status"], shown["current_iteration"], shown["closing_note"]) == (
        status,
        10,
        message,
    )


def test_a_changed_tree_reminds_the_agent_and_warns_the_operator(project):
    project.cli("start", "investigate", "Why?")
    project.write("shop.py", "fixed\n")
    assert "Do not fix" in project.stop()["reason"]
    assert "working tree changed" in project.status()["warnings"][0]


def test_one_investigation_per_session_beside_the_projects_loop(project):
    other = {**AGENT, "CLAUDE_CODE_SESSION_ID": "B"}
    project.start("false", env={**AGENT, "CLAUDE_CODE_SESSION_ID": "C"})
    project.cli("start", "investigate", "First?", env=AGENT)
    project.cli("start", "investigate", "Second?", env=other)
    assert "still open" in project.cli("start", "investigate", "Third?", env=other, code=1)
    project.stop(CONCLUDED, session="B")
    shown = [(loop["finding_id"], loop["status"]) for loop in project.loops()]
    assert shown == [("test-fix", "running"), ("second", "passed"), ("first", "running")]
    assert "--loop" in project.cli("cancel", code=1)
    assert "first cancelled" in project.cli("cancel", env=AGENT)


def test_an_earlier_investigations_findings_do_not_pass_the_next(project):
    line = {"type": "assistant", "message": {"content": [{"type": "text", "text": CONCLUDED}]}}
    transcript = str(project.write("../transcript.jsonl", json.dumps(line) + "\n"))
    project.cli("start", "investigate", "First?", env=AGENT)
    project.stop(CONCLUDED, transcript_path=transcript)
    project.cli("start", "investigate", "Second?", env=AGENT)
    assert "still missing: a hypothesis" in project.stop(transcript_path=transcript)["reason"]


@pytest.mark.parametrize(("message", "status"), [(CONCLUDED, "passed"), (SUPPORTED, "cancelled")])
def test_a_removed_marker_ends_the_loop_at_that_stop(project, cooking, message, status):
    project.cli("start", "investigate", "Why?", env=CLIENT)
    (cooking / f"active-{os.getpid()}").unlink()
    project.stop(message)
    assert (project.status()["status"], list(cooking.iterdir())) == (status, [])


@pytest.mark.parametrize(
    ("prompt", "adopted"),
    [("Investigate SHOP-12 in cook mode", True), ("Refactor it in cook mode", False)],
)
def test_a_hand_made_marker_is_adopted_only_for_an_investigation(project, cooking, prompt, adopted):
    started = subprocess.check_output(["ps", "-o", "lstart=", "-p", str(os.getpid())], text=True)
    cooking.mkdir(parents=True)
    marker = cooking / f"active-{os.getpid()}"
    marker.write_text(json.dumps({"start_epoch": started.strip()}))
    line = {"type": "user", "message": {"content": prompt}}
    transcript = str(project.write("../transcript.jsonl", json.dumps(line) + "\n"))
    assert ("decision" in project.stop(CONCLUDED, transcript_path=transcript)) == adopted
    assert [loop["title"] for loop in project.loops()] == ([prompt] if adopted else [])
    assert marker.exists() != adopted


def test_what_a_sandbox_keeps_start_from_writing_is_left_to_the_next_hook(project, tmp_path):
    not_a_folder = Project(tmp_path, git=False).write("file", "")
    project.cli("start", "investigate", "Why?", env={**AGENT, "XDG_STATE_HOME": str(not_a_folder)})
    assert "cycle 1/10" in project.stop()["reason"]
    assert project.git("status", "--porcelain") == ""


def test_a_passed_investigation_does_not_vouch_for_a_failed_fix(project):
    project.start("false")
    project.cli("cancel")
    project.cli("start", "investigate", "Why?")
    project.stop(CONCLUDED)
    assert [loop["status"] for loop in project.loops()] == ["cancelled", "passed"]
    project.cli("status", "--check", code=1)


def test_wroughts_finished_loop_is_not_rewritten_on_the_way(tmp_path):
    project = Project.copy_of("wrought/passed", tmp_path / "wroughts")
    before = project.files()
    project.cli("start", "investigate", "Why?")
    assert "cycle 1/10" in project.stop()["reason"]
    assert project.files() == before
