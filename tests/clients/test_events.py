import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients.captured import captured, transcript
from wrought_tui.clients.claude.registration import WAKE_SUMMARY
from wrought_tui.clients.events import Caller, EventKind
from wrought_tui.clients.registry import CLIENTS, find_caller, parse_event
from wrought_tui.errors import UserError


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("claude-stop", {"kind": EventKind.STOP, "text": "one", "model": "claude-opus-5-6"}),
        ("claude-stop-background-task", {"background": "command"}),
        ("claude-user-prompt-submit", {"kind": EventKind.PROMPT, "automated": False}),
        ("claude-user-prompt-submit-rewake", {"automated": True}),
        ("claude-pre-tool-use-in-subagent", {"kind": EventKind.BEFORE_TOOL, "subagent": True}),
        ("claude-file-changed", {"kind": EventKind.WAKE}),
        ("claude-stop-failure", {"kind": EventKind.FAILED, "refusal": False}),
        ("claude-session-end-clear", {"text": "the conversation was cleared with /clear"}),
        ("codex-stop", {"kind": EventKind.STOP, "text": "one"}),
        ("codex-user-prompt-submit", {"kind": EventKind.PROMPT, "text": "go"}),
        ("codex-session-end", {"kind": EventKind.ENDED}),
        ("gemini-after-agent-after-block", {"kind": EventKind.STOP, "text": "one\ntwo"}),
        ("gemini-before-agent", {"kind": EventKind.PROMPT, "automated": False}),
        ("gemini-session-end", {"kind": EventKind.ENDED}),
    ],
)
def test_captured_payloads_are_read_without_naming_the_client(name, expected):
    event = parse_event(captured(name), {}, None)
    assert event.client == name.partition("-")[0]
    assert expected.items() <= event._asdict().items()


def test_events_that_are_not_ours_are_ignored():
    assert parse_event(captured("claude-subagent-stop"), {}, None) is None
    assert (
        parse_event(captured("claude-file-changed"), {"CLAUDE_CODE_SESSION_ATTENDED": "0"}) is None
    )
    wake_up = captured("claude-user-prompt-submit-rewake")
    wake_up["prompt"] = wake_up["prompt"].replace("Stop hook feedback", WAKE_SUMMARY)
    assert parse_event(wake_up, {}) is None


@pytest.mark.parametrize("session", [None, "", "null", 7, []])
def test_a_bare_payload_is_a_stop_of_an_unknown_session(session):
    event = parse_event({"session_id": session}, {}, None)
    assert (event.client, event.kind, event.session_id) == ("claude", EventKind.STOP, "unknown")


@pytest.mark.parametrize(
    ("notification", "kind"),
    [
        ("permission_prompt", EventKind.ASKING),
        ("idle_prompt", EventKind.IDLE),
        ("auth_success", None),
    ],
)
def test_notifications(notification, kind):
    event = parse_event(
        {"hook_event_name": "Notification", "notification_type": notification}, {}, "claude"
    )
    assert (event and event.kind) == kind


@pytest.mark.parametrize(
    ("message", "refusal"),
    [
        ("API Error: Opus 5.6's safeguards flagged this message", True),
        ("API Error: 400 messages: text must not be empty", False),
        ("Prompt is too long", False),
    ],
)
def test_a_refusal_is_told_from_a_bad_request(message, refusal):
    failure = {"error": "invalid_request", "last_assistant_message": message}
    assert parse_event(captured("claude-stop-failure") | failure, {}).refusal is refusal


def test_geminis_last_reply_and_model_come_from_its_transcript(tmp_path):
    path = transcript(tmp_path, {"id": "b", "type": "gemini", "content": "two", "model": "pro"})
    event = parse_event(captured("gemini-after-agent-after-block") | {"transcript_path": path}, {})
    assert (event.text, event.model) == ("two", "pro")


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("status"), inner),
    max_leaves=3,
)
KEYS = sorted({*captured("claude-stop"), "prompt", "message", "error", "reason", "prompt_response"})


@given(st.dictionaries(st.sampled_from(KEYS), ANYTHING))
def test_wrong_types_never_raise(payload):
    parse_event(payload, {"CLAUDE_PID": "x"}, None)
    for name, client in CLIENTS.items():
        for event in client.events:
            parse_event(payload | {"hook_event_name": event}, {}, name)


def test_an_unknown_client_is_a_problem():
    with pytest.raises(UserError, match="claude, codex, gemini"):
        parse_event({}, {}, "cursor")


@pytest.mark.parametrize(
    ("environ", "expected"),
    [
        ({}, None),
        ({"CLAUDE_PROJECT_DIR": "/shop"}, None),
        ({"CLAUDECODE": "1"}, None),
        ({"CLAUDE_CODE_CHILD_SESSION": "1"}, Caller("claude", None, None)),
        ({"CLAUDE_CODE_SESSION_ID": "a", "CODEX_THREAD_ID": "b"}, Caller("codex", "b", None)),
        ({"CLAUDE_CODE_SESSION_ID": "a", "CLAUDE_PID": "12"}, Caller("claude", "a", 12)),
        ({"CODEX_THREAD_ID": "b"}, Caller("codex", "b", None)),
        ({"GEMINI_CLI": "1"}, Caller("gemini", None, None)),
    ],
)
def test_caller(environ, expected):
    assert find_caller(environ) == expected


def test_the_resume_command_is_quoted():
    assert CLIENTS["claude"].resume_command("a; b") == "claude --resume 'a; b'"


def test_the_resume_command_goes_to_the_loops_folder(tmp_path):
    command = CLIENTS["codex"].resume_command("a", tmp_path / "my shop")
    assert command == f"cd '{tmp_path}/my shop' && codex resume a"


def test_reading_an_event_loads_no_pydantic():
    check = "import sys, wrought_tui.clients.registry; sys.exit('pydantic' in sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
