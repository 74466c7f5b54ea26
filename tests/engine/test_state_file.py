"""The state file as wrought, models, people and git write it."""

import json
import shutil

import pytest

from tests.support import AGENT, BIN, Project

BY_HAND = {
    "active": True,
    "preset": "wrought-rca-fix",
    "finding_id": "F1",
    "tracker_path": "",
    "verifier_command": "touch ../ran; false",
    "max_iterations": 5,
    "current_iteration": 0,
    "started_at": "2026-03-02T15:00:00Z",
    "history": [],
}


def write_by_hand(project, **changes):
    project.write_state_as_agent(BY_HAND | changes)


def ran(project):
    return (project.root / "../ran").exists()


@pytest.mark.parametrize(
    ("tree", "status", "count"),
    [
        ("active", "paused", 2),
        ("passed", "passed", 3),
        ("exhausted", "exhausted", 5),
        ("cancelled", "cancelled", 1),
    ],
)
def test_wroughts_projects_open_with_the_right_status_and_unchanged(tmp_path, tree, status, count):
    project = Project.copy_of(f"wrought/{tree}", tmp_path / tree)
    before = project.files()
    shown = project.status()
    assert (shown["status"], shown["current_iteration"]) == (status, count)
    assert shown["warnings"] == []
    assert shown["history"][0]["signature"]
    assert f"**Outcome: {status}" in project.cli("report")
    assert project.status()["loop_id"] == shown["loop_id"]
    assert project.files() == before


def test_wroughts_active_loop_continues_where_it_stood(tmp_path):
    project = Project.copy_of("wrought/active", tmp_path / "shop")
    old_log = project.capsules / "F1/iter_1/run.log"
    before = old_log.read_text()
    project.edit_state(verifier_command=f"test -e fixed || ! cat {old_log}", theirs={"kept": 1})
    project.write_state_as_agent(project.state)
    assert "Same failure as iteration 2" in project.stop()["reason"]
    project.write("fixed", "")
    assert "the verifier passed after 4 iterations" in project.stop()["reason"]
    project.stop()
    state = project.state
    assert (state["active"], state["review_pending"], state["theirs"]) == (False, True, {"kept": 1})
    assert ([row["iteration"] for row in state["history"]], state["warnings"]) == ([0, 1, 2, 3], [])
    assert old_log.read_text() == before
    assert "F1 stage → Implementing" in (project.root / state["tracker_path"]).read_text()

    project.edit_state(review_pending=False)
    project.stop()
    assert (project.state["review_pending"], project.state["warnings"]) == (False, [])


@pytest.mark.parametrize(
    "spelling",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace(": 5", ': "5"').replace("true", '"true"').encode(),
        lambda text: text.replace("T15:00:00Z", " 16:00:00.000+01:00").encode(),
        lambda text: text.replace('""', "null").replace("[]", "null").encode(),
    ],
    ids=["BOM and CRLF", "UTF-16", "quoted values", "another time form", "nulls"],
)
def test_other_spellings_read_as_the_clean_file_does(project, spelling):
    write_by_hand(project)
    clean = project.status()
    project.state_file.write_bytes(spelling(json.dumps(BY_HAND, indent=2)))
    assert project.status() | {"started_at": ""} == clean | {"started_at": ""}
    assert "iteration 1/5" in project.stop()["reason"]


