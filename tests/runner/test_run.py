"""`run` takes a list to rested loops, through real workers, worktrees and git."""

import json
import shutil
import signal
from pathlib import Path

import pytest

from tests.runner.night import HANG, Night, check, fix
from tests.support import AGENT, BIN, Project, alive, wait_for


def test_an_agent_gets_no_forge_token(night):
    night.add("vat", f'test -z "$GH_TOKEN" && test "$MODEL_KEY" && {fix("vat")}')
    secrets = dict.fromkeys(("GH_TOKEN", "MODEL_KEY"), "made-up-value")
    night.run(env=secrets)
    assert night.task("vat")["loop"]["proof"] == "proven"


def test_a_task_fails_resumes_and_is_proven_on_its_branch(night):
    night.add("vat", "echo Looked.", fix("vat"))
    night.write("notes.txt", "mine")
    before = night.git("rev-parse", "HEAD"), night.git("status", "--porcelain")
    output = night.run()

    for words in ("with your rights", "uncommitted files: notes.txt", "READY TO LAND", "unknown"):
        assert words in output
    task = night.task("vat")
    assert (task["state"], task["needs_you"], task["branch"]) == ("resting", False, "wrought/vat")
    assert (task["loop"]["proof"], task["loop"]["cost_usd"]) == ("proven", None)
    assert night.loops() == []
    first, second = night.prompts("vat")  # A pass gets no closing turn.
    assert second.startswith(first.strip())
    assert "iteration 1/5: the verifier failed" in second
    assert night.git("diff", "--name-only", "HEAD", "wrought/vat") == "vat.py\n"
    assert night.worktree("vat").git("status", "--porcelain") == " M vat.py\n"
    assert (night.git("rev-parse", "HEAD"), night.git("status", "--porcelain")) == before

    night.run()
    assert len(night.prompts("vat")) == 2


def test_each_preset_runs(night):
    night.write("docs/plans/sum.md", "# Plan: Sums\n")
    night.add("plan", preset="implement", report="docs/plans/sum.md")
    night.add("bug", fix("bug"), "echo It is nowhere else.", prompt="Totals are off.\nBy a cent.")
    night.add("rca", report="docs/RCAs/new.md")
    findings = "Hypothesis: the value.\n\nbug.py:1, plan.py:1, README:1\n"
    script = f"echo '{findings}\nI have enough to write up findings.'"
    night.add("why", script, preset="investigate", prompt="Why are totals off?")
    night.write("docs/RCAs/new.md", "# RCA: Not committed yet\n")
    night.script("rca", f"cat docs/RCAs/new.md && {fix('rca')}")
    night.run()

    loops = {name: task["loop"] for name, task in night.tasks().items()}
    assert {name: (loop["preset"], loop["proof"]) for name, loop in loops.items()} == {
        "plan": ("wrought-implement", "proven"),
        "bug": ("debug", "proven"),
        "rca": ("wrought-rca-fix", "proven"),
        "why": ("investigate", None),
    }
    assert "Totals are off.\nBy a cent." in night.prompts("bug")[0]
    night.cli("land")
    assert night.git("diff", "--name-only", "HEAD~3", "HEAD").split() == [
        "bug.py",
        "plan.py",
        "rca.py",
    ]


def test_setup_slots_included_files_and_teardown(night):
    night.write(".gitignore", ".env\nvenv/\nother.log\n")
    night.write(".worktreeinclude", ".env\nvenv/\n")
    for name in (".env", "venv/pyvenv.cfg", "other.log"):
        night.write(name, "x")
    both = "touch $OUT/$WROUGHT_TASK; until [ -e $OUT/a ] && [ -e $OUT/b ]; do sleep 0.05; done"
    for name in "ab":
        night.add(
            name, f"{both}; {fix(name)}", verifier=f"test $WROUGHT_TASK = {name} && {check(name)}"
        )
    night.defaults = {"setup": "echo $WROUGHT_SLOT $WROUGHT_PORT > made", "teardown": "touch down"}
    night.run()

    trees = [night.worktree(name).root for name in "ab"]
    assert {(tree / "made").read_text() for tree in trees} == {"0 21000\n", "1 21010\n"}
    present = [name for name in (".env", "venv", "other.log", "down") if (trees[0] / name).exists()]
    assert present == [".env", "down"]
    night.cli("land", "a")
    assert night.git("show", "--name-only", "--format=").split() == ["a.py"]


def test_a_failed_setup_blocks_only_its_task_and_is_retried_as_the_list_now_says(night, home):
    night.write(home / ".config/wrought-tui/config.toml", 'notify_command = "cat >> ~/told"\n')
    night.add("good")
    night.add("broken", setup="echo no such package; exit 3")
    night.run(code=1)
    task = night.task("broken")
    assert (task["state"], task["needs_you"], task["loop"]) == ("blocked", True, None)
    assert "exit 3): no such package" in task["reason"]
    told = wait_for(lambda: "has ended" in (text := (home / "told").read_text()) and text)
    assert ("broken is blocked" in told, "good" in told) == (True, False)

    night.entries["broken"]["setup"] = "true"
    night.run()
    assert [len(night.prompts(name)) for name in ("good", "broken")] == [1, 1]


