import os

import pytest

from tests.clients.captured import transcript
from wrought_tui.clients.gemini.transcript import FOOTER
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.loop.citations import Conversation, ToolCall

EXPECTED = Conversation(("Why?",), ("Because.",), (ToolCall("cat a", "SHOP-7"),))


def claude(role, content, message_id="", **flags):
    usage = {"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": 20}
    return {"type": role, "message": {"id": message_id, "content": content, "usage": usage}} | flags


def codex(kind, **fields):
    return {"type": "response_item", "payload": {"type": kind, **fields}}


def gemini(message_id, kind, content, **fields):
    return {"id": message_id, "type": kind, "content": content, **fields}


GEMINI_CALL = {"id": "t", "args": {"command": "cat a"}}
GEMINI_RESULT = {"functionResponse": {"response": {"output": "SHOP-7<hook_context>ours"}}}
GEMINI_TOKENS = {"input": 100, "output": 20}
CODEX_TOKENS = {"total_token_usage": {"input_tokens": 200, "output_tokens": 40}}
SESSIONS = {
    "claude": [
        claude("user", "<command-name>/cook</command-name>\n<command-args>Why?</command-args>"),
        claude("user", [{"type": "text", "text": "The skill's text"}], isMeta=True),
        claude("assistant", [{"type": "thinking", "thinking": "Hm."}], "m1"),
        claude("assistant", [{"type": "tool_use", "id": "t", "input": {"c": "cat a"}}], "m1"),
        claude("user", [{"type": "tool_result", "tool_use_id": "t", "content": "SHOP-7"}]),
        claude("user", "Stop hook feedback:\nours"),
        claude("user", "<task-notification>ours"),
        claude("assistant", [{"type": "text", "text": "Because."}], "m2"),
    ],
    "codex": [
        codex("message", role="user", content=[{"text": "<environment_context>"}]),
        codex("message", role="user", content=[{"text": "Why?"}]),
        codex("message", role="developer", content=[{"text": "ours"}]),
        codex("function_call", call_id="t", arguments='{"cmd": "cat a"}'),
        codex("function_call_output", call_id="t", output="SHOP-7"),
        codex("message", role="user", content=[{"text": '<hook_prompt id="1">ours'}]),
        codex("message", role="assistant", content=[{"text": "Because."}]),
        {"type": "event_msg", "payload": {"type": "token_count", "info": CODEX_TOKENS}},
    ],
    "gemini": [
        gemini("0", "user", [{"text": "<session_context>"}]),
        gemini("1", "user", [{"text": "Why?"}, {"text": "<hook_context>ours"}]),
        gemini("2", "gemini", "", tokens=GEMINI_TOKENS, toolCalls=[GEMINI_CALL]),
        gemini(
            *("2", "gemini", ""),
            tokens=GEMINI_TOKENS,
            toolCalls=[GEMINI_CALL | {"status": "success", "result": [GEMINI_RESULT]}],
        ),
        gemini("3", "user", [{"text": f"ours\n\n{FOOTER}"}]),
        gemini("4", "gemini", "Because.", tokens=GEMINI_TOKENS),
    ],
}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_half_written_transcript_is_read_without_what_hooks_put_there(name, tmp_path):
    path = transcript(tmp_path, [], *SESSIONS[name], unfinished='{"type": "us')
    assert CLIENTS[name].read_conversation(path) == EXPECTED
    assert CLIENTS[name].count_tokens(path) == (200, 40)
    assert not CLIENTS[name].was_interrupted(path)


@pytest.mark.parametrize("client", CLIENTS.values())
def test_no_transcript_means_nothing_is_known(client, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in ("", "\0", *(str(tmp_path / name) for name in ("", "missing", "pipe"))):
        assert client.read_conversation(path) == Conversation(tool_calls=None)
        assert client.count_tokens(path) is None
        assert not client.was_interrupted(path)


def test_an_interruption_counts_until_something_else_happens(tmp_path):
    long_reply = claude("assistant", "x" * 1_000_000)
    escape = claude("user", [{"type": "text", "text": "[Request interrupted by user]"}])
    was_interrupted = CLIENTS["claude"].was_interrupted
    assert was_interrupted(transcript(tmp_path, long_reply, escape, {"type": "last-prompt"}))
    assert not was_interrupted(transcript(tmp_path, escape, claude("user", "Go on.")))


def test_geminis_thoughts_count_as_output(tmp_path):
    message = gemini("1", "gemini", "So.", tokens=GEMINI_TOKENS | {"thoughts": 7})
    assert CLIENTS["gemini"].count_tokens(transcript(tmp_path, message)) == (100, 27)


def test_a_call_keeps_its_whole_input_and_a_skill_is_no_evidence(tmp_path):
    def call(tool, call_id, **given):
        block = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": "SHOP-7"}
        return claude("assistant", [block]), claude("user", [result])

    entries = (*call("Write", "1", file_path="a", content="SHOP-7"), *call("Skill", "2", skill="x"))
    conversation = CLIENTS["claude"].read_conversation(transcript(tmp_path, *entries))
    assert conversation.tool_calls == (ToolCall("a\nSHOP-7", "SHOP-7"),)


def test_what_gemini_writes_again_counts_once(tmp_path):
    call = GEMINI_CALL | {"status": "success", "result": [GEMINI_RESULT]}
    versions = [gemini("1", "gemini", said, toolCalls=[call]) for said in ("Be", "Because.")]
    conversation = CLIENTS["gemini"].read_conversation(transcript(tmp_path, *versions))
    assert conversation == EXPECTED._replace(prompts=())