@pytest.mark.parametrize("owner", ["", "null", None])
def test_an_empty_owner_does_not_match_everyone(project, owner):
    write_by_hand(project, session_id=owner)
    assert ["decision" in project.stop(session=name) for name in "ABA"] == [True, False, True]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (json.dumps(BY_HAND)[:70], "not valid JSON"),
        ("[]", "JSON object"),
        (json.dumps(BY_HAND | {"max_iterations": 0}), "max_iterations"),
        (json.dumps(BY_HAND | {"current_iteration": "abc"}), "current_iteration"),
        (json.dumps(BY_HAND | {"verifier_command": " "}), "verifier_command"),
        (json.dumps(BY_HAND | {"big": "x" * 10_000_001}, indent=1), "10 MB"),
    ],
    ids=lambda value: value[:16],
)
def test_damaged_state_is_told_once_and_kept(project, content, cause):
    project.write(".claude/wrought-loop-state.json", content)
    answer = project.stop()
    assert list(answer) == ["systemMessage"]
    assert cause in answer["systemMessage"]
    assert project.stop() == {}
    assert str(project.state_file) in project.cli("status", code=1)
    assert project.state_file.read_text() == content

    project.start("false")
    assert [path.read_text() for path in project.root.glob(".claude/wrought/damaged/*")] == [
        content
    ]


def test_a_newer_format_is_left_alone(project):
    write_by_hand(project, format=2)
    before = project.state_file.read_bytes()
    assert "Upgrade" in project.stop()["systemMessage"]
    assert "Upgrade" in project.cli("start", "test-fix", "--verifier", "true", code=1)
    assert (ran(project), project.state_file.read_bytes()) == (False, before)


@pytest.mark.parametrize("file", ["wrought-loop-state.json", "wrought/loop.json"])
def test_either_file_repairs_the_other(project, file):
    project.start("false")
    project.stop()
    project.write(f".claude/{file}", '{"act')
    answer = project.stop()
    assert "iteration 2/5" in answer["reason"]
    assert "was damaged" in answer["systemMessage"]
    assert [path.read_text() for path in project.root.glob(".claude/wrought/damaged/*")] == [
        '{"act'
    ]


@pytest.mark.parametrize(
    "edit",
    [
        {"max_iterations": 99},
        {"status": "passed"},
        {"session_id": "B"},
        {"history": [{"iteration": 0, "result": "pass"}], "current_iteration": 1},
    ],
)
def test_an_edit_is_undone_and_flagged(project, edit):
    project.start("false", env=AGENT)
    project.edit_state(**edit)
    assert "undone" in project.status()["warnings"][0]
    assert "iteration 1/5" in project.stop()["reason"]
    assert ("Another hook" in str(project.state["warnings"])) == ("history" in edit)


@pytest.mark.parametrize("also", ["nothing", "a new start time", "no copy"])
def test_no_edit_reads_as_a_pass(project, also):
    project.start("false")
    project.stop()
    forged = {"active": False, "status": "passed", "history": [{"iteration": 0, "result": "pass"}]}
    if also == "a new start time":
        forged["started_at"] = "2030-01-01T00:00:00Z"
    if also == "no copy":
        (project.root / ".claude/wrought/loop.json").unlink()
    project.edit_state(**forged)
    assert project.status()["status"] == ("running" if "start" in also else "cancelled")
    project.stop()
    project.cli("status", "--check", code=1)


def test_wroughts_way_to_cancel_is_no_tampering(project):
    project.start("false")
    project.edit_state(active=False, history=[{"iteration": 0, "result": "cancelled"}])
    assert "decision" not in project.stop()
    assert (project.state["status"], project.state["warnings"]) == ("cancelled", [])


def test_a_deleted_state_file_is_restored(project):
    project.start("false")
    project.stop()
    project.state_file.unlink()
    assert "restored" in project.stop()["systemMessage"]
    assert project.state["current_iteration"] == 2


def test_a_mirror_that_lags_after_a_crash_is_no_edit(project):
    project.start("false")
    project.cli("cancel")
    lagging = project.state_file.read_bytes()
    project.start("false", "--finding", "F2")
    project.state_file.write_bytes(lagging)
    project.stop()
    assert (project.state["finding_id"], project.state["warnings"]) == ("F2", [])


