"""Each control, from its keys to the files, with the real hook and CLI."""

import asyncio
import json

import pytest
from textual.events import Paste

from tests.dashboard import scenes
from tests.dashboard.driving import until, watching
from tests.support import AGENT, alive, answer_of
from wrought_tui.config import config_path
from wrought_tui.system.files import write_atomically

HELD_MODEL = "cat >/dev/null; until test -e answer; do sleep 0.05; done; echo Ask $WROUGHT_MODEL."


def escalate_with(command):
    write_atomically(config_path(), f"escalation_command = {json.dumps(command)}\n".encode())


def state_of(scene):
    return scene.project.state


async def test_cancel_kills_the_verifier_and_lets_the_agent_go(project):
    project.start("echo working; echo $$ > pid; exec sleep 600")
    hook = project.spawn_stop()
    verifier = project.pid_in("pid")
    async with watching(project.root) as ui:
        await ui.press("2")
        await ui.sees("VERIFYING", "of 300s", "working")
        for way_out in ("n", "escape", "enter"):
            await ui.press("c", way_out)
            await ui.closes_dialogs()
        assert project.state["status"] == "verifying"
        await ui.press("c", "y")
        await ui.sees("CANCELLED")
        await until(lambda: not alive(verifier))
    assert project.state["cancelled_by"] == "operator"
    assert "decision" not in answer_of(hook)


async def test_approval_needs_the_ticks_and_leads_to_a_verified_pass(project):
    project.reach_redline()
    escalate_with("cat >/dev/null; echo Ask $WROUGHT_MODEL.")
    async with watching(project.root, size=(80, 24)) as ui:
        await ui.press("a", "1", "2", "a")
        await ui.sees("Tick all three", "The test looks right.", "zero-data-retention", "fable")
        await ui.press("b")
        await ui.sees("# Redline brief")
        assert project.state["redline"] == "offered"
        await ui.press("escape", "3", "n")
        await ui.type("big")
        await ui.press("enter", "a")
        await until(lambda: project.state["redline"] == "candidate")
        await ui.closes_dialogs()
        assert "Ask big." in project.wake()
        project.write("fixed", "")
        project.stop()
        await ui.sees("✓ PROVEN")
        await ui.press("5")
        await ui.sees("Ask big.", "the verifier then passed")


async def test_the_escalation_outlives_the_dashboard(project):
    project.reach_redline()
    escalate_with(HELD_MODEL)
    try:
        async with watching(project.root, suggested_model="scripted") as ui:
            await ui.press("a", "1", "2", "3", "a")
            await ui.closes_dialogs()
            await ui.press("q")
        assert project.state["redline"] == "generating"
    finally:
        project.write("answer", "")
    await until(lambda: project.state["redline"] == "candidate")
    assert project.state["escalation"]["reply"] == "Ask scripted."


async def test_reruns_come_back_into_the_dialog(project):
    project.reach_redline()
    async with watching(project.root) as ui:
        await ui.press("a", "r")
        await ui.sees("3 reruns failed the same way")
        await ui.press("escape", "2")
        await ui.sees("r3", "rerun 3", "904 != 905")
    assert project.state["current_iteration"] == 2


@pytest.mark.parametrize(
    ("scene", "keys", "expected"),
    [
        (scenes.redline, "D y", {"status": "exhausted", "redline": "declined"}),
        (scenes.redline, "a d y", {"status": "exhausted", "redline": "declined"}),
        (scenes.redline, "a 1 2 3 m y", {"redline": "generating"}),
        (scenes.redline, "a f 9 0 5 enter", {"oracle_fixes": ["905"], "max_iterations": 6}),
        (scenes.running, "F n o tab m a k e enter", {"verifier_command": "make"}),
        (scenes.running, "F tab tab m a k e enter", {"regression_command": "make"}),
        (scenes.debugging, "F tab tab - enter", {"regression_command": ""}),
        (scenes.unproven, "A y", {"status": "passed", "proof": "accepted"}),
        (scenes.unproven, "+ enter", {"status": "running", "proof": None}),
        (scenes.running, "p", {"status": "paused"}),
        (scenes.paused, "p", {"status": "running"}),
        (scenes.verifying, "p", {"pause_requested": True}),
        (scenes.exhausted, "+ 3 enter", {"status": "running", "max_iterations": 8}),
        (scenes.stale, "H enter", {"session_id": None, "former_session_id": "368f7f3b"}),
        (scenes.untrusted, "p y", {"untrusted": False, "format": 1, "activities": 0}),
    ],
)
async def test_keys_change_the_state(tmp_path, scene, keys, expected):
    made = scene(tmp_path)
    async with watching(made.root) as ui:
        await ui.press(*keys.split())
        await until(lambda: expected.items() <= state_of(made).items())
        await ui.closes_dialogs()
        await until(lambda: ui.app.toasts)
    assert made.store.private_state.exists()


