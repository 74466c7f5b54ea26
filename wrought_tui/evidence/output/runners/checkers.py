"""mypy, tsc, ruff, ESLint and Pyright, which run no tests."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from wrought_tui.evidence.lines import Pattern, blocks, join_paragraph
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.text import strip_controls

_MYPY_RESULT = Pattern(r"Found \d+ errors? in \d+ files? \(.*|Success: no issues found in .*")
_MYPY_LINE = Pattern(r"([^\s:][^:]*\.pyi?)(?::(\d+))?(?::\d+){0,3}: (error|note):(.*)")
_CODE = Pattern(r"(?:^| )\[[a-z-]+\]$")
_SOURCE_MARK = Pattern(r" +\^~*$")

_TSC_ERROR = Pattern(r"(?:(\S.*?)(?:\((\d+),\d+\):|:(\d+):\d+ -) )?error (TS\d+: .*)")
_TSC_ERROR_END = Pattern(r"(?!  +\S)")
_TSC_RESULT = Pattern(r"Found \d+ errors? in (?:\d+ files\.|the same file.*|\S+:\d+)$")

_RULE = r"(?:error\[|\[)?([A-Z]{1,5}\d{3,4}|[a-z]+(?:-[a-z\d]+)+|SyntaxError|unformatted)\]?:?"
_VIOLATION = rf"{_RULE}(?: ?\[\*\]:?)? +(.*)"
_FILE = r"([^\s:][^:]*\.(?:pyi?|ipynb|toml|md))"
_POSITION = r"(?::cell \d+)?:(\d+)(?::\d+)?"

_RUFF_RESULT = Pattern(
    r"Found \d+ errors?(?: \(\d+ fixed, \d+ remaining\))?\.$|All checks passed!$"
    r"|\d+ files? (?:would be reformatted|already formatted).*"
)
_CONCISE = Pattern(rf"(?:::error [^:]*::)?{_FILE}{_POSITION}: {_VIOLATION}")
_HEADLINE = Pattern(_VIOLATION)
_ARROW = Pattern(rf" *--> {_FILE}(?:{_POSITION})?")
_GROUP = Pattern(rf"{_FILE}:$")
_GROUPED = Pattern(rf" +(?:cell \d+:)?(\d+):\d+ +{_VIOLATION}")
_UNFORMATTED = Pattern(r"Would reformat: (.*)")
_JSON_LINE = '{"cell":'

_ESLINT_RESULT = Pattern(r"✖ \d+ problems? \(\d+ errors?, \d+ warnings?\)")
_ESLINT_FILE = Pattern(r"(\S.*\.\w+)$")
_ESLINT_PROBLEM = Pattern(r" +(\d+):\d+ +(error|warning) +(\S.*)")
_TOO_MANY_WARNINGS = Pattern(r"ESLint found too many warnings")

_PYRIGHT_RESULT = Pattern(r"\d+ errors?, \d+ warnings?, \d+ (?:informations?|notes?)")
_PYRIGHT_ERROR = Pattern(r" *(\S.*?\.(?:pyi?|ipynb))(?::(\d+):\d+ -|:) error: (.*)")
_PYRIGHT_ERROR_END = Pattern(r"(?!\s{3})")


def _make_diagnostic(file: str, line: object, message: str) -> ParsedFailure:
    # Text that came as JSON has not been made plain yet.
    file = strip_controls(file).removeprefix("./")
    place = f"{file}:{line}" if line else file
    return ParsedFailure(file, strip_controls(message).strip(), place, is_diagnostic=True)


def _build_output(diagnostics: list[ParsedFailure], result_line: str) -> ParsedOutput:
    """Number the repeats of a message, so that fixing one of them changes the signature."""
    seen: Counter[tuple[str, str]] = Counter()
    failures = []
    for found in diagnostics:
        seen[found.name, found.reason] += 1
        failures.append(found._replace(essence=f"{seen[found.name, found.reason]} {found.reason}"))
    return ParsedOutput(failures, failed=len(failures), result_line=result_line)


def _read_mypy(lines: list[str]) -> ParsedOutput | None:
    results = _MYPY_RESULT.matches(lines)
    found: list[ParsedFailure] = []
    for line, after in blocks(lines, _MYPY_LINE, _MYPY_RESULT):
        file, number, severity, message = line.groups()
        if severity == "error":
            found.append(_make_diagnostic(file, number, _unwrap_message(message, after)))
        elif found and found[-1].place == f"{file}:{number}" and len(found[-1].context) < 400:
            found[-1] = found[-1]._replace(context=f"{found[-1].context}\n{message}".strip())
    found += filter(None, (_read_mypy_json(line) for line in lines if line.startswith('{"file": ')))
    return _build_output(found, results[-1][0] if results else "") if found or results else None


def _unwrap_message(message: str, after: list[str]) -> str:
    """Rejoin a message that --pretty wrapped, without the source line shown under it."""
    marks = (index for index, line in enumerate(after[:12]) if _SOURCE_MARK.match(line))
    codes = (index + 1 for index, line in enumerate(after[:12]) if _CODE.search(line))
    if not _CODE.search(message):
        end = next(marks, 1) - 1 or next(codes, 0)
        message = " ".join([message, *after[: max(end, 0)]])
    return " ".join(message.split())


def _read_mypy_json(line: str) -> ParsedFailure | None:
    try:
        entry = json.loads(line)
        if entry["severity"] != "error":
            return None
        message = f"{entry['message']} [{entry['code']}]"
        return _make_diagnostic(str(entry["file"]), entry["line"], message)
    except (ValueError, KeyError, RecursionError):
        return None


def _read_tsc(lines: list[str]) -> ParsedOutput | None:
    found = []
    for error, elaboration in blocks(lines, _TSC_ERROR, _TSC_ERROR_END):
        message = join_paragraph([error[4], *elaboration])
        found.append(_make_diagnostic(error[1] or "", error[2] or error[3], message))
    results = _TSC_RESULT.matches(lines)
    return _build_output(found, results[-1][0] if results else "") if found else None


def _read_ruff(lines: list[str]) -> ParsedOutput | None:
    results = _RUFF_RESULT.matches(lines)
    found = [*_read_ruff_text(lines), *_read_ruff_json(lines)]
    closing = [result[0] for result in results if not found or "passed" not in result[0]]
    # tsc also says "Found 1 error."
    if not found and all(line.startswith("Found") and "fixed" not in line for line in closing):
        return None
    return _build_output(found, closing[-1] if closing else "")


def _read_ruff_text(lines: list[str]) -> Iterator[ParsedFailure]:
    for line, following in pairwise(lines):
        if "--> " in following and (at := _ARROW.match(following)):
            if headline := _HEADLINE.match(line):
                yield _make_diagnostic(at[1], at[2], f"{headline[1]} {headline[2]}")
        elif concise := _CONCISE.match(line):
            message = concise[4].partition("%0A")[0]  # GitHub's format appends the help
            yield _make_diagnostic(concise[1], concise[2], f"{concise[3]} {message}")
        elif unformatted := _UNFORMATTED.match(line):
            yield _make_diagnostic(unformatted[1], "", "unformatted File would be reformatted")
    for file, body in blocks(lines, _GROUP):
        for grouped in _GROUPED.matches(body):
            yield _make_diagnostic(file[1], grouped[1], f"{grouped[2]} {grouped[3]}")


def _read_ruff_json(lines: list[str]) -> list[ParsedFailure]:
    if "[" in lines and "]" in lines:
        source = "".join(lines[lines.index("[") : lines.index("]") + 1])
    else:
        source = f"[{','.join(line for line in lines if line.startswith(_JSON_LINE))}]"
    try:
        return [
            _make_diagnostic(e["filename"], e["location"]["row"], "{code} {message}".format(**e))
            for e in json.loads(source)
        ]
    except (ValueError, KeyError, TypeError, RecursionError):
        return []


def _read_eslint(lines: list[str]) -> ParsedOutput | None:
    if not (results := _ESLINT_RESULT.matches(lines)):
        return None
    warnings_fail = bool(_TOO_MANY_WARNINGS.matches(lines))
    found = [
        _make_diagnostic(file[1], problem[1], " ".join(problem[3].split()))
        for file, body in blocks(lines, _ESLINT_FILE, _ESLINT_RESULT)
        for problem in _ESLINT_PROBLEM.matches(body)
        if warnings_fail or problem[2] == "error"
    ]
    return _build_output(found, results[-1][0])


def _read_pyright(lines: list[str]) -> ParsedOutput | None:
    if not (results := _PYRIGHT_RESULT.matches(lines)):
        return None
    found = [
        _make_diagnostic(error[1], error[2], "\n".join([error[3], *map(str.strip, elaboration)]))
        for error, elaboration in blocks(lines, _PYRIGHT_ERROR, _PYRIGHT_ERROR_END)
        if error[2] or error[0].startswith(" ")  # mypy's lines have no margin
    ]
    return _build_output(found, results[-1][0])


ESLINT = OutputParser("eslint", ("\n✖ ",), _read_eslint, runs_tests=False)
PYRIGHT = OutputParser("pyright", (" warnings, ", " warning, "), _read_pyright, runs_tests=False)
_MYPY_CLUES = (": error:", "Success: no issues found", '"severity": "error"')
MYPY = OutputParser("mypy", _MYPY_CLUES, _read_mypy, runs_tests=False)
TSC = OutputParser("tsc", ("error TS",), _read_tsc, runs_tests=False)
RUFF = OutputParser(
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
    _read_ruff,
    runs_tests=False,
)
