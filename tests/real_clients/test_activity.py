"""What each real client writes to its transcript is read as the steps that its agent took."""

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.rig import wait_for
from tests.real_clients.script import FAILURE, on_every_client, starts
from wrought_tui.clients.lines import read_lines_after
from wrought_tui.store.layout import Store
from wrought_tui.views.activity import describe_latest, find_client, find_source
from wrought_tui.views.agent_steps import StepReader, join_steps
from wrought_tui.views.status import read_view

pytestmark = pytest.mark.real_client

WAITS = "until [ -e go ]; do sleep 0.1; done; echo went"
FAILS = "echo broken; exit 3"


def read_steps(view):
    data, reader = find_source(view).read_bytes(), StepReader(find_client(view), view.project)
    lines = read_lines_after(lambda start, end: data[start:end], 0, len(data))
    return join_steps(step for line in lines for step in reader.read_line(line))


def write_file(client):
    if client == "codex":
        patch = "*** Begin Patch\n*** Add File: a.txt\n+yes\n*** End Patch"
        return Turn(shell=f"apply_patch <<'EOF'\n{patch}\nEOF")
    tool = {"claude": "Write", "gemini": "write_file"}[client]
    return Turn(tool=tool, input={"file_path": "a.txt", "content": "yes\n"})


@on_every_client
def test_words_calls_results_and_denials_are_read_as_they_happen(rig):
    def view():
        return read_view(Store(rig.project))

    rig.write("check.sh", f"echo 'FAIL: {FAILURE} & 9 < 10'; exit 1")
    cancelled = Turn(shell="touch unwanted", first=lambda: rig.operator("cancel"))
    work = Turn(shell=WAITS), Turn(shell=FAILS), write_file(rig.client), cancelled
    rig.model.will(starts(), "First try.", *work)
    agent = rig.launch_agent("Mend it.")
    wait_for(lambda: view() and describe_latest(view()) == f"running {WAITS}")
    rig.write("go", "")
    rig.finish(agent, check=False)

    prompt, _, words, feedback, *calls = read_steps(view())[:8]
    assert prompt.event[:2] == ("prompt", "Mend it.")
    assert words.event[:2] == ("words", "First try.")
    assert feedback.event.kind == "prompt"
    assert f"{FAILURE} & 9 < 10" in feedback.event.text
    assert [(call.verb.label, call.event.text, call.answer.kind) for call in calls] == [
        ("Run", WAITS, "result"),
        ("Run", FAILS, "failure"),
        ("Edit" if rig.client == "codex" else "Write", "a.txt", "result"),
        ("Run", "touch unwanted", "denial"),
    ]
    assert calls[0].answer.text == "went"
    assert "broken" in calls[1].answer.text


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_the_transcript_is_known_before_the_first_stop(rig):
    """Gemini's shell has no session id to find it by."""
    rig.model.will(starts(), Turn(shell=f"{WAITS}; touch fixed"))
    agent = rig.launch_agent()
    wait_for(lambda: (view := read_view(Store(rig.project))) and WAITS in describe_latest(view))
    assert rig.results() == []
    rig.write("go", "")
    rig.finish(agent)
