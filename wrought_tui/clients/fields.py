"""Taking values out of a client's JSON, whatever shape it turns out to have."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

Fields = Mapping[str, Any]

MAX_FALSE_STARTS = 1000
"""Each costs a pass over the output, to find the line number for its error."""
_OBJECT_START = re.compile(r'\{\s*"')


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
    """A message's text, which may be one string or a list of blocks."""
    return text(fields, key) or "\n".join(
        filter(None, (text(b, "text") for b in rows(fields, key)))
    )


def strings(value: object) -> str:
    """Every string inside `value`, one a line and without JSON's escapes."""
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


def decoded(line: str | bytes) -> Fields:
    """The JSON object on this line. Empty if it holds anything else, or is half written."""
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def objects_in(output: str) -> Iterator[Fields]:
    """The outermost JSON objects in a command's output, among whatever else it printed."""
    decoder, position, failures = json.JSONDecoder(), 0, 0
    while failures < MAX_FALSE_STARTS and (start := _OBJECT_START.search(output, position)):
        try:
            found, position = decoder.raw_decode(output, start.start())
        except (ValueError, RecursionError):
            position, failures = start.end(), failures + 1
        else:
            yield found
