"""mypy: plain, --pretty and JSON."""

import json

from wrought_tui.evidence.lines import blocks
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners.checker import checked, diagnostic

_RESULT = Pattern(r"Found \d+ errors? in \d+ files? \(.*|Success: no issues found in .*")
_LINE = Pattern(r"([^\s:][^:]*\.pyi?)(?::(\d+))?(?::\d+){0,3}: (error|note):(.*)")
_CODE = Pattern(r"(?:^| )\[[a-z-]+\]$")
_SOURCE_MARK = Pattern(r" +\^~*$")


def read(lines: list[str]) -> ParsedOutput | None:
    results = _RESULT.matches(lines)
    found: list[ParsedFailure] = []
    for line, after in blocks(lines, _LINE, _RESULT):
        file, number, severity, message = line.groups()
        if severity == "error":
            found.append(diagnostic(file, number, _unwrapped(message, after)))
        elif found and found[-1].place == f"{file}:{number}" and len(found[-1].context) < 400:
            found[-1] = found[-1]._replace(context=f"{found[-1].context}\n{message}".strip())
    found += filter(None, (_from_json(line) for line in lines if line.startswith('{"file": ')))
    return checked(found, results[-1][0] if results else "") if found or results else None


def _unwrapped(message: str, after: list[str]) -> str:
    """--pretty wraps the message, then shows the source line and marks it."""
    marks = (index for index, line in enumerate(after[:12]) if _SOURCE_MARK.match(line))
    codes = (index + 1 for index, line in enumerate(after[:12]) if _CODE.search(line))
    if not _CODE.search(message):
        end = next(marks, 1) - 1 or next(codes, 0)
        message = " ".join([message, *after[: max(end, 0)]])
    return " ".join(message.split())


def _from_json(line: str) -> ParsedFailure | None:
    try:
        entry = json.loads(line)
        if entry["severity"] != "error":
            return None
        message = f"{entry['message']} [{entry['code']}]"
        return diagnostic(str(entry["file"]), entry["line"], message)
    except (ValueError, KeyError, RecursionError):
        return None


PARSER = OutputParser("mypy", (": error:", "Success: no issues found", '"severity": "error"'), read)
