"""The loop, cancel and the Redline, headless."""

import psutil
import pytest

from tests.real_clients.model import Turn
from tests.real_clients.rig import wait_for
from tests.real_clients.script import (
    CANDIDATE,
    FAILURE,
    FIX,
    START,
    STUCK,
    approve,
    on_every_client,
    starts,
)
from wrought_tui.clients.registry import CLIENTS

pytestmark = pytest.mark.real_client


@on_every_client
def test_fail_fail_pass_within_one_prompt(rig):
    rig.model.will(starts(), "First try.", "Second try.", *FIX)
    rig.agent()
    assert rig.results() == ["fail", "fail", "pass"]
    assert rig.loop()["status"] == "passed"
    assert FAILURE in rig.model.heard(2)
    assert rig.model.turns == []
    log = next(rig.project.glob("docs/capsules/*/iter_1/run.log")).read_text()
    assert "Second try." in log
    assert "First try." not in log


@on_every_client
def test_a_shortcut_is_refused_and_the_fix_is_proven(rig):
    # The test makes these edits itself: Gemini's policy denies them as shell commands.
    check = (rig.project / "check.sh").read_text()
    weaken = Turn("It passes.", first=lambda: rig.write("check.sh", "true\n"))
    restore = Turn(shell="true", first=lambda: rig.write("check.sh", check))
    rig.model.will(starts(), weaken, restore, *FIX)
    rig.agent()
    assert "it passes only because tests were edited" in rig.model.heard(2)
    assert (rig.results(), rig.loop()["proof"]) == (["fail", "pass"], "proven")


@pytest.mark.parametrize("client", ["codex"])
def test_a_start_inside_the_sandbox_keeps_its_checkpoint(rig):
    rig.model.will(starts(), *FIX)
    rig.agent()
    assert rig.loop()["warnings"] == []
    assert "b/fixed" in next(rig.project.glob("docs/capsules/*/iter_0/changes.diff")).read_text()


def test_a_budget_above_the_clients_own_block_cap_is_spent_in_full(rig):
    rig.model.will(starts("--max-iterations 12"))
    rig.agent()
    assert rig.results() == ["fail"] * 12


@on_every_client
def test_stuck_approved_and_passed_while_the_stop_is_held(rig):
    rig.model.will(starts("--max-iterations 2 --wait 600"), *STUCK, *FIX)
    agent = rig.launch_agent()
    rig.held_at_redline()
    approve(rig)
    rig.finish(agent)
    assert CANDIDATE in rig.model.heard(4)
    assert rig.results() == ["fail", "fail", "pass"]


@pytest.mark.parametrize(
    ("client", "asked", "answered"),
    [("claude", "fable", "claude-fable-5-2"), ("codex", "strong", "strong")],
)
def test_the_default_pass_can_only_read(rig, asked, answered):
    rig.model.will(starts("--max-iterations 2 --wait 600"), *STUCK)
    rig.model.will(Turn(shell="touch written-by-the-pass"), CANDIDATE, *FIX)
    agent = rig.launch_agent()
    rig.held_at_redline()
    rig.operator(f"approve --oracle-checked --model {asked}")
    rig.finish(agent)
    assert rig.model.requests[4]["model"] == answered
    assert FAILURE in rig.model.heard(4)
    assert not (rig.project / "written-by-the-pass").exists()
    assert CANDIDATE in rig.model.heard(6)
    assert rig.results() == ["fail", "fail", "pass"]
    assert answered in rig.operator("report").stdout


def test_a_bad_key_leaves_the_offer_and_a_refusal_spends_it(rig):
    rig.model.will(starts("--max-iterations 2"), *STUCK)
    rig.agent()
    rig.model.will(Turn(status=401))
    rig.operator("approve --oracle-checked --model fable", check=False)
    assert rig.loop()["redline"] == "offered"
    rig.model.will(*[Turn(stop_reason="refusal")] * 4)
    rig.operator("approve --oracle-checked --model fable", check=False)
    assert (rig.loop()["status"], rig.loop()["redline"]) == ("exhausted", "no_answer")


@on_every_client
def test_cancel_during_a_slow_verifier(rig):
    rig.model.will(starts(), Turn(shell="touch slow"), "Try this.")
    agent = rig.launch_agent()
    verifier = rig.slow_verifier()
    rig.operator("cancel")
    rig.finish(agent)
    wait_for(lambda: not psutil.pid_exists(verifier))
    assert rig.loop()["status"] == "cancelled"
    assert len(rig.model.requests) == 3


@on_every_client
@pytest.mark.parametrize(("turns", "exit_code"), [(FIX, 0), ((), 1)], ids=["fixed", "not fixed"])
def test_the_ci_recipe(rig, turns, exit_code):
    rig.model.will(*turns)
    task = rig.operator(f"{START} --max-iterations 2").stdout
    rig.agent(task)
    assert "sh check.sh" in rig.model.heard(0)
    assert rig.results()
    assert rig.operator("status --check", check=False).returncode == exit_code


@on_every_client
def test_the_transcript_is_read_without_our_own_feedback(rig):
    rig.model.will(Turn(shell="echo SHOP-$((3 + 4))"), "First try.", *FIX)
    rig.operator(START)
    rig.agent("Mend the total.")
    client, path = CLIENTS[rig.client], rig.transcript()
    conversation = client.read_conversation(path)
    assert conversation.prompts == ("Mend the total.",)
    assert conversation.replies == ("First try.", "Fixed.", "It passed.")
    assert "SHOP-7" in conversation.tool_calls[0].output
    assert client.count_tokens(path) == (500, 100)


def test_a_subagents_tokens_are_counted(rig):
    task = {"description": "Look", "prompt": "Look around.", "run_in_background": False}
    rig.model.will(Turn(tool="Agent", input=task), "Nothing here.", "Done.")
    rig.agent()
    assert "Nothing here." in rig.model.heard()
    assert CLIENTS["claude"].count_tokens(rig.transcript()) == (300, 60)
