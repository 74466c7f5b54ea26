"""ruff check in its full, concise, grouped, pylint, GitHub and JSON formats, and ruff format."""

import json
from collections.abc import Iterator
from itertools import pairwise

from wrought_tui.evidence.lines import blocks
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners.checker import checked, diagnostic

_RULE = r"(?:error\[|\[)?([A-Z]{1,5}\d{3,4}|[a-z]+(?:-[a-z\d]+)+|SyntaxError|unformatted)\]?:?"
_FINDING = rf"{_RULE}(?: ?\[\*\]:?)? +(.*)"
_FILE = r"([^\s:][^:]*\.(?:pyi?|ipynb|toml|md))"
_POSITION = r"(?::cell \d+)?:(\d+)(?::\d+)?"

_RESULT = Pattern(
    r"Found \d+ errors?(?: \(\d+ fixed, \d+ remaining\))?\.$|All checks passed!$"
    r"|\d+ files? (?:would be reformatted|already formatted).*"
)
_CONCISE = Pattern(rf"(?:::error [^:]*::)?{_FILE}{_POSITION}: {_FINDING}")
_HEADLINE = Pattern(_FINDING)
_ARROW = Pattern(rf" *--> {_FILE}(?:{_POSITION})?")
_GROUP = Pattern(rf"{_FILE}:$")
_GROUPED = Pattern(rf" +(?:cell \d+:)?(\d+):\d+ +{_FINDING}")
_UNFORMATTED = Pattern(r"Would reformat: (.*)")
_JSON_LINE = '{"cell":'


def read(lines: list[str]) -> ParsedOutput | None:
    results = _RESULT.matches(lines)
    found = [*_from_text(lines), *_from_json(lines)]
    closing = [result[0] for result in results if not found or "passed" not in result[0]]
    # tsc also says "Found 1 error."
    if not found and all(line.startswith("Found") and "fixed" not in line for line in closing):
        return None
    return checked(found, closing[-1] if closing else "")


def _from_text(lines: list[str]) -> Iterator[ParsedFailure]:
    for line, following in pairwise(lines):
        if "--> " in following and (at := _ARROW.match(following)):
            if headline := _HEADLINE.match(line):
                yield diagnostic(at[1], at[2], f"{headline[1]} {headline[2]}")
        elif concise := _CONCISE.match(line):
            message = concise[4].partition("%0A")[0]  # GitHub's format appends the help
            yield diagnostic(concise[1], concise[2], f"{concise[3]} {message}")
        elif unformatted := _UNFORMATTED.match(line):
            yield diagnostic(unformatted[1], "", "unformatted File would be reformatted")
    for file, body in blocks(lines, _GROUP):
        for grouped in _GROUPED.matches(body):
            yield diagnostic(file[1], grouped[1], f"{grouped[2]} {grouped[3]}")


def _from_json(lines: list[str]) -> list[ParsedFailure]:
    if "[" in lines and "]" in lines:
        source = "".join(lines[lines.index("[") : lines.index("]") + 1])
    else:
        source = f"[{','.join(line for line in lines if line.startswith(_JSON_LINE))}]"
    try:
        return [
            diagnostic(
                entry["filename"], entry["location"]["row"], "{code} {message}".format(**entry)
            )
            for entry in json.loads(source)
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


PARSER = OutputParser(
    "ruff",
    (
        "\nFound ",
        "\nAll checks passed!",
        " [*] ",
        "--> ",
        "reformat",
        " already formatted",
        '"noqa_row"',
        "::error title=",
        "] `",
        "` imported but unused",
        "Undefined name `",
    ),
    read,
)
