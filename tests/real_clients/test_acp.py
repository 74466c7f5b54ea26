"""`run --acp` drives opencode, and Gemini CLI in its ACP mode."""

import json
from pathlib import Path

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.rig import wait_for
from tests.real_clients.test_second_tests import (
    COUNTS,
    NARROW,
    RIGHT,
    RUN_SECOND,
    SECOND,
    add_price,
)

pytestmark = [pytest.mark.real_client, pytest.mark.parametrize("client", ["opencode", "gemini"])]

AGENTS = {"opencode": ("opencode acp", "mock/chosen"), "gemini": ("gemini --acp", "gemini-2.5-pro")}
VERIFIER = "pytest -q test_price.py"
HANGING = "import os\nos.system('sleep 600')\n"


@pytest.fixture(autouse=True)
def _price(night):
    add_price(night)
    command, model = AGENTS[night.rig.client]
    night.flags = ["--acp", command, "--model", model]


def write(night, name, content):
    if night.rig.client == "opencode":
        return Turn(tool="write", input={"filePath": name, "content": content})
    return night.write(name, content)


def shell(night, command):
    if night.rig.client == "opencode":
        return Turn(tool="bash", input={"command": command, "description": "A command"})
    return Turn(shell=command)


def read_steps(night):
    [log] = Path(night.task()["worktree"]).rglob("agent.jsonl")
    entries = map(json.loads, log.read_text().splitlines())
    return [(entry["kind"], entry.get("text", "")) for entry in entries]


def test_a_bug_goes_through_a_failure_a_steer_and_second_tests_to_a_proven_pass(night):
    model = night.model
    model.will(shell(night, VERIFIER), "First try.")
    model.will(write(night, "price.py", HANGING), shell(night, f"{VERIFIER} -x"))
    model.will(write(night, "price.py", NARROW), "The total is mended.")
    model.will(write(night, "test_second.py", SECOND), shell(night, RUN_SECOND), "I wrote three.")
    model.will(write(night, "price.py", RIGHT), "Now for any number.")
    run = night.launch()

    night.wait_for_hang()
    wait_for(lambda: ("call", f"{VERIFIER} -x") in read_steps(night), lambda: read_steps(night))
    night.rig.operator("steer --loop vat 'Look at the rounding.'")
    assert "no sandbox of ours" in night.finish(run, code=0)

    task = night.task()
    assert (night.results(), task["loop"]["proof"]) == (["fail", "fail", "pass"], "proven")
    assert (task["loop"]["second_tests"], model.turns) == (COUNTS, [])
    assert (night.changed("wrought/vat"), night.processes()) == (["price.py"], [])
    assert "1 failed" in model.heard(1)
    assert "Look at the rounding." in model.heard(4).partition("First try.")[2]
    assert "special_case" not in json.dumps(model.requests[6:9])
    assert "2 failed, 1 passed" in model.heard(8)
    assert model.heard(9).count("You work unattended") == 1
    assert "def test_" in model.heard(9).partition("The total is mended.")[2]

    steps = read_steps(night)
    words = [said for kind, said in steps if kind == "words"]
    assert words == ["First try.", "The total is mended.", "Now for any number."]
    assert "Now for any number." in night.rig.operator("report --loop vat").stdout
    assert steps.count(("call", VERIFIER)) == 1
    assert task["tokens"]["output"] > 0
    if night.rig.client == "opencode":
        assert [kind for kind, _ in steps[1:3]] == ["call", "failure"]
        assert {request["model"] for request in model.requests} == {"chosen"}
        # Of 11 requests, it leaves out the one whose tool call was cancelled.
        assert task["loop"]["cost_usd"] == pytest.approx(10 * (100 * 3 + 20 * 15) / 1e6)


def test_other_requests_are_denied_and_counted(night):
    mark = night.rig.folder / "mark"
    night.model.will(write(night, "docs/capsules/note", "x"))
    night.model.will(shell(night, f"{VERIFIER}; touch {mark}"), "I was refused.")
    night.run("--max-iterations", "1", code=1)
    task = night.task()
    assert f"2 tool calls denied, last: execute {VERIFIER}; touch" in task["reason"]
    assert not mark.exists()
    assert not Path(task["worktree"], "docs/capsules/note").exists()
    assert ("words", "I was refused.") in read_steps(night)


def test_feedback_outlasts_a_turn_that_is_cancelled_while_the_model_thinks(night):
    def steer():
        night.rig.operator("steer --loop vat 'Look at the rounding.'")
        wait_for(lambda: len(night.model.requests) > 3, lambda: read_steps(night))

    night.model.will("First try.", shell(night, VERIFIER), Turn("Too late.", first=steer))
    night.model.will(write(night, "price.py", RIGHT), "Mended.")
    night.run("--no-second-tests", code=0)
    assert "iteration 1/5" in night.model.heard(3)
    assert "Look at the rounding." in night.model.heard(3)


def test_opencode_keeps_the_users_denials_and_starts_no_subagent(night):
    if night.rig.client != "opencode":
        pytest.skip("only opencode gets rules from us")
    rules = {"edit": {"*": "allow", "price.py": "deny"}}
    night.rig.write("opencode.json", json.dumps({"$schema": "none", "permission": rules}))
    night.rig.run("git", "add", ".")
    night.rig.run("git", "commit", "-qm", "Keep the prices")
    paths = ("price.py", "docs/capsules/note", "new.py")
    night.model.will(*(write(night, path, RIGHT) for path in paths), "I was refused.")
    night.run("--max-iterations", "1", code=1)
    assert (night.changed("wrought/vat"), night.task()["denials"]) == (["new.py"], 1)
    assert "task" not in [tool["name"] for tool in night.model.requests[0]["tools"]]
