"""Each row of the stop table, through the gate and the hook."""

import pytest

from tests.support import AGENT, BIN, answer_of, wait_for

COUNTED = "echo run >> ../runs; "
WAITS = "echo $$ > ../pid; until test -e ../go; do sleep 0.01; done; "


def runs(project):
    path = project.root.parent / "runs"
    return len(path.read_text().split()) if path.exists() else 0


def test_fail_fail_pass_then_one_closing_note(project):
    project.start(COUNTED + "echo 'error: 904 != 905'; test -e fixed")

    first = project.stop("Tried rounding.")
    assert first["decision"] == "block"
    assert "904 != 905" in first["reason"]
    again = project.stop("All tests pass!", stop_hook_active=True)
    assert again["reason"].startswith("Same failure as iteration 1: change the hypothesis.")

    project.write("fixed", "")
    closing = project.stop("Fixed.")["reason"]
    assert "after 3 iterations" in closing
    assert "docs/capsules/test-fix/" in closing
    assert "decision" not in project.stop("It is verified.")
    assert project.stop() == {}

    status = project.status()
    assert (status["status"], status["closing_note"]) == ("passed", "It is verified.")
    assert [row["result"] for row in status["history"]] == ["fail", "fail", "pass"]
    assert (runs(project), status["warnings"]) == (5, []), "three iterations, and two checks"
    log = (project.capsules / "test-fix/iter_0/run.log").read_text()
    assert log.startswith("## Fix summary\n\nTried rounding.\n\n## Verifier result\n\n$ echo run")
    assert log.endswith("904 != 905\n\nVerdict: The verifier failed (exit 1).\n")
    assert (project.capsules / "test-fix/loop.json").exists()
    project.cli("status", "--check")


def test_the_last_attempt_is_verified(project):
    project.start("test -e fixed", "--max-iterations=2")
    project.stop()
    project.write("fixed", "")
    project.stop()
    assert project.status()["status"] == "passed"


@pytest.mark.parametrize("git", [True, False])
def test_different_failures_end_exhausted_without_redline(project, git):
    if not git:
        (project.root / ".git").rename(project.root.parent / "no-git")
    project.start("cat message; false", "--max-iterations", 3)
    for name in ("KeyError", "TypeError", "ValueError"):
        project.write("message", f"{name}: went wrong\n")
        answer = project.stop()
    assert "do not claim a fix" in answer["reason"]
    assert "decision" not in project.stop("The rounding remains.")
    status = project.status()
    assert (status["status"], status["redline"]) == ("exhausted", "unused")
    assert status["closing_note"] == "The rounding remains."
    assert any("no diffs" in warning for warning in status["warnings"]) == (not git)
    project.cli("status", "--check", code=1)


def test_a_verifier_that_cannot_start_costs_nothing_and_pauses_the_second_time(project):
    project.start("no-such-runner")
    assert "cannot run" in project.stop()["reason"]
    assert project.state["status"] == "running"
    assert "paused" in project.stop()["reason"]
    assert "resume" in project.stop()["systemMessage"]
    status = project.status()
    assert (status["status"], status["current_iteration"], status["history"]) == ("paused", 0, [])
    assert (project.capsules / "test-fix/iter_0/unfinished/run.log").exists()


def test_the_verifier_runs_from_the_root_with_pipefail_no_stdin_and_starts_path(project):
    tool = project.write("tools/check", '#!/bin/sh\necho "$PWD $VIRTUAL_ENV <$(cat)>"; exit 3\n')
    tool.chmod(0o755)
    env = {"PATH": f"{tool.parent}:/usr/bin:/bin", "VIRTUAL_ENV": "/the/venv"}
    project.start("check | cat", env=env)
    reason = project.stop(cwd=tool.parent, env={"CLAUDE_PROJECT_DIR": str(tool.parent)})["reason"]
    assert "exit 3" in reason
    assert f"{project.root} /the/venv <>" in reason


def test_another_session_passes_untouched_and_status_says_so(project):
    project.start(COUNTED + "false", env=AGENT)
    before = project.state_file.read_bytes()
    assert project.stop(session="B") == {}
    assert (runs(project), project.state_file.read_bytes()) == (0, before)
    assert "Ignored 1 stop from other sessions, last from B" in project.cli("status")


def test_the_first_session_to_stop_takes_an_unowned_loop_and_learns_its_task(project):
    project.start("false")
    assert "Make the verifier pass" in project.stop(session="A")["reason"]
    assert project.stop(session="B") == {}
    assert "Make the verifier pass" not in project.stop(session="A")["reason"]


def test_background_tasks_with_an_unchanged_tree_cost_nothing(project):
    project.start(COUNTED + "false")
    tasks = [{"id": "1", "type": "shell", "status": "running"}]
    assert "background task runs" in project.stop(background_tasks=tasks)["systemMessage"]
    assert runs(project) == 0
    assert project.status()["needs_you"]
    project.prompt()
    assert "background task" not in project.state["reason"]
    project.write("edit", "")
    assert project.stop(background_tasks=tasks)["decision"] == "block"


def test_an_owed_note_expires_at_the_next_prompt(project):
    project.start("true")
    project.stop()
    project.prompt("Now something else.")
    assert project.stop("About something else.") == {}
    assert project.status()["closing_note"] == ""


def test_edits_after_a_pass_are_flagged_but_the_verifiers_own_files_are_not(project):
    project.start("date +%N > artefact; test -e fixed")
    project.write("fixed", "")
    project.stop()
    project.write("late.py", "x = 1\n")
    project.stop()
    assert project.status()["warnings"] == ["Files changed since verified: late.py."]


