"""Under any fault: never a pass, never silent, never an endless block, nothing lost or doubled."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

import psutil
import pytest

from tests.support import BIN, Project, alive, answer_of, wait_for
from tests.terminal import Terminal

HOOK = BIN / "wrought-tui-hook"


def only_message(answer):
    assert list(answer) == ["systemMessage"]
    return answer["systemMessage"]


def test_a_full_disk_while_the_log_grows(project):
    project.start("head -c 3000000 /dev/zero")
    limited = ["sh", "-c", 'ulimit -f 1000; exec "$0"', HOOK]
    assert "run.log" in only_message(project.stop(argv=limited))
    status = project.status()
    assert (status["status"], status["history"]) == ("running", [])
    assert "disk space" in status["reason"]


def test_a_full_disk_when_the_state_is_written(project):
    project.start("true")
    before = project.state_file.read_bytes()
    limited = ["sh", "-c", 'ulimit -f 1; exec "$0"', HOOK]
    assert "disk space" in only_message(project.stop(argv=limited))
    assert project.state_file.read_bytes() == before
    assert not list(project.root.rglob("*.tmp"))
    assert "passed" in project.stop()["reason"]


@pytest.mark.parametrize("folder", [".claude/wrought", "docs/capsules"])
def test_a_read_only_folder(project, folder):
    if os.geteuid() == 0 and not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and setpriv is missing")
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    project.start("true")
    project.capsules.mkdir(parents=True)
    (project.root / folder).chmod(0o555)
    message = only_message(project.stop(argv=[*unprivileged, HOOK]))
    (project.root / folder).chmod(0o755)
    assert folder in message
    assert "permissions" in message
    assert project.status()["status"] == "running"


def test_capsules_deleted_between_runs_and_during_one(project):
    project.start("rm -rf docs; echo 'error: 904'; false")
    project.stop()
    assert "Same failure as iteration 1" in project.stop()["reason"]
    assert "2. Failed." in project.cli("report")


def test_a_bug_of_our_own(project, home):
    project.start("true")
    buggy = (
        "import wrought_tui.engine.grading.step as v, wrought_tui.hook as h;"
        "v.read_output = None; h.main()"
    )
    message = only_message(project.stop(argv=[sys.executable, "-c", buggy]))
    assert "bug in wrought-tui" in message
    assert "Traceback" in (home / ".local/state/wrought-tui/last-error.log").read_text()
    assert (project.state["status"], project.state["history"]) == ("running", [])


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        ([], b"", "no JSON object"),
        ([], b"\xff[1", "no JSON object"),
        ([], b" " * 10_000_001, "10 MB"),
        (["--nonsense"], b"{}", "Usage"),
        (["--client", "other"], b"{}", "unknown client"),
    ],
    ids=["empty", "junk", "huge", "flag", "client"],
)
def test_a_bad_event_lets_the_agent_stop_and_says_why(project, arguments, stdin, cause):
    project.start("true")
    done = subprocess.run(
        [HOOK, *arguments], input=stdin, cwd=project.root, capture_output=True, check=True
    )
    assert cause in only_message(json.loads(done.stdout))


def test_kill_9_at_random_points_loses_and_doubles_nothing(project, rounds):
    project.start("echo $$ >> ../pids; sleep 0.02; false", "--max-iterations", 1000)
    rng = random.Random(1)
    project.stop()
    began = time.monotonic()
    answer_of(project.spawn_stop())
    whole_stop = time.monotonic() - began
    history = project.status()["history"]
    for _ in range(rounds):
        hook = project.spawn_stop()
        # Not a wait: this picks the point of death, past most of Python's start-up.
        time.sleep(rng.uniform(0.5, 1.05) * whole_stop)
        hook.kill()
        hook.communicate()

        assert project.state["history"]
        after = project.status()["history"]
        assert after[: len(history)] == history
        assert len(after) - len(history) in (0, 1)
        assert f"iteration {len(after) + 1}/1000" in project.stop()["reason"]
        history = project.status()["history"]
    assert [row["iteration"] for row in history] == list(range(len(history)))
    assert project.state["warnings"] == []
    pids = map(int, (project.root / "../pids").read_text().split())
    assert not any(map(alive, pids))


def test_kill_9_of_the_dashboard_amid_its_actions_loses_nothing(project, rounds):
    project.start("echo 'error: 904'; false", "--max-iterations", 1000)
    rng = random.Random(1)
    for done in range(max(2, rounds // 10)):
        with Terminal([BIN / "wrought-tui"], project.root) as dashboard:
            dashboard.wait_for("RUNNING")
            dashboard.press("p")
            # Not a wait: this picks the point of death, before, in or after the write.
            dashboard.idle(rng.uniform(0, 0.05))
        if project.status()["status"] == "paused":
            project.cli("resume")
            project.wake()
        assert f"iteration {done + 1}/1000" in project.stop()["reason"]
    assert project.state["warnings"] == []


def test_kill_9_of_the_redline_pass_at_random_points_grants_one_iteration(tmp_path, rounds):
    rng = random.Random(1)
    for number in range(max(2, rounds // 10)):
        project = Project(tmp_path / str(number) / "shop")
        project.reach_redline()
        history = project.state["history"]
        command = "--command=echo $$ > ../pass; sleep 0.03; echo Round half up."
        approving = project.spawn_cli("approve", "--oracle-checked", "--model=m", command)
        pid = project.pid_in("../pass")
        # Not a wait: this picks the point of death, before, in or after the reply's writes.
        time.sleep(rng.uniform(0, 0.07))
        approving.kill()
        approving.communicate()

        assert project.state["history"] == history
        wait_for(lambda p=project: p.status()["redline"] != "generating", "the pass to end")
        assert not alive(pid)
        if project.status()["redline"] == "offered":
            project.approve()
        assert project.status()["redline"] == "candidate"
        assert "Round half up." in project.stop()["reason"]
        # Only now: a kill between the two writes leaves the file behind until the next one.
        assert (project.state["redline"], project.state["max_iterations"]) == ("candidate", 3)


def test_a_broken_pydantic_plugin_is_never_loaded_by_a_stop(project):
    site = project.root / "../site"
    project.write("../site/plug-1.dist-info/METADATA", "Name: plug\nVersion: 1\n")
    project.write("../site/plug-1.dist-info/entry_points.txt", "[pydantic]\nplug = plug:plug\n")
    project.write("../site/plug.py", "raise RuntimeError")
    project.start('test -z "$PYDANTIC_DISABLE_PLUGINS"')
    assert "passed" in project.stop(env={"PYTHONPATH": str(site)})["reason"]


def test_eight_hooks_at_once_make_one_run(project):
    project.start("echo run >> ../runs; until test -e ../go; do sleep 0.01; done; false")
    hooks = [project.spawn_stop() for _ in range(8)]

    def has_the_run_lock_open(hook):
        return any("/run-" in file.path for file in psutil.Process(hook.pid).open_files())

    wait_for(lambda: all(map(has_the_run_lock_open, hooks)), "every hook to arrive")
    project.write("../go", "")
    assert sum("decision" in answer_of(hook) for hook in hooks) == 1
    assert ((project.root / "../runs").read_text(), len(project.state["history"])) == ("run\n", 1)


def test_hooks_racing_against_approve_cancel_and_start(tmp_path, rounds):
    approve = (
        "approve",
        "--oracle-checked",
        "--model=m",
        "--command=echo >> ../passes; echo Idea.",
    )
    start = ("start", "test-fix", "--verifier=false", "--finding=F2", "--no-baseline")
    for seed in range(max(1, rounds // 5)):
        project = Project(tmp_path / str(seed) / "shop")
        project.reach_redline("false")
        first = project.state["loop_id"]
        jobs = [None] * 8 + [(*approve, "--loop", first)] * 2 + [("cancel", "--loop", first), start]
        random.Random(seed).shuffle(jobs)
        racers = [project.spawn_cli(*job) if job else project.spawn_stop() for job in jobs]
        said = "".join("".join(racer.communicate()) for racer in racers)

        assert "a bug in wrought-tui" not in said
        passes = project.root / "../passes"
        assert not passes.exists() or passes.read_text() == "\n"
        finished = json.loads((project.capsules / "test-fix/loop.json").read_text())
        cancelled = racers[jobs.index(("cancel", "--loop", first))].returncode == 0
        assert finished["status"] == ("cancelled" if cancelled else "exhausted")
        assert finished["max_iterations"] <= 3
        for loop in (finished, project.state):
            runs = [row["iteration"] for row in loop["history"] if row["result"] != "cancelled"]
            assert runs == list(range(loop["current_iteration"]))
            assert loop["current_iteration"] <= loop["max_iterations"]
        assert project.state["finding_id"] == "F2" or not project.state["active"]
