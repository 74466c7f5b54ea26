"""The latest action is a few words from the end of a transcript."""

import json
import os

import pytest

from tests.clients.test_transcripts import gemini
from tests.dashboard import scenes
from tests.dashboard.test_agent import TOKEN, answers, append, calls, says
from wrought_tui.clients.lines import Line
from wrought_tui.views.activity import describe_latest
from wrought_tui.views.agent_steps import StepReader, join_steps
from wrought_tui.views.status import read_view

RUNS = calls("1", "Bash", command="pytest -q")
CASES = {
    "call": (says("So.") + RUNS, "running pytest -q"),
    "answered": (RUNS + answers("1", "6 passed"), "running pytest -q"),
    "denied": (RUNS + answers("1", "No.", True, toolDenialKind=""), "denied: running pytest -q"),
    "path": (calls("1", "Edit", file_path="ROOT/search/index.py"), "editing search/index.py"),
    "unknown tool": (calls("1", "jira", query="SHOP-7"), "using jira SHOP-7"),
    "words": (RUNS + says("It\npasses."), "saying: It passes."),
    "prompt": (RUNS + says("Go on.", "user"), "reading its prompt"),
    "secret": (calls("1", "Bash", command=f"\x1b[2Jecho {TOKEN}"), "running echo [masked]"),
    "half a line": (RUNS + says("So.")[:-9], "running pytest -q"),
    "beyond the tail": (RUNS + answers("1", "x" * 10_000_000), ""),
    "empty": ("", ""),
}


@pytest.mark.parametrize("case", CASES)
def test_the_latest_action_is_described(tmp_path, case):
    scene, (text, expected) = scenes.running(tmp_path), CASES[case]
    view = read_view(scene.store)
    assert describe_latest(view) == ""
    append(scene.transcript, text.replace("ROOT", str(scene.root)))
    assert describe_latest(view) == expected


@pytest.mark.parametrize("name", ["missing", "pipe", "", "\0"])
def test_anything_but_a_file_has_no_action(tmp_path, name):
    os.mkfifo(tmp_path / "pipe")
    view = read_view(scenes.running(tmp_path / "shop").store)
    loop = view.loop.with_session(transcript_path=f"{tmp_path}/{name}")
    assert describe_latest(view._replace(loop=loop)) == ""


def read_steps(client, entries, project):
    reader = StepReader(client, project)
    lines = (Line(n, n + 1, json.dumps(entry).encode()) for n, entry in enumerate(entries))
    steps = join_steps(step for line in lines for step in reader.read_line(line))
    return [(step.event.text, step.answer and step.answer.kind) for step in steps]


def test_a_message_that_gemini_repeats_is_shown_once(tmp_path):
    call = {"id": "t", "args": {"command": "ls"}}
    versions = ([], [call], [call | {"status": "success"}])
    entries = [gemini("1", "gemini", "So.", toolCalls=made) for made in versions]
    assert read_steps("gemini", entries, tmp_path) == [("So.", None), ("ls", "result")]


def test_an_id_that_a_later_turn_uses_again_is_a_new_call(tmp_path):
    events = (("call", "1"), ("failure", "1"), ("call", "2"), ("result", "2"))
    entries = [{"kind": kind, "at": at, "text": "ls", "call_id": "item_1"} for kind, at in events]
    assert read_steps(None, entries, tmp_path) == [("ls", "failure"), ("ls", "result")]
