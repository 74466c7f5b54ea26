"""`codex exec`."""

import re
from collections.abc import Iterator

from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.codex.hooks import CLIENT
from wrought_tui.clients.codex.transcript import find_reset
from wrought_tui.clients.driver import Driver, Outcome, classify_failure
from wrought_tui.clients.fields import Fields, count, join_strings, rows, table, text
from wrought_tui.task.spec import Usage

_SHELL_WRAPPER = r"""(?s)\S*sh -l?c (['"]?)(.*)\1"""


class CodexDriver(Driver):
    own_mode = "in its workspace-write sandbox"
    permission_flags = (
        *("--sandbox", "-s", "--full-auto", "--yolo"),
        "--dangerously-bypass-approvals-and-sandbox",
    )
    _last_words = ""

    def build_argv(self) -> list[str]:
        conversation = self.request.conversation
        return [
            *("codex", "exec", "--json"),
            *(() if self.has_users_mode else ("--sandbox", "workspace-write")),
            # A login shell would lose the virtual environment.
            *("-c", 'approval_policy="never"', "-c", "allow_login_shell=false"),
            *self.users_arguments,
            *(("resume", conversation) if conversation else ()),
            "-",
        ]

    def read_event(self, event: Fields) -> Iterator[AgentEvent]:
        item = table(event, "item")
        match event.get("type"):
            case "thread.started":
                self.conversation = text(event, "thread_id")
            case "item.started":
                yield _read_call(item)
            case "item.completed" if item.get("type") == "agent_message":
                self._last_words = text(item, "text")
                yield AgentEvent("words", self._last_words)
            case "item.completed" if "status" in item:
                yield _read_result(item)
            case "error":
                yield AgentEvent("note", text(event, "message"))
            case "turn.completed":
                used = table(event, "usage")
                self.usage = Usage(
                    input_tokens=count(used, "input_tokens"),
                    output_tokens=count(used, "output_tokens"),
                )
                self.outcome = Outcome("done", self._last_words)
            case "turn.failed":
                self.outcome = classify_failure(text(table(event, "error"), "message"))

    def judge(self, exit_code: int, stderr: str) -> Outcome:
        outcome = super().judge(exit_code, stderr)
        # A plain 429 passes long before any window resets.
        if outcome.ending == "limit" and "usage limit" in outcome.text:
            return outcome._replace(resets_at=find_reset(CLIENT.find_transcript(self.conversation)))
        return outcome


def _read_call(item: Fields) -> AgentEvent:
    kind, call_id = text(item, "type"), text(item, "id")
    if kind == "command_execution":
        wrapped = re.fullmatch(_SHELL_WRAPPER, command := text(item, "command"))
        return AgentEvent("call", wrapped[2] if wrapped else command, "Shell", call_id)
    if kind == "file_change":
        paths = ", ".join(text(change, "path") for change in rows(item, "changes"))
        return AgentEvent("call", paths, "Edit", call_id)
    return read_call(text(item, "tool") or kind, table(item, "arguments") or item, call_id)


def _read_result(item: Fields) -> AgentEvent:
    said = text(item, "aggregated_output") or join_strings(item.get("result") or item.get("error"))
    result = AgentEvent("result", said, call_id=text(item, "id"))
    if item.get("status") == "completed":
        return result
    never_ran = item.get("type") == "command_execution" and item.get("exit_code") is None
    return result._replace(
        kind="denial" if never_ran or item["status"] == "declined" else "failure"
    )


DRIVER = CodexDriver
