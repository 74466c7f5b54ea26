"""`run` launches each real client, in its default permission mode."""

import shlex
import time

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.night import VERIFIER
from tests.real_clients.rig import PATIENCE
from tests.real_clients.script import CANDIDATE, FAILURE, STUCK, on_every_client

pytestmark = pytest.mark.real_client


def is_held(task):
    return "Usage limit" in task["reason"]


@on_every_client
def test_a_task_waits_out_a_limit_then_fails_resumes_and_lands(night):
    rig, model = night.rig, night.model
    if rig.client == "claude":  # Only a subscription is told when its limit ends.
        rig.environ["CLAUDE_CODE_OAUTH_TOKEN"] = rig.environ.pop("ANTHROPIC_API_KEY")
    resets_at, gate = int(time.time()) + 3600, rig.folder / "gate"
    night.entries["csv"] = {"setup": f"until [ -e {shlex.quote(str(gate))} ]; do sleep 0.1; done"}
    model.will(Turn(resets_at=resets_at), Turn(shell=VERIFIER), "First try.")
    model.will(night.write("fixed"), "Fixed.")
    run = night.launch("--unconfined")  # The gate lies outside.

    night.task_once(is_held)
    assert resets_at <= night.queue().read().held_until < resets_at + PATIENCE
    gate.touch()
    night.task_once(is_held, "csv")
    assert (len(model.requests), night.results()) == (1, [])
    rig.operator("cancel --loop csv")
    night.queue().update(held_until=time.time())  # The hour has passed.
    night.finish(run, code=1)

    task = night.task()
    assert (night.results(), task["loop"]["proof"]) == (["fail", "pass"], "proven")
    assert VERIFIER in model.heard(1)
    assert model.heard(2).count(FAILURE) > model.heard(1).count(FAILURE)
    assert FAILURE in model.heard(3).partition("First try.")[2]
    assert (len(model.requests), model.turns) == (5, [])
    assert task["tokens"] == {"input": 400, "output": 80}
    assert bool(task["loop"]["cost_usd"]) == (rig.client == "claude")
    assert night.changed("wrought/vat") == ["fixed"]
    rig.operator("land vat")
    assert night.changed("HEAD~") == ["fixed"]


@on_every_client
def test_a_cancel_during_a_tool_call_leaves_no_process_and_no_litter(night):
    night.model.will(*night.hang())
    run = night.launch()
    night.wait_for_hang()
    night.rig.operator("cancel --loop vat")
    night.finish(run, code=1)
    assert night.processes() == []
    task = night.task()
    assert (task["loop"]["status"], night.results()) == ("cancelled", ["cancelled"])
    assert "denied" not in task["reason"]
    assert set(night.changed("wrought/vat")) <= {"slow", "verifier.pid"}


@on_every_client
def test_a_redline_approved_after_the_run_starts_a_worker(night):
    night.model.will(*STUCK, night.write("fixed"), "Fixed.")
    assert "--model NAME --loop vat" in night.run("--max-iterations", "2", code=1)
    command = shlex.quote(f"cat >/dev/null; echo '{CANDIDATE}'")
    night.rig.operator(f"approve --loop vat --oracle-checked --model strong --command {command}")
    task = night.task_once(lambda t: (t["state"], t["loop"]["status"]) == ("resting", "passed"))
    assert task["loop"]["proof"] == "proven"
    assert CANDIDATE in night.model.heard().partition(STUCK[-1])[2]


@pytest.mark.parametrize("client", ["claude", "gemini"])
def test_an_allow_list_runs_the_verifier_and_a_denial_is_in_the_reason(night):
    night.forbid_sandbox()
    # Brackets and redirections each need care in a rule.
    verifier = f"python -c 'print(1, 2); print(3)' && {VERIFIER} 2>&1"
    night.entries["vat"] = {"verifier": verifier}
    night.model.will(Turn(shell=verifier), Turn(shell="node --eval 1"), "I was refused.")
    night.run("--max-iterations", "1", code=1)
    task = night.task()
    assert night.model.heard(1).count(FAILURE) > night.model.heard(0).count(FAILURE)
    assert "1 tool call denied" in task["reason"]
    assert "node --eval 1" in task["reason"]


@on_every_client
def test_a_failed_login_holds_the_queue(night):
    night.entries["csv"] = {}
    night.model.will(*[Turn(status=401)] * 20)
    night.run("--jobs", "1", code=1)
    tasks = night.tasks()
    assert all("can't log in" in task["reason"] for task in tasks.values()), tasks
    assert (tasks["csv"]["state"], night.results()) == ("queued", [])


def test_the_cost_cap_pauses_in_the_middle_of_a_turn(night):
    night.model.will(*[Turn(shell=VERIFIER)] * 20)
    night.run("--max-cost", "0.001", code=1)
    task = night.task()
    assert (task["loop"]["status"], night.results()) == ("paused", [])
    assert "--max-cost" in task["reason"]
    assert task["loop"]["cost_usd"] >= 0.001
    assert night.model.turns


@on_every_client
def test_a_steer_during_a_tool_call_reaches_the_model_and_the_fix_lands(night):
    rig, model = night.rig, night.model
    model.will(*night.hang(), night.write("fixed"), "Fixed.")
    run = night.launch()
    night.wait_for_hang()
    night.forget_hang()
    rig.operator("steer --loop vat 'Look at the rounding.'")
    night.finish(run, code=0)
    assert "Look at the rounding." in model.heard(2).partition("slow")[2]
    assert night.results() == ["pass"]
    rig.operator("land")
    assert night.changed("HEAD~") == ["fixed"]


def test_an_installed_hook_keeps_out(night):
    night.rig.operator("init --client claude")
    night.model.will("First try.", night.write("fixed"), "Fixed.")
    night.run(code=0)
    assert night.results() == ["fail", "pass"]
    assert len(night.model.requests) == 3
    assert night.changed("wrought/vat") == ["fixed"]


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_a_client_killed_in_its_sandbox_leaves_nothing_on_the_branch(night):
    night.model.will(*night.hang(), night.write("fixed"), "Fixed.")
    run = night.launch()
    night.wait_for_hang()
    night.forget_hang()
    for process in night.processes():
        if process.info["name"] == night.rig.client:
            process.kill()
    night.finish(run, code=0)
    assert (night.results(), night.changed("wrought/vat")) == (["pass"], ["fixed"])
