"""Every run sees the baseline's environment, and budget goes only on the code."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.support import AGENT, BIN, answer_of, wait_for
from wrought_tui.evidence.output.missing_runner import find_missing_runner
from wrought_tui.evidence.secrets.kinds import is_secret_variable
from wrought_tui.system.paths import project_state_folder


def test_a_run_has_starts_variables_and_none_of_the_clients(project):
    project.start("env > ../env; false", env={"SHOP_DB": "test", **AGENT})
    project.stop(env={"LATER": "1", "AI_AGENT": "x", "CLAUDE_CODE_MESSAGING_TOKEN": "t", **AGENT})
    seen = (project.root / "../env").read_text()
    assert "SHOP_DB=test\n" in seen
    assert not [name for name in ("LATER", "CLAUDE", "AI_AGENT") if name in seen]


def test_a_secret_is_kept_by_name_and_its_absence_pauses(project):
    secret = {"SHOP_TOKEN": "made-up-value-1234"}
    project.start('test -n "$SHOP_TOKEN" && test -e fixed', env=secret)
    saved = project_state_folder(project.root) / "environment.json"
    assert ("made-up" in saved.read_text(), saved.stat().st_mode & 0o777) == (False, 0o600)
    project.stop()
    assert (project.state["status"], project.state["history"]) == ("paused", [])
    assert "SHOP_TOKEN" in project.state["reason"]
    project.cli("resume")
    project.write("fixed", "")
    project.stop(env=secret)
    assert project.state["proof"] == "proven"


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("DB_PASSWORD", "short", True),
        ("DATABASE_URL", "postgres://shop:pw@db/shop", True),
        ("DATABASE_URL", "postgres://db/shop", False),
        ("USE_TOKEN", "true", False),
        ("SHOP_MODE", "test", False),
    ],
)
def test_which_variables_are_secret(name, value, secret):
    assert is_secret_variable(name, value) is secret


def test_a_test_cannot_act_as_the_operator_but_a_person_in_an_ide_can(project):
    project.start("wrought-tui extend 5")
    assert "WROUGHT_VERIFIER marks this" in project.stop()["reason"]
    assert "CLAUDE_CODE_SESSION_ID marks this" in project.cli("pause", env=AGENT, code=1)
    project.cli("pause", env={"CLAUDECODE": "1"})


def test_a_login_shells_path_loses_no_program(project):
    tool = project.write("../tools/shop-check", "#!/bin/sh\n")
    tool.chmod(0o755)
    project.start("shop-check")
    project.stop(env={"PATH": f"{os.environ['PATH']}:{tool.parent}"})
    assert project.state["status"] == "passed"


def test_a_missing_runner_costs_nothing_and_start_says_so(project):
    assert "cannot run (" in project.start("python -S -m pytest", baseline=True)
    assert "No module named pytest" in project.stop()["reason"]
    assert project.state["history"] == []


@pytest.mark.parametrize(
    ("command", "output", "missing"),
    [
        ("npm test", 'npm error Missing script: "test"', True),
        ("uv run pytest", "error: Failed to spawn: `pytest`", True),
        ("cargo nextest run", "error: no such command: `nextest`", True),
        ("make test", "make: *** No rule to make target 'test'.  Stop.", True),
        ("make test", "make: pytest: No such file\nmake: *** [Makefile:2: test] Error 127", True),
        ("make test", "make: *** No rule to make target 'a.o', needed by 'test'.  Stop.", False),
        ("pytest --cov", "pytest: error: unrecognized arguments: --cov", True),
        ("python -m shop", "/usr/bin/python: No module named shop", False),
        ("python t.py", "Traceback (most recent call last):\npython: No module named mypy", False),
        ("sh check.sh", "python: No module named pytest", False),
    ],
)
def test_a_missing_runner_is_told_from_a_failure(command, output, missing):
    assert bool(find_missing_runner(output, command)) is missing


def test_a_baseline_that_times_out_comes_with_advice(project):
    assert "a longer --timeout" in project.start("sleep 30", "--timeout", 0.1, baseline=True)


def test_the_time_in_which_the_hook_is_suspended_does_not_count(project):
    wait = "echo $$ > ../pid; until test -e ../go; do sleep 0.01; done"
    project.start(f"{wait}; seq 100000", "--timeout", 3, "--no-proof")
    hook = project.spawn_stop()
    project.pid_in("../pid")
    os.kill(hook.pid, signal.SIGSTOP)
    project.write("../go", "")
    past_the_timeout = time.monotonic() + 3.2
    wait_for(lambda: time.monotonic() > past_the_timeout)
    os.kill(hook.pid, signal.SIGCONT)
    answer_of(hook)
    assert project.state["status"] == "passed"


def test_a_fix_is_proven_although_the_verifier_runs_only_what_failed(project):
    project.write("shop.py", "TOTAL = 100")
    project.write(
        "test_shop.py", "import shop\ndef test_a(): assert shop.TOTAL < 99\ndef test_b(): ..."
    )
    project.start("python -m pytest -q --lf", baseline=True)
    project.write("shop.py", "TOTAL = 90")
    project.stop()
    assert project.state["proof"] == "proven"


def test_a_redline_says_that_the_agent_changed_nothing(project):
    project.reach_redline()
    assert "the agent changed nothing" in project.state["reason"]


def test_an_agent_that_never_arrives_or_fails_first_needs_the_operator(project):
    project.start("false")
    assert not project.status()["needs_you"]
    project.hook("StopFailure", error="rate_limit")
    assert project.status()["needs_you"]
    project.prompt()
    assert not project.status()["needs_you"]
    for path in (project.root / ".claude/wrought/loop.json", project.state_file):
        path.write_text(
            path.read_text().replace(project.state["started_at"], "2020-01-01T00:00:00Z")
        )
    assert "no agent has stopped" in project.status()["warnings"][-1]


def test_no_control_clears_a_permission_prompt(project):
    project.start("false", env=AGENT)
    project.hook("Notification", notification_type="permission_prompt", message="May I?")
    assert "in its own terminal" in project.cli("resume", code=1)
    assert project.status()["needs_you"]


def test_the_hook_answers_although_its_stdin_stays_open(project):
    project.start("false")
    hook = project.spawn([BIN / "wrought-tui-hook"], stdin=subprocess.PIPE)
    json.dump({"hook_event_name": "Stop", "session_id": "A"}, hook.stdin)
    hook.stdin.flush()
    assert hook.wait(60) == 0
    assert json.loads(hook.communicate()[0])["decision"] == "block"


def test_a_secret_inside_a_harmless_variable_is_not_written_down(project):
    variables = {
        "DATABASE_URL": "postgres://db/shop?password=made-up-1",
        "CONNECTION": "Server=db;Pwd=made-up-2;",
        "JAVA_OPTS": "-Xmx1g -Ddb.password=made-up-3",
        "HEADERS": "Authorization: Basic made-up-4",
        "SETTINGS": '{"client_secret": "made-up-5"}',
    }
    project.start("false", env={**variables, "PYTHONPATH": "/src/token:/src/secret"})
    saved = (project_state_folder(project.root) / "environment.json").read_text()
    assert ("made-up" in saved, set(json.loads(saved)["secrets"])) == (False, set(variables))


def test_the_secrets_of_env_files_and_of_the_command_reach_no_log_or_screen(project):
    project.write(".env", "export DB_PASSWORD='madeupone'\nMODE=development\nCONN=made-up-2 # Ours")
    project.write("api/.env.local", 'SIGNING="made-up-3"')
    project.write("check.sh", 'sed "s/.*=/got /" .env api/.env.local; echo "$PGPASSWORD"; false')
    said = project.start("PGPASSWORD=made-up-4 sh check.sh", baseline=True)
    said += project.stop()["reason"] + project.cli("status") + project.cli("report")
    said += "".join(path.read_text() for path in project.capsules.rglob("*.log"))
    assert "got development" in said
    assert ("madeupone" in said, "made-up" in said) == (False, False)
