"""This module reads Gemini CLI's transcript, which repeats a message each time it grows."""

import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, describe_input
from wrought_tui.clients.fields import Fields, content, join_strings, rows, table, text
from wrought_tui.clients.gemini import FOOTER, extract_typed_text

OUTSIDE = "Path not in workspace"
_DENIED = (OUTSIDE, "Tool execution denied", "Tool execution blocked", "Agent execution stopped")
_WRAPPING = r"</?untrusted_context>\n?|(?m:^Process Group PGID: \d+\n?)"


def read_entry(entry: Fields) -> Iterator[AgentEvent]:
    said = content(entry, "content")
    match entry.get("type"):
        case "user" if prompt := extract_typed_text(said.replace(FOOTER, "")):
            yield AgentEvent("prompt", prompt)
        case "gemini" if said:
            yield AgentEvent("words", said, call_id=text(entry, "id"))
        case "error" | "warning":
            yield AgentEvent("note", said)
    for call in rows(entry, "toolCalls"):
        given = describe_input(table(call, "args"))
        yield AgentEvent("call", given, text(call, "name"), text(call, "id"))
        if call.get("status") in ("success", "error", "cancelled"):
            yield _read_result(call)


def _read_result(call: Fields) -> AgentEvent:
    responses = [table(part, "functionResponse").get("response") for part in rows(call, "result")]
    said = join_strings(responses).partition("<hook_context>")[0].replace(FOOTER, "")
    result = AgentEvent("result", re.sub(_WRAPPING, "", said).strip(), call_id=text(call, "id"))
    if call["status"] != "success":
        is_denied = said.startswith(_DENIED) or "User denied" in said
        return result._replace(kind="denial" if is_denied else "failure")
    if call.get("name") != "run_shell_command":
        return result
    # A command that fails is still a call that succeeded.
    output = result.text.removeprefix("Output: ")
    has_failed = re.search(r"\nExit Code: [1-9]\d*$", output)
    return result._replace(kind="failure" if has_failed else "result", text=output)