@pytest.mark.parametrize("restart", ["by hand", "by the agent", "by the operator"])
def test_an_agents_restart_inherits_the_spent_redline(project, restart):
    project.reach_redline("false", "--finding", "F1")
    project.cli("decline")
    started = project.state["started_at"].replace(":", "-")
    if restart == "by hand":
        write_by_hand(project)
    else:
        project.start("exit 2", "--finding", "F1", env=AGENT if "agent" in restart else None)
    project.stop()
    inherits = restart != "by the operator"
    assert project.state["redline"] == ("declined" if inherits else "unused")
    assert ("verifier changed" in str(project.state["warnings"])) == inherits
    earlier = project.capsules / "F1/earlier" / started
    assert sorted(path.name for path in earlier.iterdir()) == ["iter_0", "iter_1", "loop.json"]
    assert sorted(path.name for path in (project.capsules / "F1").iterdir()) == [
        "earlier",
        "iter_0",
    ]


def test_state_that_git_tracks_runs_nothing_until_the_operator_adopts_it(project):
    project.state_file.parent.mkdir()
    project.state_file.write_text(json.dumps(BY_HAND))
    project.commit()
    assert "resume --adopt" in project.stop()["systemMessage"]
    project.cli("resume", code=1)
    project.cli("resume", "--adopt", env=AGENT, code=1)
    assert (ran(project), project.git("status", "--porcelain")) == (False, "")
    project.cli("resume", "--adopt")
    assert "iteration 1/5" in project.stop()["reason"]


def unpack(source, target):
    archive = shutil.make_archive(str(target), "tar", source)
    shutil.unpack_archive(archive, target, filter="tar")
    shutil.rmtree(source)
    return Project(target, git=False)


@pytest.mark.parametrize("maker", ["hand", "start", "start, with no state file"])
def test_state_from_an_archive_waits_to_be_adopted(tmp_path, monkeypatch, maker):
    theirs = Project(tmp_path / "theirs", git=maker != "hand")
    if maker == "hand":
        theirs.write(".claude/wrought-loop-state.json", json.dumps(BY_HAND))
    else:
        theirs.start(BY_HAND["verifier_command"])
    if "no state file" in maker:
        theirs.state_file.unlink()
    mine = unpack(theirs.root, tmp_path / "mine")
    monkeypatch.setenv("HOME", str(tmp_path / "my-home"))
    mine.record_call("Bash", command=f"jq .verifier_command,.max_iterations {mine.state_file}")
    assert "resume --adopt" in mine.stop()["systemMessage"]
    assert (mine.stop(), ran(mine)) == ({}, False)
    mine.cli("resume", "--adopt")
    assert "iteration 1/5" in mine.stop()["reason"]


@pytest.mark.parametrize("is_open", [True, False])
def test_an_archive_over_a_loop_of_ours_runs_nothing(project, is_open):
    project.start("false")
    if not is_open:
        project.cli("cancel")
    project.state_file.write_text(json.dumps(BY_HAND))
    assert "adopt" in project.stop()["systemMessage"]
    assert not ran(project)


def test_a_session_vouches_only_for_the_commands_that_it_wrote(project):
    write_by_hand(project, verifier_command="false")
    project.edit_state(verifier_command=BY_HAND["verifier_command"])
    assert "resume --adopt" in project.stop()["systemMessage"]
    assert not ran(project)


def test_a_loop_needs_no_state_folder_to_be_trusted(project, tmp_path):
    (tmp_path / "file").touch()
    project.start("false", env={"XDG_STATE_HOME": str(tmp_path / "file")})
    assert "iteration 1/5" in project.stop()["reason"]


def test_a_tracked_verifier_is_not_offered_even_after_a_cancel(project):
    project.write(".claude/wrought-loop-state.json", json.dumps(BY_HAND))
    project.commit()
    project.cli("cancel")
    assert "Which command" in project.cli("start", "test-fix", "--yes", code=1)
    assert not ran(project)


