"""Turns a session's updates into agent events."""

from collections.abc import Iterator
from typing import Any

from wrought_tui.clients.acp.permissions import list_paths, read_command
from wrought_tui.clients.agent_events import AgentEvent, read_call
from wrought_tui.clients.fields import Fields, count, join_strings, rows, table, text
from wrought_tui.system.masking import MAX_MESSAGE
from wrought_tui.task.spec import Usage


class Steps:
    def __init__(self) -> None:
        self.last_words = ""
        self.has_any = False
        self.has_denials = False
        self._words = ""
        self._is_continued = False
        self._message_id: object = None
        self._calls: dict[str, dict[str, Any]] = {}
        self._shown: set[str] = set()
        self._answered: set[str] = set()

    def read_update(self, update: Fields) -> Iterator[AgentEvent]:
        kind = update.get("sessionUpdate")
        self.has_any |= kind in ("agent_message_chunk", "tool_call")
        if kind == "agent_message_chunk":
            if (message_id := update.get("messageId")) != self._message_id:
                self._message_id = message_id
                yield from self.flush()
            self._words += text(table(update, "content"), "text")
            if len(self._words) > MAX_MESSAGE // 2:
                yield from self._say(self._find_cut())
        elif kind in ("tool_call", "tool_call_update"):
            yield from self.flush()
            call = self.merge(update)
            # A pending call may still lack its arguments.
            has_command = text(table(call, "rawInput"), "command")
            if has_command or call.get("status", "pending") != "pending":
                yield from self._show(call)
            if call.get("status") in ("completed", "failed"):
                yield from self._answer(call)

    def merge(self, update: Fields) -> Fields:
        """Return all that is known of the call, since an update gives only what has changed."""
        call = self._calls.setdefault(text(update, "toolCallId"), {})
        call.update({key: value for key, value in update.items() if value is not None})
        return call

    def read_request(self, call: Fields, *, is_granted: bool) -> Iterator[AgentEvent]:
        yield from self.flush()
        yield from self._show(call)
        if not is_granted:
            self.has_denials = True
            self._answered.add(call_id := text(call, "toolCallId"))
            why = "It may only edit its worktree and run the task's tests."
            yield AgentEvent("denial", why, call_id=call_id)

    def flush(self) -> Iterator[AgentEvent]:
        yield from self._say(len(self._words))
        self._is_continued = False

    def _find_cut(self) -> int:
        """A secret can be masked only when it is whole, and a private key spans lines."""
        end = self._words.rfind("\n") + 1
        begin = self._words.rfind("-----BEGIN", 0, end)
        if begin >= 0 and self._words.find("-----END", begin, end) < 0:
            end = begin
        return end or (len(self._words) if len(self._words) > 10 * MAX_MESSAGE else 0)

    def _say(self, end: int) -> Iterator[AgentEvent]:
        said, self._words = self._words[:end], self._words[end:]
        if said.strip():
            self.last_words = (self.last_words * self._is_continued + said)[-2 * MAX_MESSAGE :]
            self._is_continued = True
            yield AgentEvent("words", said)

    def _show(self, call: Fields) -> Iterator[AgentEvent]:
        if (call_id := text(call, "toolCallId")) in self._shown:
            return
        self._shown.add(call_id)
        kind = text(call, "kind") or "other"
        event = read_call(text(call, "name") or kind, table(call, "rawInput"), call_id)
        if kind == "execute":
            event = event._replace(text=read_command(call))
        elif kind in ("read", "edit", "delete"):
            event = event._replace(text=next(list_paths(call), event.text))
        yield event._replace(text=event.text or text(call, "title"))

    def _answer(self, call: Fields) -> Iterator[AgentEvent]:
        call_id = text(call, "toolCallId")
        if call_id not in self._answered:
            blocks = (text(table(row, "content"), "text") for row in rows(call, "content"))
            said = "\n".join(filter(None, blocks)) or join_strings(call.get("rawOutput"))
            # To opencode, a command that fails is a call that has completed.
            exit_code = count(table(table(call, "rawOutput"), "metadata"), "exit")
            has_failed = exit_code or call["status"] == "failed"
            yield AgentEvent("failure" if has_failed else "result", said, call_id=call_id)
        del self._calls[call_id]
        self._shown.discard(call_id)
        self._answered.discard(call_id)


class Meter:
    """An agent gives its session's totals as it works, or a turn's tokens at the end."""

    def __init__(self) -> None:
        self._costs: list[float] = []
        """The first and the last."""
        self._session_tokens: Fields = {}
        self.turn_tokens: Fields = {}

    def read_update(self, update: Fields) -> None:
        self._session_tokens = table(update, "cumulativeUsage") or self._session_tokens
        cost = table(update, "cost")
        amount = cost.get("amount")
        if cost.get("currency") == "USD" and isinstance(amount, int | float):
            self._costs[1:] = [float(amount)] if 0 <= amount < 1e9 else self._costs[1:]

    def add_to(self, before: Usage, *, is_resumed: bool) -> Usage:
        tokens = self.turn_tokens or self._session_tokens
        read, written = count(tokens, "inputTokens"), count(tokens, "outputTokens")
        cost = self._costs[-1] if self._costs else None
        if is_resumed and not self.turn_tokens:
            read = max(0, read - before.input_tokens)
            written = max(0, written - before.output_tokens)
        # A total that has fallen was begun anew with the agent's process.
        if is_resumed and cost and self._costs[0] >= (before.cost_usd or 0) - 1e-9:
            cost -= before.cost_usd or 0
        return before.add(Usage(input_tokens=read, output_tokens=written, cost_usd=cost))
