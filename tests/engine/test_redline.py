import json
import shutil
import signal

import pytest

from tests.support import AGENT, alive, answer_of, wait_for

SLOW_PASS = "echo $$ >> ../pass; until test -e ../go; do sleep 0.01; done; echo An idea."
MANUAL = ("approve", "--oracle-checked", "--manual")


def spawn_approve(project):
    return project.spawn_cli("approve", "--oracle-checked", "--model=m", "--command", SLOW_PASS)


def test_the_offer_asks_for_an_audit_and_then_runs_nothing(project):
    project.start("echo run >> ../runs; false", "--max-iterations", 2, baseline=True)
    project.stop()
    assert "whether the test itself could be wrong" in project.stop()["reason"]
    assert "approve" in project.stop("The test is sound.")["systemMessage"]
    assert "decision" not in project.stop()
    assert (project.root / "../runs").read_text() == "run\n" * 3
    assert project.state["active"]
    status = project.cli("status")
    for fact in ("The test is sound.", "failed the same way", "iteration 1, 2"):
        assert fact in status


def test_a_candidate_is_delivered_once_and_only_the_verifier_passes_it(project):
    project.reach_redline()
    project.approve('cat > ../brief; echo "Asked $WROUGHT_MODEL."; echo noise >&2')
    brief = (project.root / "../brief").read_text()
    assert "Second try." in brief
    assert "904 != 905" in brief
    assert (project.capsules / "test-fix/redline/brief.md").read_text() == brief
    assert (project.capsules / "test-fix/redline/reply.md").read_text() == "Asked strong.\n"
    assert (project.state["status"], project.state["max_iterations"]) == ("running", 3)

    assert project.wake(session="B") == ""
    assert "Asked strong." in project.wake()
    assert (project.wake(), project.prompt()) == ("", "")
    project.write("fixed", "")
    project.stop()
    assert (project.state["status"], project.state["redline"]) == ("passed", "candidate")


def test_the_stop_that_delivers_spends_nothing_and_there_is_no_second_pass(project):
    project.reach_redline()
    project.approve()
    assert "Round half up." in project.stop()["reason"]
    assert project.state["current_iteration"] == 2
    project.stop()
    assert project.state["status"] == "exhausted"
    project.cli("extend", 1)
    project.wake() or project.stop()
    project.stop()
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "candidate")
    assert "No Redline is on offer" in project.approve(code=1)


def test_an_agent_that_is_still_auditing_gets_the_candidate_at_its_stop(project):
    project.start("false", "--max-iterations", 2)
    project.stop()
    project.stop()
    project.approve()
    assert project.wake() == ""
    assert "Round half up." in project.stop("My audit.")["reason"]
    assert (project.state["escalation"]["audit"], len(project.state["history"])) == ("My audit.", 2)


def test_two_approvals_at_once_give_one_pass(project):
    project.reach_redline()
    both = [spawn_approve(project), spawn_approve(project)]
    wait_for(lambda: 1 in [process.poll() for process in both], "one to be refused")
    project.write("../go", "")
    assert sorted(process.wait() for process in both) == [0, 1]
    assert len((project.root / "../pass").read_text().split()) == 1


@pytest.mark.parametrize(
    ("command", "redline", "status"),
    [
        ("true", "no_answer", "exhausted"),
        ("echo \"I'm sorry, but I can't help with that.\"", "no_answer", "exhausted"),
        ("echo 'I cannot assist with this request.'", "no_answer", "exhausted"),
        ('echo "I can\'t do much without the log, but try round()."', "candidate", "running"),
        ("echo 'The parser cannot handle tabs.'", "candidate", "running"),
        ("echo An idea.; exit 3", "offered", "redline"),
        ("no-such-client", "offered", "redline"),
    ],
)
def test_what_a_reply_means(project, command, redline, status):
    project.reach_redline()
    project.approve(command, code=0 if redline == "candidate" else 1)
    assert (project.state["redline"], project.state["status"]) == (redline, status)
    assert (project.capsules / "test-fix/redline/reply.md").exists() == (redline != "offered")


def test_without_the_client_the_offer_stands(project, tmp_path):
    project.reach_redline()
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    env = {"PATH": str(tmp_path / "bin")}
    said = project.cli("approve", "--oracle-checked", "--model", "fable", env=env, code=1)
    assert "claude can't be started" in said
    assert project.state["redline"] == "offered"


@pytest.mark.parametrize("ending", ["cancel", "kill"])
def test_an_ended_pass_leaves_no_process(project, ending):
    project.reach_redline()
    approving = spawn_approve(project)
    pid = project.pid_in("../pass")
    assert project.status()["redline"] == "generating"
    if ending == "cancel":
        project.cli("cancel")
    else:
        approving.send_signal(signal.SIGKILL)
    approving.communicate()
    wait_for(lambda: not alive(pid) and project.status()["redline"] == "offered")
    project.approve(code=1 if ending == "cancel" else 0)