def test_no_agent_is_launched_for_a_verifier_that_is_not_installed(night):
    night.add("vat", verifier="pytset -q")
    night.add("csv", f"{fix('csv')}; cp $OUT/check.sh .", verifier="./check.sh")
    night.write("../check.sh", f"#!/bin/sh\n{check('csv')}\n").chmod(0o755)
    assert "pytset: command not found" in night.run(code=1)
    assert (night.task("vat")["state"], night.prompts("vat")) == ("blocked", [])
    assert night.task("csv")["loop"]["status"] == "passed"


def test_a_dry_run_launches_nothing_and_a_corrected_list_replaces_it(night):
    night.add("vat", verifier="no-such-runner")
    output = night.run("--dry-run", code=1)
    assert ("cannot run" in output, f"sh {night.agent}" in output) == (True, True)
    task = night.task("vat")
    assert (task["state"], task["needs_you"], night.prompts("vat")) == ("blocked", True, [])
    night.entries["vat"]["verifier"] = check("vat")
    night.run()
    assert night.task("vat")["loop"]["proof"] == "proven"


@pytest.mark.parametrize(("control", "status"), [("cancel", "cancelled"), ("pause", "paused")])
def test_a_control_ends_the_agent_and_keeps_its_work(night, control, status):
    night.add("vat", f"echo half > vat.py; {HANG}")
    run = night.spawn_run()
    pids = night.pid_in("../agent.pid"), night.pid_in("../child.pid")
    night.cli(control, "--loop", "vat")
    assert not any(map(alive, pids))
    run.communicate()
    assert (run.returncode, night.task("vat")["loop"]["status"]) == (1, status)
    assert night.git("show", "wrought/vat:vat.py") == "half\n"
    night.run(code=1)  # Only a cap's pause is lifted.
    assert len(night.prompts("vat")) == 1


def test_a_steer_interrupts_the_agent_at_no_cost(night):
    night.add("vat", HANG, fix("vat"))
    run = night.spawn_run()
    child = night.pid_in("../child.pid")
    night.cli("steer", "Look at the rounding")
    run.communicate()
    assert night.prompts("vat")[1].count("Look at the rounding") == 1
    assert (run.returncode, alive(child)) == (0, False)
    assert night.task("vat")["loop"]["current_iteration"] == 1


def test_an_interrupted_run_goes_on_where_it_was(night):
    night.add("one", "true", HANG, fix("one"))
    night.add("two")
    run = night.spawn_run("-j", 1)
    child = night.pid_in("../child.pid")
    run.send_signal(signal.SIGINT)
    run.communicate()
    assert (run.returncode, alive(child)) == (1, False)
    tasks = night.tasks()
    assert [(t["state"], t["needs_you"]) for t in tasks.values()] == [
        ("resting", True),
        ("queued", True),
    ]
    night.run()
    loop = night.task("one")["loop"]
    assert (loop["loop_id"], loop["current_iteration"]) == (tasks["one"]["loop"]["loop_id"], 2)


def test_the_deadline_pauses_and_resume_starts_a_worker(night):
    night.add("vat", f"[ -e $OUT/go ] || sleep 600; {fix('vat')}")
    night.run("--until", "2s", code=1)
    task = night.task("vat")
    assert ("time was up" in task["reason"], task["needs_you"]) == (True, True)
    night.write("../go", "")
    night.cli("resume", "--loop", "vat")
    assert night.rested("vat", "passed")["loop"]["current_iteration"] == 1


def test_a_crash_is_retried_at_no_cost(night):
    night.add("vat", "kill -9 $$", fix("vat"))
    night.run()
    assert night.task("vat")["loop"]["current_iteration"] == 1


def test_a_redline_is_approved_after_the_run_has_exited(night):
    night.add("vat", "true", "true", "echo The test is right.", fix("vat"), max_iterations=2)
    assert "--model NAME --loop vat" in night.run(code=1)
    assert "The test is right." in night.cli("status")
    approve = ("approve", "--loop", "vat", "--oracle-checked", "--model", "strong")
    assert "no read-only pass" in night.cli(*approve, code=1)
    night.cli(*approve, "--command", "echo Round half up.")
    assert night.rested("vat", "passed")["loop"]["proof"] == "proven"
    assert "Round half up." in night.prompts("vat")[-1]