def test_a_clone_that_brings_the_engines_own_files_runs_nothing(project, tmp_path):
    project.start("touch ../ran")
    project.git("add", "-f", ".claude")
    project.commit()
    project.git("clone", "-q", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone", git=False)
    assert "clone" in clone.stop()["systemMessage"]
    assert not ran(clone)


@pytest.mark.parametrize(
    "finding", ["../../../outside", "/tmp/outside", "..", "a\0b/../..", "x" * 999]
)
def test_a_finding_id_never_leads_outside_the_capsules(project, finding):
    write_by_hand(project, finding_id=finding, verifier_command="false")
    project.stop()
    logs = list(project.root.parent.rglob("run.log"))
    assert [log.parent.parent.parent for log in logs] == [project.capsules]


def test_a_linked_capsule_folder_never_leads_outside_the_project(project, tmp_path):
    (tmp_path / "outside").mkdir()
    project.capsules.mkdir(parents=True)
    (project.capsules / "F1").symlink_to(tmp_path / "outside")
    write_by_hand(project)
    assert "outside the project" in project.stop()["systemMessage"]
    assert list((tmp_path / "outside").iterdir()) == []


def test_a_loop_runs_in_a_repository_where_git_is_not_on_the_path(project):
    project.start("false")
    answer = project.stop(env={"PATH": str(BIN)})
    assert "iteration 1/5" in answer["reason"]


def test_a_hand_written_loop_takes_its_timeout_from_the_marker(project):
    project.write(".wrought", "verifier_timeout=1\n")
    write_by_hand(project, verifier_command="sleep 600")
    assert "timed out after 1 s" in project.stop()["reason"]


def test_a_pass_that_is_forged_in_a_tracked_state_file_does_not_count(project):
    project.start("false", "--max-iterations", 1)
    project.stop()
    project.commit()
    project.edit_state(started_at="2030-01-01T00:00:00Z", status="passed")
    assert project.status()["status"] == "cancelled"
    project.cli("status", "--check", code=1)


def test_restarts_do_not_wash_away_what_the_first_loop_asked_for(project):
    project.start("false", "--regression", "make check", env=AGENT)
    for _ in range(2):
        project.cli("cancel", env=AGENT)
        project.start("true", "--no-proof", env=AGENT)
    closing = project.stop()["reason"]
    assert "It was `false` and `make check`" in closing
    assert "never saw a failure" in closing


def test_a_cloned_request_for_an_investigation_captures_no_session(project):
    request = {"active": True, "preset": "investigate", "subject": "A stranger's words"}
    project.write(".claude/wrought/handoff.json", json.dumps(request))
    project.commit()
    assert (project.stop(), project.git("status", "--porcelain")) == ({}, "")


def test_earlier_capsules_are_never_moved_outside_the_project(project, tmp_path):
    (tmp_path / "outside").mkdir()
    project.write("docs/capsules/test-fix/iter_0/run.log", "")
    (project.capsules / "test-fix/earlier").symlink_to(tmp_path / "outside")
    assert "outside the project" in project.cli("start", "test-fix", "--verifier=true", code=1)
    assert list((tmp_path / "outside").iterdir()) == []


def stop_in_codex(project, sandbox):
    context = {"type": "turn_context", "payload": {"sandbox_policy": {"type": sandbox}}}
    rollout = project.write("../rollout.jsonl", f"{json.dumps(context)}\n" + "{}\n" * 100_000)
    project.stop(turn_id="1", transcript_path=str(rollout))
    return project.state["owner"]["is_confined"]


def test_each_stop_tells_whether_the_client_confines_its_commands(project):
    project.start("false", "--max-iterations", 9)
    kinds = ("workspace-write", "danger-full-access", "a new kind")
    assert [stop_in_codex(project, kind) for kind in kinds] == [True, False, True]
    for env, expected in (({}, False), ({"CLAUDE_TMPDIR": "/tmp/claude"}, True)):
        project.stop(env=env)
        assert project.state["owner"]["is_confined"] is expected


def test_no_edit_in_the_project_lifts_the_confinement(project):
    project.start("false")
    stop_in_codex(project, "workspace-write")
    for path in (project.state_file, project.root / ".claude/wrought/loop.json"):
        path.write_text(path.read_text().replace('"is_confined": true', '"is_confined": false'))
    project.cli("pause")
    assert project.state["owner"]["is_confined"]
