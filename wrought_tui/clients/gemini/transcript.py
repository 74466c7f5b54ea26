"""Gemini CLI's transcript, which repeats a message each time it grows."""

import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.events import Tokens
from wrought_tui.clients.fields import Fields, content, count, join_strings, rows, table, text
from wrought_tui.clients.transcripts import read_entries

FOOTER = "(From the wrought-tui hook, not from the user.)"
"""Ends our feedback, so that we recognise it when it comes back as a prompt."""
OUTSIDE = "Path not in workspace"
_DENIED = (OUTSIDE, "Tool execution denied", "Tool execution blocked", "Agent execution stopped")
_WRAPPING = r"</?untrusted_context>\n?|(?m:^Process Group PGID: \d+\n?)"


def read_entry(entry: Fields) -> Iterator[AgentEvent]:
    said = content(entry, "content")
    match entry.get("type"):
        case "user" if not said.startswith("<session_context>"):
            if prompt := said.replace(FOOTER, "").partition("<hook_context>")[0].strip():
                yield AgentEvent("prompt", prompt, full="" if FOOTER in said else prompt)
        case "gemini" if said:
            yield AgentEvent("words", said, call_id=text(entry, "id"))
        case "error" | "warning":
            yield AgentEvent("note", said)
    for call in rows(entry, "toolCalls"):
        yield read_call(text(call, "name"), table(call, "args"), text(call, "id"))
        if call.get("status") in ("success", "error", "cancelled"):
            yield _read_result(call)


def _read_result(call: Fields) -> AgentEvent:
    responses = [table(part, "functionResponse").get("response") for part in rows(call, "result")]
    said = join_strings(responses).partition("<hook_context>")[0]
    shown = re.sub(_WRAPPING, "", said.replace(FOOTER, "")).strip()
    full = "" if FOOTER in said else said
    result = AgentEvent("result", shown, call_id=text(call, "id"), full=full)
    if call["status"] != "success":
        is_denied = said.startswith(_DENIED) or "User denied" in said
        return result._replace(kind="denial" if is_denied else "failure")
    if call.get("name") != "run_shell_command":
        return result
    # A command that fails is still a call that succeeded.
    output = result.text.removeprefix("Output: ")
    has_failed = re.search(r"\nExit Code: [1-9]\d*$", output)
    return result._replace(kind="failure" if has_failed else "result", text=output)


def count_tokens(transcript_path: str) -> Tokens | None:
    used = [table(message, "tokens") for message in _read_messages(transcript_path, b'"tokens"')]
    written = sum(count(u, "output") + count(u, "thoughts") for u in used)
    return Tokens(sum(count(u, "input") for u in used), written) if any(used) else None


def read_last_reply(transcript_path: str) -> tuple[str, str]:
    """Return the reply, and the model that gave it."""
    messages = _read_messages(transcript_path, tail=True)
    last = next((m for m in reversed(messages) if m.get("type") == "gemini"), {})
    return content(last, "content").strip(), text(last, "model")


def _read_messages(path: str, containing: bytes = b"", *, tail: bool = False) -> list[Fields]:
    """Return each message's last version."""
    found = read_entries(path, containing=containing, tail=tail)
    return list({text(entry, "id"): entry for entry in found if "type" in entry}.values())
