"""Each entry here has the shape that the real client gives it, without the unread fields."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients.test_transcripts import claude, codex, gemini
from wrought_tui.clients import lines
from wrought_tui.clients.claude.transcript import OUR_WAKE_UP
from wrought_tui.clients.gemini.transcript import FOOTER
from wrought_tui.clients.registry import CLIENTS


def claude_result(said, failed=True, **flags):
    return claude("user", [{"type": "tool_result", "content": said, "is_error": failed}], **flags)


def attachment(kind, **fields):
    return {"type": "attachment", "attachment": {"type": kind, **fields}}


def codex_says(role, said):
    return codex("message", role=role, content=[{"text": said}])


def codex_result(said):
    return codex("function_call_output", output=said)


def gemini_call(status, name="run_shell_command", **response):
    result = [{"functionResponse": {"response": response}}]
    call = {"name": name, "args": {"command": "ls"}, "status": status, "result": result}
    return gemini("1", "gemini", "", toolCalls=[call])


GREP = {"type": "tool_use", "name": "Grep", "input": {"path": "src", "pattern": "total"}}
EXITED = "Chunk ID: 8\nWall time: 0.1 seconds\nProcess exited with code {}\nOutput:\n{}"
PATCH = "*** Begin Patch\n*** Update File: a.py\n+x\n*** Add File: b.py\n+y\n*** End Patch"
PATCHED = "Wall time: 0.0 seconds\nOutput:\nExit code: 0\nWall time: 0.1 seconds\nOutput:\nSuccess."
REJECTED = 'exec_command failed: CreateProcess { message: "Rejected(\\"approval request failed'
WRAPPED = "<untrusted_context>\nOutput: {}\nProcess Group PGID: 7\n</untrusted_context>"
LS = ("call", "ls")
CASES = {
    "claude": [
        (claude("user", "Why?"), [("prompt", "Why?")]),
        (claude("user", "Stop hook feedback:\nIt fails.", isMeta=True), [("prompt", "It fails.")]),
        (claude("user", f"{OUR_WAKE_UP}\n</task-notification>Go on."), [("prompt", "Go on.")]),
        (claude("user", "A skill's text", isMeta=True), []),
        (claude("user", "<system-reminder>x"), []),
        (claude("user", "[Request interrupted by user]"), [("note", "The turn was interrupted.")]),
        (claude("user", "x", isCompactSummary=True), [("note", "The conversation was compacted.")]),
        (claude("assistant", [{"type": "text", "text": "So."}]), [("words", "So.")]),
        (claude("assistant", [{"type": "thinking", "thinking": "Hm."}]), []),
        (claude("assistant", [GREP]), [("call", "total")]),
        (claude("assistant", [GREP], isSidechain=True), []),
        (claude("assistant", "API Error", isApiErrorMessage=True), [("note", "API Error")]),
        (claude_result([{"text": "ok"}], failed=False), [("result", "ok")]),
        (claude_result("<tool_use_error>No.</tool_use_error>"), [("failure", "No.")]),
        (claude_result("No.", toolDenialKind="permission-rule"), [("denial", "No.")]),
        (claude_result("Copy", failed=False) | {"type": "api-request-blob"}, []),
        (attachment("hook_additional_context", content=["A note."]), [("prompt", "A note.")]),
        (attachment("queued_command", prompt="And this."), [("prompt", "And this.")]),
    ],
    "codex": [
        (codex_says("user", "Why?"), [("prompt", "Why?")]),
        (codex_says("user", "<environment_context>"), []),
        (codex_says("user", '<hook_prompt a="b">9 &lt; 10</hook_prompt>'), [("prompt", "9 < 10")]),
        (codex_says("developer", "<skills_instructions>"), []),
        (codex_says("developer", "wrought-tui: a note"), [("prompt", "wrought-tui: a note")]),
        (codex_says("assistant", "So."), [("words", "So.")]),
        (codex("function_call", arguments=json.dumps({"cmd": "ls", "workdir": "/"})), [LS]),
        (codex("custom_tool_call", name="apply_patch", input=PATCH), [("call", "a.py, b.py")]),
        (codex_result(EXITED.format(0, "Exit code: 1")), [("result", "Exit code: 1")]),
        (codex_result(EXITED.format(1, "patch rejected")), [("failure", "patch rejected")]),
        (codex_result(PATCHED), [("result", "Success.")]),
        (codex_result("unsupported call: x"), [("failure", "unsupported call: x")]),
        (codex_result(REJECTED), [("denial", REJECTED)]),
        (codex_result("approval request failed"), [("denial", "approval request failed")]),
        ({"type": "event_msg", "payload": {"type": "item_completed"}}, []),
    ],
    "gemini": [
        (gemini("1", "user", [{"text": "Why?"}, {"text": "<hook_context>"}]), [("prompt", "Why?")]),
        (gemini("1", "user", [{"text": f"It fails.\n\n{FOOTER}"}]), [("prompt", "It fails.")]),
        (gemini("1", "user", [{"text": "<session_context>"}]), []),
        (gemini("1", "user", [{"functionResponse": {"response": {"output": "Copy"}}}]), []),
        (gemini("1", "gemini", "So."), [("words", "So.")]),
        ({"$set": {"lastUpdated": "2026-03-02"}}, []),
        (gemini_call("scheduled"), [LS]),
        (gemini_call("success", output=WRAPPED.format("a")), [LS, ("result", "a")]),
        (
            gemini_call("success", output=WRAPPED.format("a\nExit Code: 3")),
            [LS, ("failure", "a\nExit Code: 3")],
        ),
        (gemini_call("success", "read_file", output="Output: a"), [LS, ("result", "Output: a")]),
        (gemini_call("error", error="Not found."), [LS, ("failure", "Not found.")]),
        (
            gemini_call("error", error="Tool execution denied by policy."),
            [LS, ("denial", "Tool execution denied by policy.")],
        ),
    ],
}


@pytest.mark.parametrize(
    ("client", "entry", "expected"), [(name, *case) for name in CASES for case in CASES[name]]
)
def test_an_entry_gives_its_events(client, entry, expected):
    assert [event[:2] for event in CLIENTS[client].read_entry(entry)] == expected


def spoil(value, junk):
    """Yield the value with each of its parts in turn replaced by the junk."""
    if isinstance(value, dict):
        for key, part in value.items():
            yield from (value | {key: spoilt} for spoilt in (junk, *spoil(part, junk)))
    elif isinstance(value, list):
        yield from ([spoilt] for part in value for spoilt in (junk, *spoil(part, junk)))


@pytest.mark.parametrize("junk", [None, 7, "x", [[]], {"type": {}}])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_field_of_any_type_still_gives_text(client, junk):
    entries = [spoilt for entry, _ in CASES[client] for spoilt in spoil(entry, junk)]
    events = [event for entry in entries for event in CLIENTS[client].read_entry(entry)]
    assert {type(field) for event in events for field in event} == {str}


@given(st.lists(st.sampled_from([0, 1, 32_766, 32_767, 32_768, 70_000]), max_size=6), st.booleans())
def test_both_directions_give_the_same_whole_lines(lengths, is_unfinished):
    whole = [b"x" * length + b"\n" for length in lengths]
    data = b"".join(whole) + b"half" * is_unfinished

    def read(start, end):
        return data[start:end]

    forwards = list(lines.read_lines_after(read, 0, len(data)))
    assert [line.data for line in forwards] == whole
    assert list(lines.read_lines_before(read, len(data))) == forwards[::-1]
    assert list(lines.read_lines_before(read, len(data), floor=1)) == [
        line for line in reversed(forwards) if line.start > 1
    ]
