"""A real client ends a turn at its own cap, with a full context, or for lack of credit."""

import json

import pytest

from tests.real_clients.model import Turn
from tests.real_clients.script import FAILURE

pytestmark = pytest.mark.real_client


def refuse(message, status=400):
    error = {"type": "invalid_request_error", "code": status, "message": message}
    return Turn(raw=(status, {"type": "error", "error": error}))


def fail(code):
    response = {"id": "r", "error": {"code": code, "message": "scripted"}}
    return Turn(raw=(200, [{"type": "response.failed", "response": response}]))


FULL = {
    "claude": refuse("prompt is too long: 250000 tokens > 200000 maximum"),
    "codex": fail("context_length_exceeded"),
}


@pytest.mark.parametrize("client", ["claude", "gemini"])
def test_a_turn_cap_is_a_stop_and_the_next_turn_works(night):
    if night.rig.client == "claude":
        night.flags.append("--agent-arg=--max-turns=1")
    else:
        path = night.rig.home / ".gemini/settings.json"
        capped = json.loads(path.read_text()) | {"model": {"maxSessionTurns": 1}}
        path.write_text(json.dumps(capped))
    night.model.will(night.write("notes"), night.write("fixed"))
    night.run(code=0)
    assert (night.results(), len(night.model.requests)) == (["fail", "pass"], 2)
    assert FAILURE in night.model.heard().partition("notes")[2]


@pytest.mark.parametrize("client", FULL)
def test_a_full_conversation_is_followed_by_a_new_one(night):
    model = night.model
    night.entries["vat"] = {"prompt": "The VAT is off."}
    model.will("First try.", night.write("fixed"), "Fixed.")
    answer = model.answer
    # A client may ask several times, as it tries to compact the conversation.
    model.answer = lambda request: (
        (FULL[night.rig.client], 0) if "First try." in json.dumps(request) else answer(request)
    )
    night.run(code=0)
    assert night.results() == ["fail", "pass"]
    assert "The VAT is off." in model.heard()
    assert model.heard().count(FAILURE) > model.heard(0).count(FAILURE)
    assert night.task()["tokens"]["input"] == 300


@pytest.mark.parametrize("client", ["codex"])
def test_conversations_that_keep_filling_up_are_graded_and_then_pause(night):
    night.model.will(night.write("notes"), FULL["codex"], FULL["codex"])
    night.run(code=1)
    task = night.task()
    assert (task["loop"]["status"], night.results()) == ("paused", ["fail"])
    assert "Even a new conversation is too long" in task["reason"]
    assert len(night.model.requests) == 3


@pytest.mark.parametrize("client", ["codex"])
def test_a_billing_error_pauses_every_task_until_the_operator_goes_on(night):
    night.entries["csv"] = {}
    night.model.will(fail("insufficient_quota"), night.write("fixed"), "Fixed.")
    night.run("--jobs", "1", "--agent-arg=--approve-for-me", code=1)
    assert [task["reason"][:13] for task in night.tasks().values()] == ["Billing error"] * 2
    assert len(night.model.requests) == 1
    night.rig.operator("resume --loop vat")
    night.task_once(lambda task: task["loop"]["status"] == "passed")
