import json

import pytest

from wrought_tui.clients.events import EventKind, HookEvent, HookOutput
from wrought_tui.clients.registry import CLIENTS, parse_event
from wrought_tui.loop.effects import Answer

HALT = Answer("Stop working.", "cancelled", halt=True)


def render(client, moment, answer):
    return CLIENTS[client].render(HookEvent(client, moment, "a"), answer)


def printed(client, moment, answer):
    return json.loads(render(client, moment, answer).stdout)


@pytest.mark.parametrize("client", CLIENTS)
def test_an_empty_answer_prints_nothing(client):
    for moment in CLIENTS[client].events.values():
        assert render(client, moment, Answer()) == HookOutput()


@pytest.mark.parametrize("client", CLIENTS)
def test_a_block_has_only_the_keys_that_every_client_takes(client):
    fields = printed(client, EventKind.STOP, Answer('Fix "it"\0\udcff', "1/5"))
    assert fields.pop("reason").startswith('Fix "it"')
    assert fields == {"decision": "block", "systemMessage": "1/5"}


@pytest.mark.parametrize("client", CLIENTS)
def test_context_keeps_both_ends_within_the_clients_limit(client):
    fields = printed(client, EventKind.PROMPT, Answer("first" + "x" * 20_000 + "last"))
    context = fields["hookSpecificOutput"]["additionalContext"]
    assert (context[:5], context[-4:]) == ("first", "last")
    assert len(context) < 10_000


def test_a_wake_up_is_exit_2_with_the_text_on_stderr():
    assert render("claude", EventKind.WAKE, Answer("Go on.", "x")) == HookOutput("", "Go on.", 2)


def test_claude_is_halted_with_a_denial_too():
    fields = printed("claude", EventKind.BEFORE_TOOL, HALT)
    assert fields["continue"] is False
    assert fields["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_codex_gets_only_the_denial():
    assert list(printed("codex", EventKind.BEFORE_TOOL, HALT)) == ["hookSpecificOutput"]


def test_gemini_gets_a_note_as_a_denial():
    fields = printed("gemini", EventKind.BEFORE_TOOL, Answer("Try Decimal."))
    assert fields["decision"] == "deny"
    assert fields["reason"].startswith("Try Decimal.")


def test_our_feedback_is_known_when_gemini_sends_it_back_as_a_prompt():
    reason = printed("gemini", EventKind.STOP, Answer("Fix it."))["reason"]
    assert parse_event({"hook_event_name": "BeforeAgent", "prompt": reason}, {}).automated