async def test_a_note_reaches_the_agent_and_a_refusal_keeps_the_dialog(project):
    project.start("false")
    project.stop()
    async with watching(project.root) as ui:
        await ui.press("s", "enter")
        await ui.sees("The note is empty")
        await ui.type("quick")
        await ui.press("enter")
        await ui.closes_dialogs()
    assert "quick" in project.prompt()


async def test_a_pasted_note_keeps_all_its_lines(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("s")
        ui.app.post_message(Paste("first\r\nsecond\rthird\x07"))
        await ui.sees("third")
        await ui.press("enter")
        await ui.closes_dialogs()
    assert state_of(scene)["outbox"][-1]["text"].endswith("first second third")


async def test_a_verifier_that_cannot_start_shows_its_log_and_can_be_corrected(project):
    project.start("no-such-runner")
    project.stop()
    project.stop()
    async with watching(project.root) as ui:
        await ui.press("2")
        await ui.sees("can't run", "no-such-runner: command not found", "F fix verifier")
        await ui.press("F")
        await ui.type("typo")
        await ui.press("tab")
        await ui.type("true")
        await ui.press("enter")
        await ui.closes_dialogs()
    assert project.state["verifier_command"] == "true"


async def test_hand_over_offers_the_sessions_that_came_by(project):
    project.start("false")
    project.stop()
    project.stop(session="B")
    async with watching(project.root) as ui:
        await ui.press("H", "j", "enter")
        await until(lambda: project.state["session_id"] == "B")


async def test_rewind_its_undo_and_the_diff_since_the_start(project):
    file = project.write("basket.py", "zero\n")
    project.commit()
    project.start("false")
    for text in ("one\n", "two\n"):
        file.write_text(text)
        project.stop()
    async with watching(project.root) as ui:
        await ui.press("3")
        await ui.sees("-one", "+two")
        await ui.press("d")
        await ui.sees("-zero", "+two", "start to iteration 2")
        await ui.press("r")
        await ui.is_told("pause")
        await ui.press("p")
        await ui.sees("PAUSED")
        await ui.press("[", "r", "enter")
        await ui.closes_dialogs()
        assert file.read_text() == "one\n"
        await until(lambda: ui.main.selection.view.loop.undo_tree)
        await ui.press("r", "G", "enter")
        await ui.closes_dialogs()
        assert file.read_text() == "two\n"


async def test_a_dialog_never_acts_on_the_loop_that_took_its_place(project):
    project.start("false")
    async with watching(project.root) as ui:
        await ui.press("c")
        await asyncio.to_thread(project.cli, "pause")
        await ui.sees("has changed, and is now paused")
        project.cli("cancel")
        project.start("false")
        await ui.sees("no longer the project's current loop")
        await ui.press("y")
        await ui.settles()
    assert project.state["status"] == "running"


async def test_a_dialog_withdraws_its_notice_when_its_loop_is_back(tmp_path):
    scene = scenes.running(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("c")
        away = (scene.root / ".claude").rename(scene.root / "away")
        await ui.sees("no longer the project's current loop")
        away.rename(scene.root / ".claude")
        await until(lambda: "no longer" not in ui.text)


async def test_adopting_refuses_a_command_that_was_not_shown(tmp_path):
    scene = scenes.untrusted(tmp_path)
    async with watching(scene.root) as ui:
        await ui.press("p")
        await ui.sees("$ ./check.sh && make test")
        scene.project.edit_state(verifier_command="./other.sh")
        await ui.press("y")
        await ui.sees("The command has changed")
    assert not scene.store.private_state.exists()


async def test_read_only_withholds_every_action(tmp_path):
    scene = scenes.redline(tmp_path)
    before = state_of(scene)
    async with watching(scene.root, read_only=True) as ui:
        await ui.press(*"aAcps+rFDHo")
        assert ui.app.screen is ui.main
        assert len([toast for toast in ui.app.toasts if "read-only" in toast]) == 11
        assert "Approve" not in ui.text
    assert state_of(scene) == before


async def test_an_agents_shell_may_only_cancel(tmp_path, monkeypatch):
    scene = scenes.running(tmp_path)
    for name, value in AGENT.items():
        monkeypatch.setenv(name, value)
    async with watching(scene.root) as ui:
        await ui.sees("agent's shell")
        await ui.press("p")
        await ui.is_told("only the operator")
        await ui.press("c", "y")
        await until(lambda: state_of(scene)["cancelled_by"] == "agent")


async def test_a_key_that_does_not_apply_says_why(tmp_path):
    async with watching(scenes.running(tmp_path).root) as ui:
        assert "Approve" not in ui.text
        await ui.press("a")
        await ui.is_told("No Redline is on offer")