def test_the_log_grows_while_the_verifier_runs(project):
    project.start("echo first$((1+1)); " + WAITS)
    hook = project.spawn_stop()
    log = project.capsules / "test-fix/iter_0/run.log"
    wait_for(lambda: log.exists() and "first2" in log.read_text())
    assert project.status()["status"] == "verifying"
    project.write("../go", "")
    assert "passed" in answer_of(hook)["reason"]


@pytest.mark.parametrize(("ending", "status"), [("false", "paused"), ("true", "passed")])
def test_a_pause_during_a_run_takes_effect_after_it(project, ending, status):
    project.start(WAITS + ending)
    hook = project.spawn_stop()
    project.pid_in("../pid")
    project.cli("pause")
    project.write("../go", "")
    assert ("decision" in answer_of(hook)) == (status == "passed")
    assert (project.state["status"], project.state["current_iteration"]) == (status, 1)
    if status == "paused":
        project.cli("resume")
        assert "iteration 1/5" in project.wake()


def test_a_stop_during_the_baseline_waits_and_is_then_verified(project):
    starting = project.spawn_cli("start", "test-fix", "--verifier", WAITS + "false")
    project.pid_in("../pid")
    hook = project.spawn_stop()
    project.write("../go", "")
    assert "iteration 1/5" in answer_of(hook)["reason"]
    assert "Baseline: the verifier failed" in starting.communicate()[0]


def test_twin_registrations_make_one_iteration_of_each_stop(project):
    project.start(COUNTED + "false")
    for count, order in enumerate([("plugin", "project"), ("project", "plugin")] * 2, start=1):
        answers = [project.stop(argv=[BIN / "wrought-tui-hook", "--as", name]) for name in order]
        assert ["decision" in answer for answer in answers] == [True, False]
        assert runs(project) == count


@pytest.mark.parametrize("content", [None, "", '{"type": "assistant", "message": {"usage"'])
def test_the_transcript_has_no_say_in_the_verdict(project, content):
    transcript = project.root.parent / "transcript.jsonl"
    if content is not None:
        transcript.write_text(content)
    project.start("false")
    assert project.stop(transcript_path=str(transcript))["decision"] == "block"


def test_hostile_output_arrives_as_short_plain_text(project):
    noise = r"""printf 'error: \0 \033]0;title\a \033[31m"\\ \377\376\n'"""
    project.start(f"{noise}; head -c 140000 /dev/zero | tr '\\0' x; false")
    reason = project.stop("\x1b[2J\ud800")["reason"]
    assert len(reason) <= 6000
    assert not {"\0", "\x1b", "\a"} & set(reason + project.cli("status") + project.cli("report"))


def test_a_secret_reaches_neither_the_agent_nor_a_file(project):
    secret = "hunter2-" + "correct-horse"
    in_two_writes = 'printf "error: ${DB_PASSWORD:0:9}"; sleep 0.1; echo "${DB_PASSWORD:9}"; false'
    project.start(in_two_writes, env={"DB_PASSWORD": secret})
    project.write("settings.py", f"PASSWORD = '{secret}'\n")
    answer = project.stop(f"I used {secret}.", env={"DB_PASSWORD": secret})
    assert "error: [masked]" in answer["reason"]
    written = [*project.capsules.rglob("*.*"), project.state_file]
    assert not [path for path in written if secret in path.read_text()]
    assert "[masked]" in (project.capsules / "test-fix/iter_0/changes.diff").read_text()


def test_a_project_path_with_spaces_quotes_and_accents(project):
    project = type(project)(project.root / "a b" / "ü's")
    project.start("true")
    assert "passed" in project.stop()["reason"]


def test_a_secret_stays_out_of_reports_when_coloured_and_out_of_the_brief(project):
    env = {"DB_PASSWORD": "hunter2-" + "correct-horse"}
    verifier = 'echo "error: $DB_PASSWORD" | grep --color=always correct; false'
    project.start(verifier, "--max-iterations", 2)
    project.write("settings.py", env["DB_PASSWORD"])
    project.stop(env=env)
    assert env["DB_PASSWORD"] not in project.cli("report") + project.state_file.read_text()
    project.stop(env=env)
    project.approve("sed '/^## End of the last log/,$d' > ../brief; echo An idea.")
    brief = (project.root / "../brief").read_text()
    assert "+[masked]" in brief
    assert env["DB_PASSWORD"] not in brief


def test_an_edit_while_the_verifier_runs_is_flagged(project):
    project.write("shop.py", "good\n")
    project.commit()
    project.start("grep good shop.py; touch artefact{1..40}; " + WAITS)
    hook = project.spawn_stop()
    project.pid_in("../pid")
    project.write("shop.py", "broken\n")
    project.write("../go", "")
    assert "changed while the verifier ran: shop.py" in answer_of(hook)["reason"]


def test_fewer_failures_are_progress_although_the_agent_commits(project):
    project.start("python -m pytest -q -p no:cacheprovider", "--max-iterations", 3)
    test = "import pytest, shop\n@pytest.mark.parametrize('n', range(3))\n"
    project.write(
        "test_shop.py", test + "def test_n(n):\n    if n >= shop.DONE:\n        raise OSError\n"
    )
    for done in range(3):
        project.write("shop.py", f"DONE = {done}\n")
        project.commit()
        reason = project.stop()["reason"]
    assert reason.startswith("Fixed: test_shop.py::test_n[1]")
    assert (project.state["status"], project.state["redline"]) == ("exhausted", "unused")


def test_an_interrupted_baseline_still_gives_the_agent_its_task(project):
    starting = project.spawn_cli("start", "test-fix", "--verifier", WAITS)
    project.pid_in("../pid")
    starting.terminate()
    assert "Make the verifier pass" in starting.communicate()[0]
    assert project.status()["warnings"] == ["The baseline was interrupted."]
