import json
import os
import signal
from pathlib import Path

import pytest

from tests.runner.night import check, fix
from tests.support import wait_for
from wrought_tui.loop import results
from wrought_tui.runner.missing_setup import suggest_setup

OLD_FAILURE = "def test_old():\n    assert False\n"


def count_runs(night):
    return len((night.outside / "runs").read_text().splitlines())


def test_tasks_share_a_baseline_with_its_log_and_its_litter(night):
    night.defaults["regression"] = f"echo >> {night.outside}/runs; touch litter; echo in $PWD."
    for name in "abc":
        night.add(name)
    night.add("other", setup="true")

    night.run("--dry-run", "-j", "4")

    assert count_runs(night) == 2
    for name, task in night.tasks().items():
        [log] = Path(task["worktree"]).rglob("run.log")
        assert f"in {task['worktree']}." in log.read_text()
        assert f"error: {name} is wrong" in log.read_text()
    night.run()
    for name in "abc":
        assert night.git("diff", "--name-only", "HEAD", f"wrought/{name}").split() == [f"{name}.py"]


def test_no_baseline_is_shared_across_runs_or_where_it_reads_the_name(night):
    night.defaults["regression"] = f"echo >> {night.outside}/runs"
    night.add("a")
    night.add("b")
    night.run("--dry-run", "--only", "a")
    night.run("--dry-run", "--only", "b")
    assert count_runs(night) == 2

    night.write("suite.sh", f"echo $WROUGHT_TASK >> {night.outside}/runs")
    night.commit()
    night.defaults["regression"] = "sh suite.sh"
    night.run("--dry-run")
    assert sorted((night.outside / "runs").read_text().split()) == ["a", "b"]


def test_a_killed_maker_of_a_baseline_holds_nobody_up(night):
    first = night.outside / "first"
    night.defaults["regression"] = f"if mkdir {first}; then pwd > {first}/top; sleep 600; fi"
    night.add("a")
    night.add("b")
    run = night.spawn_run("--dry-run")
    top = wait_for(lambda: (first / "top").exists() and (first / "top").read_text(), "the suite")
    for worker in night.workers():
        if worker.ppid() == run.pid and worker.cmdline()[-2].endswith(f"/{top.strip()[-1]}"):
            os.kill(worker.pid, signal.SIGKILL)
    assert run.wait(60) == 0


def test_a_dry_run_shows_both_baselines_and_the_known_failures(night):
    night.write("test_old.py", OLD_FAILURE)
    night.write("test_vat.py", OLD_FAILURE.replace("old", "vat"))
    night.add("vat", verifier="pytest -q test_vat.py")
    output = night.run("--dry-run")
    assert "  regression pytest -q\n" in output
    assert "The verifier failed (exit 1)" in output
    assert "The regression check failed (exit 1): 2 failed" in output
    assert "Known failures, ignored: test_old.py::test_old" in output
    assert "No regression check" in night.run("--dry-run", "--regression", "")


def test_unconfined_tasks_have_their_own_temporary_folders(night):
    for name in "ab":
        verifier = f"grep -q {name} $TMPDIR/db && {check(name)}"
        agent = f"echo $TMPDIR > $OUT/{name}; {fix(name)}"
        night.add(
            name,
            agent,
            verifier=verifier,
            setup=f"grep -sq {name} $TMPDIR/db || echo {name} >> $TMPDIR/db",
        )
    night.script("b", "echo $TMPDIR > $OUT/b")  # A rehearsal would run a's setup in b's folder.
    night.entries["b"]["max_iterations"] = 1
    night.run(code=1)
    folders = [Path((night.outside / name).read_text().strip()) for name in "ab"]
    assert [(folder / "db").read_text() for folder in folders] == ["a\n", "b\n"]
    night.cli("land", "--discard", "a")
    assert [folder.exists() for folder in folders] == [False, True]


def test_a_task_without_its_packages_is_blocked_with_the_setup_line(night):
    night.write("package.json", json.dumps({"devDependencies": {"tape": "5"}}))
    night.add("vat", verifier="node_modules/.bin/tape")
    night.run(code=1)
    assert night.task("vat")["reason"].endswith('Add to the list: setup = "npm install"')
    assert night.prompts("vat") == []


@pytest.mark.parametrize(
    ("marker", "command", "output", "setup"),
    [
        ("package-lock.json", "npm test", "sh: 1: tape: not found", "npm ci"),
        ("yarn.lock", "node t.js", "Error: Cannot find module 'tape'", "yarn install"),
        ("README", "npx tape", "npm error code EAI_AGAIN", "npm install"),
        ("README", "node t.js", "Error: Cannot find module './new'", ""),
        ("README", "node t.js", "Error: user not found", ""),
        ("node_modules", "npm test", "sh: 1: tape: not found", ""),
        ("README", "poetry run pytest", "Command not found: pytest", "poetry install"),
        ("README", "uv run pytest", "assert 1 == 2", ""),
        ("uv.lock", ".venv/bin/pytest", "", "uv sync"),
        (
            "setup.py",
            "venv/bin/pytest",
            "",
            "python3 -m venv venv && venv/bin/pip install -e . pytest",
        ),
        ("README", "/opt/.venv/bin/pytest", "", ""),
    ],
)
def test_the_setup_that_a_failure_asks_for(tmp_path, marker, command, output, setup):
    (tmp_path / "package.json").write_text('{"devDependencies": {"tape": "5"}}')
    (tmp_path / marker).touch()
    run = results.Run(outcome="fail", report=results.TestReport(excerpt=output))
    assert suggest_setup(tmp_path, tmp_path, command, run) == setup
