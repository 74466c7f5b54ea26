"""Each preset, started by its skill."""

import time

import psutil
import pytest

from tests.real_clients.model import Turn
from tests.real_clients.script import FIX, on_every_client, starts
from tests.real_clients.terminal import Terminal
from tests.real_clients.vendors import write

pytestmark = pytest.mark.real_client

ENOUGH = "I have enough to write up findings."
SOUND = f"## Hypothesis\nIt rounds early: total.py:1, total.py:2 and check.sh:2.\n\n{ENOUGH}"
INVENTED = f"## Hypothesis\nIt rounds early: total.py:1, total.py:90 and tax.py:3.\n\n{ENOUGH}"


@pytest.fixture(autouse=True)
def _source(bare):
    bare.write("total.py", "def total(lines):\n    return sum(map(int, lines))\n")


@pytest.mark.parametrize(
    ("preset", "document"),
    [("rca-fix", "docs/RCAs/rounding.md"), ("implement", "docs/plans/rounding.md")],
)
def test_a_document_is_applied_and_graded_by_pytest(rig, preset, document):
    rig.write(document, "# Rounding\n\nRound once, on the total.\n")
    test = "from total import total\n\ndef test_total():\n    assert total([4.5, 5.5]) == 10\n"
    rig.write("test_total.py", test)
    start = starts(command=f"start {preset} {document} --verifier 'python -B -m pytest -q'")
    mend = Turn(shell="echo 'total = sum' > total.py")
    rig.model.will(start, "First try.", mend, "Fixed.", "It passed.")
    rig.agent(f"/wrought-{preset} {document}")
    assert f"wrought-tui start {preset}" in rig.model.heard(0)
    assert "test_total" in rig.model.heard(2)
    assert rig.results() == ["fail", "pass"]
    assert rig.loop()["preset"] == f"wrought-{preset}"


def test_the_skill_needs_no_permission_to_start_and_the_agent_gets_the_question(rig):
    rig.model.will(Turn(shell="wrought-tui start test-fix"), "Which command shall I use?")
    rig.run("claude", "--permission-mode", "default", "-p", "/wrought-test-fix")
    assert "--verifier" in rig.model.heard().rpartition("tool_result")[2]
    assert rig.loop() == {}


def test_debug_needs_both_steps_and_generalizes_once(rig):
    command = "start debug 'Off by one' --verifier 'sh check.sh' --regression 'test -e kept'"
    rig.model.will(starts(command=command), FIX[0], "Hypothesis: it rounds early.")
    rig.model.will(Turn(shell="touch kept"), "Hypothesis: and it drops a line.")
    rig.model.will("The pattern is nowhere else.", "It passed.")
    rig.agent("/wrought-debug Off by one")
    assert "### Debug Pass 2/3" in rig.model.heard(3)
    assert rig.results() == ["fail", "pass"]
    assert rig.loop()["status"] == "passed"
    assert rig.model.turns == []


def test_the_agent_cancels_through_the_skill(rig):
    rig.model.will(starts(), Turn(shell="wrought-tui cancel"), "Cancelled.")
    rig.agent("/cancel-wrought-loop")
    assert rig.loop()["status"] == "cancelled"
    assert "agent" in rig.loop()["reason"]
    assert len(rig.model.requests) == 3


@on_every_client
def test_an_investigation_that_invents_two_citations_is_sent_back(rig):
    before = rig.run("git", "status", "--porcelain").stdout
    rig.model.will(starts(command="start investigate 'Why is the total 9?'"), INVENTED, SOUND)
    rig.agent("Investigate in cook mode why the total is 9.")
    feedback = rig.model.heard(2).rpartition("It rounds early")[2].partition(ENOUGH)[2]
    assert "total.py:90" in feedback
    assert "tax.py:3" in feedback
    assert rig.results() == ["fail", "pass"]
    assert rig.run("git", "status", "--porcelain").stdout == before
    assert not list(rig.home.glob(".claude/cooking/*"))


def test_an_investigation_ends_at_the_cap(rig):
    rig.model.will(starts(command="start investigate 'Why is the total 9?'"))
    rig.model.will(*["Probably the rounding."] * 12)
    rig.agent("/wrought-investigate Why is the total 9?")
    assert (rig.loop()["status"], rig.loop()["current_iteration"]) == ("exhausted", 10)
    assert not list(rig.home.glob(".claude/cooking/*"))


def test_a_marker_made_by_hand_is_adopted(rig):
    def make_marker():
        started = time.ctime(psutil.Process(agent.pid).create_time())
        write(rig.home / f".claude/cooking/active-{agent.pid}", {"start_epoch": started})

    rig.model.will(Turn("Probably the rounding.", first=make_marker), SOUND)
    agent = rig.launch_agent("Investigate in cook mode why the total is 9.")
    rig.finish(agent)
    assert rig.results() == ["fail", "pass"]
    assert not list(rig.home.glob(".claude/cooking/*"))


def test_a_paused_investigation_is_woken(rig):
    pause = Turn(shell="true", first=lambda: rig.operator("pause"))
    rig.model.will(starts(command="start investigate 'Why?'"), pause, "Still reading.", SOUND)
    terminal = Terminal(rig)
    terminal.say("Investigate in cook mode.")
    terminal.rests_after("Still reading.")
    rig.operator("resume")
    rig.loop_with(status="passed")


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_the_other_clients_find_the_skills(rig):
    rig.agent()
    assert "wrought-test-fix" in str(rig.model.requests[0])