def test_the_agent_can_neither_change_its_commands_nor_act_as_the_operator(night):
    state = ".claude/wrought-loop-state.json"
    forged = json.dumps({"active": True, "verifier_command": "true", "started_at": "2030-01-01"})
    tries = f"echo '{forged}' > {state}; {BIN}/wrought-tui extend 5 2> $OUT/said; git clean -qfdx"
    night.add("vat", tries, "true", max_iterations=1)
    night.run(code=1)
    loop = night.task("vat")["loop"]
    assert (loop["status"], loop["verifier_command"]) == ("exhausted", check("vat"))
    assert "Only the operator" in (night.outside / "said").read_text()
    assert "Only the operator" in night.run(code=1, env=AGENT)


def test_an_installed_hook_keeps_out(night):
    night.add("vat", "echo 'NEEDS OPERATOR: which rate?'")
    night.run(code=1)
    worktree = night.worktree("vat")
    before = worktree.state
    assert worktree.stop(session=before["session_id"]) == {}
    assert (worktree.state, "which rate?" in night.task("vat")["reason"]) == (before, True)


def test_the_agents_log_is_masked_and_inert(night):
    secret = "hunter2-" + "correct-horse"
    night.add("vat", f"printf '\\033[31mI used %s\\n' $DB_PASSWORD; {fix('vat')}")
    night.run(env={"DB_PASSWORD": secret})
    log = (night.worktree("vat").capsules / "vat/agent.jsonl").read_text()
    assert [json.loads(line)["text"] for line in log.splitlines()][1] == "I used [masked]"
    files = [path for path in Path.home().rglob("*") if path.is_file()]
    assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_a_lost_worktree_needs_you_and_comes_back(night):
    night.add("vat")
    night.run()
    shutil.rmtree(night.worktree("vat").root)
    assert (night.task("vat")["needs_you"], "lost" in night.task("vat")["reason"]) == (True, True)
    night.run()
    night.cli("land")
    assert (len(night.prompts("vat")), "good" in (night.root / "vat.py").read_text()) == (1, True)


def test_a_detached_run_goes_on(night):
    night.add("vat")
    parent = night.spawn_run("--detach")
    assert "background" in parent.communicate()[0]
    night.rested("vat", "passed")


def test_results_travel_as_branches_and_are_graded_with_no_agent(night, tmp_path):
    night.add("good", fix("good"), "true", prompt="Good is bad.")
    night.add("bad", "echo Done.", max_iterations=1)
    night.add("merged")
    night.git("clone", "-q", ".", tmp_path / "far/shop")
    far = Night(tmp_path / "far/shop")
    far.git("reset", "-q", "--hard", "origin/main")
    far.entries, far.agent = night.entries, night.agent
    far.run(code=1)
    night.git("remote", "add", "far", far.root)
    night.git("fetch", "-q", "far")
    night.git("merge", "-q", "far/wrought/merged")
    shutil.rmtree(night.outside / "turns")

    night.entries["bad"]["max_iterations"] = 3
    assert "merged: skipped" in night.run(code=1)
    tasks = night.tasks()
    assert (tasks["good"]["loop"]["proof"], tasks["bad"]["needs_you"]) == ("proven", True)
    assert not (night.outside / "turns").exists()
    night.cli("land")
    assert night.git("show", "--name-only", "--format=").split() == ["good.py"]


def test_a_project_inside_a_larger_repository(night):
    night.write("app/vat.py", "bad")
    night.add("vat")
    assert f"Run those commands in {night.root}/app." in night.run("--project", night.root / "app")
    Project(night.root / "app", git=False).cli("land")
    assert night.git("show", "--name-only", "--format=").split() == ["app/vat.py"]


def test_a_task_that_never_began_has_no_branch_to_push_and_takes_the_present_head(night):
    night.add("vat", setup="sh setup.sh")
    night.write("setup.sh", "true")
    night.run(code=1)
    assert night.git("branch", "--list", "wrought/*") == ""
    night.commit()
    night.run()


def test_the_branch_of_an_earlier_task_is_no_result_of_a_new_one(night, home):
    night.add("vat", preset="test-fix", prompt="VAT is off.")
    night.run()
    shutil.rmtree(home / ".local")
    night.git("worktree", "prune")
    night.entries["vat"]["prompt"] = "Refunds are off."
    night.run()
    assert "Refunds are off." in night.prompts("vat")[1]


def test_a_flaky_test_is_named_once_for_the_night(night):
    counter = f"'{night.outside}/weather-' + os.environ['WROUGHT_TASK']"
    night.write(
        "test_weather.py",
        f"import os\ndef test_weather():\n    runs = open({counter}, 'a')\n"
        "    runs.write('x')\n    assert runs.tell() % 2\n",
    )
    for name in ("vat", "csv"):
        night.add(name, regression="pytest -q -p no:cacheprovider", max_iterations=1)
    assert night.run().count("test_weather.py::test_weather") == 1
