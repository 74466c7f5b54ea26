"""An agent at work, in a task's log and in a client's transcript."""

import json
import os

import pytest
from textual.events import MouseScrollUp

from tests.dashboard import scenes
from tests.dashboard.driving import Driver, until, watching
from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.dashboard.app import Dashboard
from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.store import capsules
from wrought_tui.store.agent_log import AgentLog

TOKEN = "ghp_" + "a1B2" * 9
DENIED = "Claude requested permissions to use WebFetch, but you haven't granted it yet."


def encode(role, block, **fields):
    entry = {"type": role, "timestamp": "2026-03-02T14:29:07Z", "message": {"content": [block]}}
    return json.dumps(entry | fields) + "\n"


def says(words, role="assistant"):
    return encode(role, {"type": "text", "text": words})


def calls(call_id, tool, **arguments):
    return encode(
        "assistant", {"type": "tool_use", "id": call_id, "name": tool, "input": arguments}
    )


def answers(call_id, output, failed=False, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return encode("user", block, **fields)


def counts(numbers):
    return "".join(says(f"step {number}.") for number in numbers)


def append(path, text):
    with path.open("a") as file:
        file.write(text)


def at_work(root):
    scene = scenes.running(root)
    feedback = "Stop hook feedback:\nStill failing: test_total_rounds. 3 iterations are left."
    entries = (
        says(feedback, "user"),
        says("The total is a cent short, so I'll look at how the discount is rounded."),
        calls("1", "Read", file_path=f"{scene.root}/basket.py"),
        calls("2", "Bash", command="pytest -q test_basket.py"),
        answers("1", "def total(cents, percent):\n" * 41),
        answers("2", scenes.pytest_output([scenes.ROUNDS]), failed=True),
        calls("3", "WebFetch", url="https://example.invalid/rounding"),
        answers("3", DENIED, failed=True, toolDenialKind="user-rejected"),
        says("round() sends halves to the even cent, but the price list rounds them up."),
        calls("4", "Edit", file_path=f"{scene.root}/basket.py"),
        answers("4", "The file has been updated."),
        calls("5", "Bash", command="pytest -q"),
    )
    scene.transcript.write_text("".join(entries))
    return scene


@pytest.fixture
def scene(tmp_path):
    return scenes.running(tmp_path)


def test_the_tab_looks_as_it_did(looks_as_it_did, home):
    async def open_tab(pilot):
        ui = Driver(pilot)
        await ui.settles()
        await ui.press("7", "z")
        await ui.sees("14:29:07", "○ Run   pytest -q", "following")

    app = Dashboard([at_work(home.resolve() / "shop").root], clock=scenes.NOW.timestamp)
    assert looks_as_it_did(app, terminal_size=(110, 30), run_before=open_tab)


async def test_a_result_joins_its_call_once_its_line_is_whole(tmp_path):
    scene = at_work(tmp_path)
    async with watching(scene.root, size=(80, 40)) as ui:
        await ui.press("7")
        await ui.sees("✓ Read  basket.py  41 lines", "⊘ Fetch denied: https", "○ Run   pytest -q")
        result = answers("5", "6 passed")
        append(scene.transcript, says("Waiting.") + result[:-20])
        await ui.sees("Waiting.", "○ Run   pytest -q")
        append(scene.transcript, result[-20:])
        await ui.sees("✓ Run   pytest -q", "│ 6 passed")
        assert ui.text.index("│ 6 passed") < ui.text.index("Waiting.")


async def test_a_tasks_log_is_shown_in_place_of_a_transcript(tmp_path):
    scene = scenes.running(tmp_path).save(task="vat")
    scene.transcript.write_text(says("From the transcript."))
    async with watching(scene.root) as ui:
        await ui.press("7")
        await ui.sees("The agent has not begun yet.")
        call = AgentEvent("call", "rm -r build", "Shell", "item_1")
        log = AgentLog(scene.store.capsules(scene.loop) / capsules.AGENT_LOG)
        log.add([call, AgentEvent("denial", "Not allowed.", call_id="item_1")])
        await ui.sees("⊘ Run   denied: rm -r build", "│ Not allowed.")


async def test_scrolling_back_holds_the_page_until_the_end_is_asked_for(scene):
    scene.transcript.write_text(counts(range(100)))
    async with watching(scene.root) as ui:
        await ui.press("7")
        await ui.sees("step 99.", "following")
        await ui.press("k")
        append(scene.transcript, counts([100]))
        await ui.sees("step 98.", "new activity · G follows")
        assert "step 99." not in ui.text
        await ui.press("j", "j")
        await ui.sees("step 100.", "following")
        ui.main.detail.agent.post_message(MouseScrollUp(None, 1, 1, 0, 0, 0, False, False, False))
        await ui.sees("step 97.", "G follows")
        await ui.press("2")
        append(scene.transcript, counts(range(101, 5000)))
        await ui.press("7")
        await ui.sees("step 97.", "new activity")
        await ui.press("G")
        await ui.sees("step 4999.", "following")


async def test_paging_passes_every_step_in_both_directions(scene):
    scene.transcript.write_text(counts(range(900)))
    async with watching(scene.root, size=(80, 70)) as ui:
        await ui.press("7", "z")
        await ui.sees("step 899.")
        for key in ("pageup", "pagedown"):
            seen = set(ui.text.split())
            for _ in range(900 // ui.main.detail.agent.size.height):
                await ui.press(key)
                seen.update(ui.text.split())
            assert {f"{number}." for number in range(900)} <= seen
        await ui.sees("following")


async def test_only_the_ends_of_a_long_transcript_are_read(scene, monkeypatch):
    sizes, read = [], LogFile.read
    monkeypatch.setattr(LogFile, "read", lambda *a: sizes.append(a[2] - a[1]) or read(*a))
    scene.transcript.write_text(counts(range(50_000)))
    async with watching(scene.root) as ui:
        assert not sizes
        await ui.press("7")
        await ui.sees("step 49999.")
        await ui.press("g")
        await ui.sees("step 0.", "0%")
    assert sum(sizes) < scene.transcript.stat().st_size / 20


async def test_long_output_is_folded_until_it_is_asked_for(scene):
    output = "\n".join(f"row {number}." for number in range(10))
    scene.transcript.write_text(calls("1", "Bash", command="make") + answers("1", output))
    async with watching(scene.root, size=(80, 24)) as ui:
        await ui.press("7", "z")
        await ui.sees("… 8 more lines", "row 9.")
        await ui.press("right")
        await ui.sees("row 0.", "row 9.", "h folds")
        await ui.press("left")
        await ui.sees("… 8 more lines")


async def test_huge_lines_and_stretches_without_events_are_crossed(scene):
    noise = (json.dumps({"type": "progress", "text": "x" * 50_000}) + "\n") * 60
    huge = calls("1", "Bash", command="cat big") + answers("1", "y" * 10_000_000 + "\nthe end")
    scene.transcript.write_text(says("First.") + says("z" * 17_000_000) + huge + noise)
    async with watching(scene.root, size=(80, 30)) as ui:
        await ui.press("7")
        await ui.sees("First.", "An event of over 16 MB is left out.", "cat big", "the end")


async def test_what_the_agent_writes_is_masked_and_stays_text(scene):
    text = f"[bold]a[/] [@click=app.quit]b \x1b]0;title\x07\x1b[2Jc\u202e\ud800 {TOKEN}"
    entries = says(text), calls("1", text, command=text), answers("1", text), says(text, "user")
    scene.transcript.write_text("".join(entries))
    async with watching(scene.root, size=(119, 30)) as ui:
        await ui.press("7")
        await until(lambda: ui.text.count("[bold]a[/] [@click=app.quit]b c? [masked]") == 4)
        assert not any(sign in ui.text for sign in ("\x1b", "\u202e", "ghp_"))


async def test_the_tab_says_why_it_is_empty_and_recovers(scene):
    path = scene.transcript
    async with watching(scene.root, size=(200, 30)) as ui:
        await ui.press("7")
        await ui.sees("holds no words or tool calls yet")
        path.write_text(counts(range(50)))
        await ui.sees("step 49.")
        await ui.press("g")
        scene.project.write("new", says("Replaced.")).replace(path)
        await ui.sees("Replaced.", "following")
        path.unlink()
        await ui.sees("The client's transcript is not at")
        os.mkfifo(path)
        await ui.sees("can't be read")
        scene.save(session=scene.loop.session.replace(transcript_path=""))
        await until(lambda: "7 Agent" not in ui.text)
        await ui.press("7")
        await ui.is_told("No transcript is known")
