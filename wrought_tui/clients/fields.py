"""Values from a client's JSON, which may have any shape."""

import json
import re
from collections.abc import Mapping
from typing import Any

Fields = Mapping[str, Any]
_STRING_OR_COMMENT = rb'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*[\s\S]*?\*/'


def text(fields: Fields, key: str) -> str:
    value = fields.get(key)
    return value if isinstance(value, str) else ""


def count(fields: Fields, key: str) -> int:
    value = fields.get(key)
    return value if type(value) is int and value > 0 else 0


def table(fields: Fields, key: str) -> Fields:
    value = fields.get(key)
    return value if isinstance(value, dict) else {}


def rows(fields: Fields, key: str) -> list[Fields]:
    value = fields.get(key)
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def content(fields: Fields, key: str) -> str:
    """Return a message's text, which may be one string or a list of blocks."""
    blocks = (text(block, "text") for block in rows(fields, key))
    return text(fields, key) or "\n".join(filter(None, blocks))


def join_strings(value: object) -> str:
    """Return every string inside `value`, one per line and without JSON's escapes."""
    found, pending = [], [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            found.append(item)
        elif isinstance(item, dict):
            pending.extend(reversed(item.values()))
        elif isinstance(item, list):
            pending.extend(reversed(item))
    return "\n".join(found)


def parse_object(line: str | bytes) -> Fields:
    """Return the JSON object on this line, or {} if the line is anything else or incomplete."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def strip_comments(data: bytes) -> bytes:
    return re.sub(_STRING_OR_COMMENT, lambda m: m[1] or b"\n" * m[0].count(b"\n"), data)
