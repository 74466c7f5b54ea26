"""An idle, interactive Claude Code goes on with nobody typing."""

import pytest

from tests.real_clients.model import Model, Turn
from tests.real_clients.script import CANDIDATE, FIX, STUCK, approve, starts
from tests.real_clients.terminal import Terminal

pytestmark = pytest.mark.real_client


def idle_after(rig, *turns, **where):
    rig.model.will(*turns)
    terminal = Terminal(rig, **where)
    terminal.say("Mend the total.")
    terminal.rests_after(turns[-1])
    rig.model.will(*FIX)
    return terminal


def test_approval_wakes_only_the_owner_also_after_a_cd(rig):
    other_model = rig.cleanup.enter_context(Model())
    other = Terminal(rig, environ={"ANTHROPIC_BASE_URL": other_model.url})
    other.say("Something else.")
    other.shows("Done.")
    owner = idle_after(rig, starts("--max-iterations 2"), Turn(shell="cd sub"), *STUCK)
    approve(rig)
    owner.shows("It passed.")
    assert CANDIDATE in rig.model.heard(5)
    assert rig.results() == ["fail", "fail", "pass"]
    assert len(other_model.requests) == 1


def test_a_user_registration_wakes_a_client_launched_in_a_subfolder(bare):
    bare.operator("init --user")
    terminal = idle_after(bare, starts("--max-iterations 2"), *STUCK, cwd="sub")
    approve(bare)
    terminal.shows("It passed.")
    assert bare.results() == ["fail", "fail", "pass"]


def test_resume_wakes_with_the_note_that_was_left_meanwhile(rig):
    pause = Turn(shell="true", first=lambda: rig.operator("pause"))
    terminal = idle_after(rig, starts(), pause, "First try.")
    rig.operator("steer 'Look at the rounding.'")
    rig.operator("resume")
    terminal.shows("It passed.")
    assert "Look at the rounding." in rig.model.heard(3)
    assert rig.results() == ["pass"]


def test_steer_wakes_a_session_that_an_api_error_stopped(rig):
    rig.model.will(starts(), Turn(status=429))
    terminal = Terminal(rig)
    terminal.say("Mend the total.")
    rig.loop_once(lambda loop: "429" in loop["reason"])
    rig.model.will(*FIX)
    rig.operator("steer 'Look at the rounding.'")
    terminal.shows("It passed.")
    assert "Look at the rounding." in rig.model.heard(2)


def test_extend_wakes(rig):
    terminal = idle_after(rig, starts("--max-iterations 1"), "First try.", "It still fails.")
    assert rig.loop()["status"] == "exhausted"
    rig.operator("extend 1")
    terminal.shows("It passed.")
    assert rig.results() == ["fail", "pass"]


def test_fix_oracle_wakes(rig):
    terminal = idle_after(rig, starts("--max-iterations 2"), *STUCK)
    rig.operator("fix-oracle 'The test expects the wrong total.'")
    terminal.shows("It passed.")
    assert "expects the wrong total" in rig.model.heard(4)


def test_a_manual_pass_is_generated_by_one_model_and_tested_by_another(rig):
    terminal = idle_after(rig, starts("--max-iterations 2"), *STUCK)
    rig.model.turns.clear()
    assert "/model" in rig.operator("approve --oracle-checked --manual").stdout
    terminal.switch_model("fable")
    rig.model.will(CANDIDATE)
    terminal.say("What do you make of it?")
    terminal.rests_after(CANDIDATE)
    assert (rig.loop()["status"], rig.loop()["redline"]) == ("paused", "candidate")
    assert rig.results() == ["fail", "fail"]

    terminal.switch_model("opus")
    rig.model.will(*FIX)
    rig.operator("resume")
    terminal.shows("It passed.")
    assert "fable" in rig.model.requests[4]["model"]
    assert "opus" in rig.model.requests[5]["model"]
    assert rig.results() == ["fail", "fail", "pass"]