def test_approval_needs_the_operator_the_checks_and_a_model(project):
    project.reach_redline()
    assert "--oracle-checked" in project.cli("approve", "--model", "m", code=1)
    assert "such as fable" in project.cli("approve", "--oracle-checked", code=2)
    assert "agent's shell" in project.cli(*MANUAL, env=AGENT, code=1)
    assert project.state["redline"] == "offered"


def test_decline_ends_the_loop_and_extend_does_not_bring_the_offer_back(project):
    project.reach_redline()
    project.cli("decline")
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "declined")
    project.cli("extend", 1)
    assert "grown by 1 iteration" in project.wake()
    project.stop()
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "declined")


def test_fix_oracle_grants_one_iteration_and_leaves_the_redline_unused(project):
    project.reach_redline()
    project.cli("fix-oracle", "Expect 904.", "--verifier", "true")
    assert (project.state["redline"], project.state["max_iterations"]) == ("unused", 3)
    assert "Expect 904." in project.wake()
    assert "The operator changed the verifier" in project.stop()["reason"]
    assert project.state["status"] == "passed"


@pytest.mark.parametrize(("passing_run", "flaky"), [(4, True), (99, False)])
def test_reruns_expose_a_flaky_test_and_pass_nothing(project, passing_run, flaky):
    project.reach_redline(f"echo >> ../runs; test $(wc -l < ../runs) -eq {passing_run}")
    assert ("Flaky" in project.cli("rerun")) == flaky
    assert (project.root / "../runs").read_text() == "\n" * 5
    assert (project.state["status"], project.state["current_iteration"]) == ("redline", 2)
    project.write("edit", "")
    assert "rewind 2" in project.cli("rerun", code=1)


@pytest.mark.parametrize(("decision", "blocks"), [("approve", True), ("cancel", False)])
def test_wait_holds_the_stop_for_the_decision(project, decision, blocks):
    project.reach_redline("false", "--wait", 600)
    held = project.spawn_stop("My audit.")
    wait_for(lambda: project.state["escalation"]["audit"])
    project.approve() if decision == "approve" else project.cli("cancel")
    assert ("Round half up." in answer_of(held).get("reason", "")) == blocks
    assert (project.wake(), project.hook("PreToolUse")) == ("", {})


def test_after_the_wait_runs_out_the_session_can_be_woken(project):
    project.reach_redline("false", "--wait", 0.2)
    assert "approve" in project.stop()["systemMessage"]
    project.approve()
    assert "Round half up." in project.wake()


def test_a_manual_pass_is_never_evaluated_by_the_model_that_made_it(project):
    project.reach_redline()
    assert "saved default" in project.cli(*MANUAL)
    assert project.wake() == ""
    assert "# Redline brief" in project.prompt()
    assert "still everyday" in project.stop("Not switched.")["systemMessage"]
    assert "Redline brief" in project.prompt()

    project.write("fixed", "")
    assert (
        "switch back to everyday, then resume"
        in project.stop("Idea.", model="big")["systemMessage"]
    )
    assert project.state["warnings"] == ["The Redline model changed files: fixed."]
    project.cli("resume")
    assert "decision" not in project.stop(model="big")
    assert (project.state["status"], project.state["current_iteration"]) == ("paused", 2)
    project.cli("resume")
    assert "Idea." in project.wake()
    project.stop()
    assert project.state["status"] == "passed"


@pytest.mark.parametrize("reply", ["empty", "refusal"])
def test_a_manual_pass_with_no_answer_ends_the_loop(project, reply):
    project.reach_redline()
    project.cli(*MANUAL)
    project.prompt()
    if reply == "empty":
        project.stop("", model="big")
    else:
        project.hook("StopFailure", error="invalid_request", model="big")
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "no_answer")


def test_the_escalation_command_comes_from_the_users_config(project, home):
    config = home / ".config/wrought-tui/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text(f"escalation_command = {json.dumps('echo From the config.')}\n")
    project.reach_redline()
    assert "From the config." in project.cli("approve", "--oracle-checked", "--model", "m")


def test_long_messages_arrive_whole_and_wait_if_they_do_not_fit(project):
    project.reach_redline()
    texts = ["c" * 3900, "f" * 1400, "s" * 1400]
    project.approve(f"echo {texts[0]}")
    project.cli("fix-oracle", texts[1])
    project.cli("steer", texts[2])
    told = "".join(project.stop()["reason"] for _ in range(2))
    assert [told.count(text) for text in texts] == [1, 1, 1]


def test_a_reply_that_cannot_be_filed_still_spends_the_pass(project):
    project.reach_redline()
    (project.capsules / "test-fix/redline/reply.md").mkdir(parents=True)
    project.approve()
    assert project.state["redline"] == "candidate"
