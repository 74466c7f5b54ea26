"""This module reads Claude Code's transcript."""

from typing import TYPE_CHECKING

from wrought_tui.clients.events import Tokens
from wrought_tui.clients.fields import Fields, content, count, join_strings, rows, table, text
from wrought_tui.clients.transcripts import ConversationBuilder, read_entries

if TYPE_CHECKING:
    from wrought_tui.loop.citations import Conversation
INTERRUPTED = "[Request interrupted by user"
NOT_TYPED = (
    INTERRUPTED,
    "<task-notification>",
    "<system-reminder>",
    "<local-command-",
    "Stop hook feedback",
)
INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_conversation(path: str) -> "Conversation":
    builder = ConversationBuilder()
    for entry in read_entries(path):
        if entry.get("isMeta") or entry.get("isSidechain") or entry.get("isCompactSummary"):
            continue
        message = table(entry, "message")
        if entry.get("type") == "user":
            # The client may put a reminder of its own in the same message.
            blocks = [text(block, "text") for block in rows(message, "content")]
            for block_text in blocks or [text(message, "content")]:
                builder.add_prompt(_extract_typed_text(block_text))
        elif entry.get("type") == "assistant" and not entry.get("isApiErrorMessage"):
            builder.add_reply(content(message, "content"))
        elif (queued := table(entry, "attachment")).get("type") == "queued_command":
            builder.add_prompt(_extract_typed_text(content(queued, "prompt")))
        for block in rows(message, "content"):
            if block.get("type") == "tool_use" and block.get("name") != "Skill":
                builder.add_call(text(block, "id"), join_strings(block.get("input")))
            elif block.get("type") == "tool_result":
                builder.add_result(text(block, "tool_use_id"), content(block, "content"))
    return builder.build()


def _extract_typed_text(prompt: str) -> str:
    if prompt.startswith(("<command-message>", "<command-name>")):
        return prompt.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return "" if prompt.startswith(NOT_TYPED) else prompt


def count_tokens(path: str) -> Tokens | None:
    # Each block of a message is a line of its own, and repeats the message's usage.
    usages: dict[str, Tokens] = {}
    for entry in read_entries(path, containing=b'"usage"'):
        message = table(entry, "message")
        if entry.get("type") == "assistant" and (usage := table(message, "usage")):
            read = sum(count(usage, key) for key in INPUT_COUNTS)
            usages[text(message, "id")] = Tokens(read, count(usage, "output_tokens"))
    return Tokens(*map(sum, zip(*usages.values(), strict=True))) if usages else None


def was_interrupted(path: str) -> bool:
    last: Fields = {}
    for entry in read_entries(path, tail=True):
        if entry.get("type") in ("user", "assistant"):
            last = entry
    said = content(table(last, "message"), "content")
    return last.get("type") == "user" and said.startswith(INTERRUPTED)
