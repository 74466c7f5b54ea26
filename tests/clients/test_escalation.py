import json

import pytest

from tests.clients.captured import captured
from wrought_tui.clients.registry import CLIENTS

CLAUDE, CODEX = CLIENTS["claude"], CLIENTS["codex"]


def read(case, exit_code):
    output = f"a warning {{\n{json.dumps(captured(f'claude-result-{case}'))}\nanother\n"
    return CLAUDE.read_escalation(output, exit_code)


def test_an_answer_names_the_model_that_gave_it_and_the_cost():
    reply = read("success", 0)
    assert reply.text
    assert reply[1:] == ("claude-fable-5-2", 0.0032, "", "")


def test_the_result_is_found_in_the_list_that_a_verbose_client_prints():
    output = json.dumps([{"type": "system"}, captured("claude-result-success")], indent=2)
    assert CLAUDE.read_escalation(output, 0) == read("success", 0)


@pytest.mark.parametrize(
    ("case", "exit_code"), [("empty", 0), ("refusal", 1), ("max-turns", 1), ("max-budget", 1)]
)
def test_a_model_that_gave_no_candidate_spends_the_pass(case, exit_code):
    reply = read(case, exit_code)
    assert reply.no_answer
    assert not reply.unreachable


@pytest.mark.parametrize("status", ["401", "404", "429", "529"])
def test_an_api_error_leaves_the_offer(status):
    reply = read(status, 1)
    assert reply.unreachable
    assert reply.text == reply.no_answer == ""


@pytest.mark.parametrize("client", [CLAUDE, CODEX])
def test_a_crash_is_reported_with_its_last_line(client):
    assert client.read_escalation("boom\nout of memory\n", 1).unreachable == "out of memory"
    assert client.read_escalation("", 0).unreachable


def test_codex_answers_with_its_last_message():
    said = [
        {"type": "item.completed", "item": {"type": "agent_message", "text": text}}
        for text in ("Reading.", "Round once.")
    ]
    output = "\n".join(map(json.dumps, [*said, {"type": "turn.completed"}]))
    assert CODEX.read_escalation(output, 0).text == "Round once."
    assert CODEX.read_escalation('{"type": "turn.completed"}', 0).no_answer


def test_the_pass_keeps_the_credentials_and_drops_the_session():
    _, environ = CLAUDE.build_escalation("fable", {"ANTHROPIC_API_KEY": "k", "CLAUDECODE": "1"})
    assert environ == {"ANTHROPIC_API_KEY": "k", "CLAUDE_CODE_MAX_RETRIES": "2"}


def test_gemini_has_no_pass_of_its_own():
    assert CLIENTS["gemini"].build_escalation("pro", {}) is None
