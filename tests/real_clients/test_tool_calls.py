"""What an operator sends reaches a working agent at its next tool call."""

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.script import FIX, on_every_client, starts
from tests.real_clients.terminal import Terminal

pytestmark = pytest.mark.real_client

NOTE = "Look at the rounding."
# Gemini's shell has no session id, so there a loop is unowned until its first stop.
OWNING = (starts(), "First try.")


@on_every_client
def test_cancel_keeps_the_next_tool_from_running(rig):
    cancel = Turn(shell="touch unwanted", first=lambda: rig.operator("cancel"))
    rig.model.will(*OWNING, cancel)
    rig.finish(rig.launch_agent(), check=False)
    assert not (rig.project / "unwanted").exists()
    # Codex can only be told to end its turn.
    assert len(rig.model.requests) == (4 if rig.client == "codex" else 3)
    assert rig.loop()["status"] == "cancelled"


@on_every_client
def test_a_steer_note_arrives_once_before_any_stop(rig):
    steer = Turn(shell="echo working", first=lambda: rig.operator(f"steer '{NOTE}'"))
    rig.model.will(*OWNING, steer, *FIX)
    rig.agent()
    assert NOTE in rig.model.heard(3)
    assert rig.model.heard().count(NOTE) == rig.model.heard(3).count(NOTE)
    assert rig.results() == ["fail", "pass"]


def test_a_halt_spares_other_sessions_and_the_next_prompt(rig):
    def cancel_and_let_another_session_work():
        rig.operator("cancel")
        rig.agent()

    halted = Turn(shell="touch unwanted", first=cancel_and_let_another_session_work)
    rig.model.will(starts(), halted, Turn(shell="touch other"), "The other is done.")
    terminal = Terminal(rig)
    terminal.say("Mend the total.")
    terminal.shows("hook stopped Claude")
    rig.model.will(Turn(shell="touch next"), "The next is done.")
    terminal.say("Something else.")
    terminal.shows("The next is done.")
    made = [name for name in ("unwanted", "other", "next") if (rig.project / name).exists()]
    assert made == ["other", "next"]
