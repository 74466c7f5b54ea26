"""When the agent is not working and no stop has said so, `status` says why."""

import psutil
import pytest

from tests.real_clients.model import Turn
from tests.real_clients.rig import wait_for
from tests.real_clients.script import FIX, START, on_every_client, starts
from tests.real_clients.terminal import Terminal

pytestmark = pytest.mark.real_client

ASKING_FLAGS = {
    "claude": ("--permission-mode", "default"),
    "codex": ("--no-daemon", "--dangerously-bypass-hook-trust", "--sandbox", "read-only"),
    "gemini": ("--model", "gemini-2.5-pro", "--prompt-interactive"),
}
OUTSIDE_THE_SANDBOX = {"sandbox_permissions": "require_escalated", "justification": "To mend it."}


def waits_because(rig, words):
    rig.loop_once(lambda loop: words in loop["reason"])


@on_every_client
def test_a_permission_prompt_shows_until_it_is_answered(rig):
    reasons = []
    asks = Turn(shell="touch fixed")
    if rig.client == "codex":
        asks = Turn(tool="exec_command", input={"cmd": asks.shell, **OUTSIDE_THE_SANDBOX})
    rig.operator(START)
    after = Turn("Fixed.", first=lambda: reasons.append(rig.loop()["reason"]))
    rig.model.will("First try.", asks, after, "It passed.")
    terminal = Terminal(rig, flags=(*ASKING_FLAGS[rig.client], "Mend the total."), ready="Mend")
    waits_because(rig, "permission")
    terminal.answers_yes()
    terminal.shows("It passed.")
    assert "permission" not in reasons[0]


def test_a_refusal_and_then_clear(rig):
    rig.model.will(starts(), *[Turn(stop_reason="refusal")] * 2)
    terminal = Terminal(rig)
    terminal.say("Mend the total.")
    waits_because(rig, "refused")
    terminal.say("/clear")
    waits_because(rig, "/clear")


def test_escape_during_the_verifier_costs_nothing_and_the_sessions_end_shows(rig):
    rig.model.will(starts(), Turn(shell="touch slow"), "Try this.")
    terminal = Terminal(rig)
    terminal.say("Mend the total.")
    verifier = rig.slow_verifier()
    terminal.press("Escape")
    wait_for(lambda: not psutil.pid_exists(verifier))
    assert rig.loop_with(status="running")["current_iteration"] == 0
    terminal.shows("Interrupted")
    terminal.say("/exit")
    waits_because(rig, "session ended")


def test_a_resumed_session_takes_its_loop_up_again(rig):
    rig.model.will(starts(), Turn(status=429))
    rig.finish(rig.launch_agent(), check=False)
    rig.model.will(*FIX)
    rig.agent("Go on.", "--resume", rig.loop()["session_id"])
    assert rig.results() == ["pass"]
