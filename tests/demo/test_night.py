import json
import os
import time
from pathlib import Path

import psutil
import pytest

from tests.support import Project, alive, wait_for
from wrought_tui.demo.night import stage
from wrought_tui.demo.night.agent import BRINGS_A_NOTE
from wrought_tui.demo.night.stage import stage_night
from wrought_tui.demo.night.tasks import AUDIT
from wrought_tui.demo.shop import SUITE
from wrought_tui.errors import UserError
from wrought_tui.loop.messages import to_agent
from wrought_tui.loop.state import Loop
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.views.status import read_project
from wrought_tui.views.tasks import read_task


def read_tasks(shop):
    return {task["name"]: task for task in json.loads(shop.cli("status", "--json"))["tasks"]}


def read_loop(task):
    return read_project(Path(task["worktree"])).loops[0].loop


def wait_until_proven(shop, name):
    def is_ready():
        time.sleep(0.1)  # Reading without a pause would take a core from the night.
        found = read_task(TaskFiles.named(shop.root, name))
        return found.is_ready and found.state == "resting"

    wait_for(is_ready, f"the proof of {name}")
    task = read_tasks(shop)[name]
    assert (task["state"], task["loop"]["proof"]) == ("resting", "proven")


@pytest.fixture(autouse=True)
def users_client(tmp_path, monkeypatch):
    """A `claude` leads the PATH, and no test may start it."""
    client = tmp_path / "claude"
    client.write_text(f"#!/bin/sh\ntouch {tmp_path}/started\n")
    client.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    yield
    assert not (tmp_path / "started").exists()


def test_the_morning_has_each_kind_of_ending_and_the_operator_can_clear_it(home):
    with stage_night(pace=0, until_morning=True) as root:
        shop = Project(root, git=False)
        tasks = read_tasks(shop)
        loops = {name: read_loop(task) for name, task in tasks.items()}
        assert {name: loop.proof or loop.status for name, loop in loops.items()} == {
            "vat-rounding": "proven",
            "dedupe-rows": "proven",
            "csv-export": "proven",
            "login-500": "unproven",
            "tz-offset": "redline",
            "slow-search": "paused",
        }
        assert [row.outcome for row in loops["dedupe-rows"].history] == ["refused", "pass"]
        narrow = loops["vat-rounding"]
        assert [row.outcome for row in narrow.history] == ["refused", "pass"]
        assert (narrow.second_tests.passed, narrow.second_tests.failed_before) == (3, 2)
        assert loops["tz-offset"].escalation.audit == AUDIT
        assert "swallows every error" in tasks["login-500"]["loop"]["doubts"][0]
        assert tasks["slow-search"]["denials"] == 1
        assert all(task["loop"]["cost_usd"] > 0 for task in tasks.values())

        assert shop.cli("land").count("Landed on main") == 3
        shop.cli("extend", 1, "--loop", "login-500")
        shop.cli("resume", "--loop", "slow-search")
        shop.cli("approve", "--oracle-checked", "--model", "scripted", "--loop", "tz-offset")
        for name in ("login-500", "slow-search", "tz-offset"):
            wait_until_proven(shop, name)
        assert shop.cli("land").count("Landed on main") == 3
        for name, task in read_tasks(shop).items():
            counts = task["loop"]["second_tests"]
            assert (counts["failed"], counts["passed"] > 1) == (0, True), name
        assert not list(root.glob("*_more.py"))
        assert "except" not in (root / "login.py").read_text()
        suite = shop.spawn(SUITE.split())
        assert suite.communicate()[1].endswith("\nOK\n")
    assert not root.parent.exists()
    assert list(home.iterdir()) == []


def test_the_unproven_pass_can_be_accepted_and_landed_as_it_is(monkeypatch):
    monkeypatch.setattr(stage, "SCRIPTS", {"login-500": stage.SCRIPTS["login-500"]})
    with stage_night(pace=0, until_morning=True) as root:
        shop = Project(root, git=False)
        shop.cli("accept", "--loop", "login-500")
        shop.cli("land")
        assert "except Exception" in (root / "login.py").read_text()


def test_leaving_while_agents_work_leaves_no_process_and_no_file():
    already_running = set(psutil.Process().children(recursive=True))
    with stage_night(pace=1000) as root:
        shop = Project(root, git=False)
        wait_for(lambda: any(t["resume_command"] for t in read_tasks(shop).values()), "an agent")
        family = set(psutil.Process().children(recursive=True)) - already_running
    assert len(family) >= 4  # The run, a worker, its supervisor and its agent.
    assert [process.pid for process in family if alive(process.pid)] == []
    assert not root.parent.exists()


def test_the_agent_knows_each_message_that_brings_a_note():
    for prompt in (to_agent.relay_note("Look."), to_agent.ask_to_mend_test(Loop(), "Look.")):
        assert any(sign in prompt for sign in BRINGS_A_NOTE)


def test_it_stops_if_its_own_agent_could_not_run(monkeypatch):
    # A folder that is mounted noexec answers in the same way.
    access = os.access
    monkeypatch.setattr(
        os, "access", lambda path, mode: not str(path).endswith("bin/claude") and access(path, mode)
    )
    with pytest.raises(UserError, match="Set TMPDIR"), stage_night():
        pass
