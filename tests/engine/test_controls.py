import json
import os
import subprocess

import pytest

from tests.support import AGENT, wait_for


def context(answer):
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize(
    "command",
    [
        "pause",
        "resume",
        "steer x",
        "extend 1",
        "rewind 0",
        "fix-oracle x",
        "decline",
        "handover",
        "rerun",
    ],
)
def test_an_agent_may_not_use_the_operators_controls(project, command):
    project.start("false", env=AGENT)
    before = project.state
    assert "agent's shell" in project.cli(*command.split(), env=AGENT, code=1)
    assert project.state == before


@pytest.mark.parametrize(("env", "by"), [(AGENT, "agent"), (None, "operator")])
def test_cancel_records_who_asked_and_only_the_operators_halts(project, env, by):
    project.start("false", env=AGENT)
    project.cli("cancel", env=env)
    assert project.status()["cancelled_by"] == by
    assert project.hook("PreToolUse", session="B") == {}
    assert (project.hook("PreToolUse").get("continue") is False) == (by == "operator")
    assert project.hook("PreToolUse") == {}
    assert "already ended" in project.cli("cancel", code=1)
    assert "already ended" in project.cli("extend", 1, code=1)


def test_a_halt_never_reaches_the_users_next_prompt(project):
    project.start("false", env=AGENT)
    project.cli("cancel")
    project.prompt("Something else.")
    assert project.hook("PreToolUse") == {}


@pytest.mark.parametrize("way", ["tool", "stop", "prompt"])
def test_a_steer_note_arrives_exactly_once(project, way):
    ways = {
        "tool": lambda: context(project.hook("PreToolUse")),
        "stop": lambda: project.stop()["reason"],
        "prompt": project.prompt,
    }
    project.start("false", env=AGENT)
    project.cli("steer", "Mind the tax.")
    assert project.hook("PreToolUse", agent_id="helper") == {}
    assert "Mind the tax." in ways[way]()
    assert not any("Mind the tax." in later() for later in ways.values())


def test_a_paused_loop_lets_the_agent_go_and_resume_wakes_it(project):
    project.start("false", env=AGENT)
    project.cli("pause")
    assert "decision" not in project.stop()
    project.cli("steer", "Mind the tax.")
    assert project.wake() == ""
    project.cli("resume")
    assert "Mind the tax." in project.wake()
    assert project.state["current_iteration"] == 0


@pytest.mark.parametrize(
    ("event", "fields", "reason"),
    [
        ("Notification", {"notification_type": "permission_prompt"}, "permission"),
        ("StopFailure", {"error": "rate_limit"}, "rate_limit"),
        ("SessionEnd", {"reason": "clear"}, "/clear"),
    ],
)
def test_a_waiting_agent_shows_as_the_reason_until_it_moves(project, event, fields, reason):
    project.start("false", env=AGENT)
    project.hook(event, **fields)
    assert reason in project.status()["reason"]
    project.hook("PostToolUse")
    assert reason not in project.status()["reason"]


@pytest.mark.parametrize("named", [(), ("B",)])
def test_handover_gives_the_task_to_the_new_session_only(project, named):
    project.start("echo 'error: 904'; false", env=AGENT)
    project.stop()
    project.cli("handover", *named)
    assert project.stop(session="A") == {}
    told = project.prompt(session="B")
    assert "Make the verifier pass" in told
    assert "error: 904" in told
    assert "iteration 2/5" in project.stop(session="B")["reason"]


def test_rewind_restores_files_can_be_undone_and_tells_the_agent(project):
    code = project.write("code.py", "start\n")
    project.commit()
    project.start("false", env=AGENT)
    code.write_text("one\n")
    project.stop()
    code.write_text("two\n")
    extra = project.write("extra.py", "new\n")
    project.commit()
    project.stop()
    code.write_text("unsaved\n")
    diff = (project.capsules / "test-fix/iter_1/changes.diff").read_text()
    assert "-one\n+two" in diff
    assert "run.log" not in diff
    assert "pause" in project.cli("rewind", 1, code=1)

    project.cli("pause")
    head = project.git("rev-parse", "HEAD")
    assert "rewind --undo" in project.cli("rewind", 1)
    assert (code.read_text(), extra.exists()) == ("one\n", False)
    project.cli("rewind", "--undo")
    assert (code.read_text(), extra.exists()) == ("unsaved\n", True)
    project.cli("rewind", 0)
    assert (code.read_text(), project.git("rev-parse", "HEAD")) == ("start\n", head)
    assert "Choose from 0 to 2" in project.cli("rewind", 7, code=1)
    assert "rewound to the start" in project.prompt()


def test_notify_runs_once_for_each_need_and_ending_with_the_text_as_data(project, home):
    told = home / "told"
    config = home / ".config/wrought-tui/config.toml"
    config.parent.mkdir(parents=True)
    command = f'echo "$WROUGHT_STATUS: $(cat)" >> {told}'
    config.write_text(f"notify_command = {json.dumps(command)}\n")
    project.reach_redline("false", "--finding", "$(touch pwned)")
    project.stop()
    project.cli("decline")
    wait_for(lambda: told.exists() and "exhausted" in told.read_text())
    lines = told.read_text().splitlines()
    assert [line.partition(":")[0] for line in lines] == ["redline", "exhausted"]
    assert "$(touch pwned)" in lines[0]
    assert not (project.root / "pwned").exists()


def test_a_loop_turns_stale_when_its_agent_is_gone_or_silent(project):
    transcript = project.write("../transcript.jsonl", "")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as client:
        project.start("false")
        project.stop(transcript_path=str(transcript), env={"CLAUDE_PID": str(client.pid)})
        assert project.status()["warnings"] == []
        os.utime(transcript, (1, 1))
        assert "ten minutes" in project.status()["warnings"][0]
    assert "process is gone" in project.status()["warnings"][0]


def test_the_first_attempt_can_turn_stale_too(project, home):
    transcript = home / ".claude/projects/-shop/A.jsonl"
    transcript.parent.mkdir(parents=True)
    transcript.touch()
    assert "No hook seems to be registered" in project.start("false", env=AGENT)
    os.utime(transcript, (1, 1))
    assert "stale" in project.status()["warnings"][0]


def test_a_note_that_the_last_message_has_no_room_for_is_not_lost_in_silence(project):
    project.start("false", "--max-iterations", 1, env=AGENT)
    for letter in "abcd":
        project.cli("steer", letter * 1500)
    feedback = project.stop()["reason"]
    assert ("aaa" in feedback, "ddd" in feedback) == (True, False)
    assert "the agent never got it" in project.status()["warnings"][0]
