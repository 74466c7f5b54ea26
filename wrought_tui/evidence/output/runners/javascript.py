"""Jest and Vitest, and what they share with node:test."""

from wrought_tui.evidence.lines import Pattern, blocks, indent, join_paragraph, tally, until
from wrought_tui.evidence.output.parsers import NO_TESTS, OutputParser, ParsedFailure, ParsedOutput

_STACK = Pattern(r"\s*+(?:at|❯) .*(?::\d+:\d+|<anonymous>|\(index \d+\)|native)\)?(?: \{)?$")
_MESSAGE_END = Pattern(rf"{_STACK.source}|\s*(?:> *)?\d+ ?\|(?: |$)| +Cause:$")
_PLACE = Pattern(r"[\s(](?:file://)?([^\s()]+:\d+):\d+\)?(?: \{)?$")
_SOURCE = Pattern(r"\s*> +\d+ \| *(.*)")

_JEST_RESULT = Pattern(r"Tests: +((?:\d+ \w+, )*\d+ total)")
_JEST_NO_TESTS = Pattern(r"No tests found(?:, exiting| related to)")
_JEST_FILE = Pattern(r" ?(?:PASS|FAIL) +(\S.*?)(?: \([\d.]+ (?:m?s|MB).*\))?$")
_JEST_RUN_END = Pattern(r"Test Suites: |Summary of all failing tests")
_JEST_HEADING = Pattern(r"  ● (.+)")
_JEST_BLOCK_END = Pattern(r" ?\S|  console\.\w+$")
_JEST_LISTED = Pattern(r" +([✓√✕×]|○ skipped|✎ todo) (.+?)(?: \(\d+ m?s\))?$")
_NOT_A_FAILURE = ("Console", "Cannot log after", "process.exit called", "Deprecation Warning")
_THRESHOLD = Pattern(r"Jest: .*threshold.*")

_VITEST_RESULT = Pattern(r" +(Tests  (?:no tests|\d+ [a-z].*\(\d+\)))")
_VITEST_NO_TESTS = Pattern(r"No test files found")
_VITEST_HEADING = Pattern(
    r" FAIL +(?:\|[^|]+\| +)?(\S.*?)(?: (\[ .* \]))?$|⎯+ (?:Unhandled|Uncaught) (?!Errors)\w+ ⎯"
)
_VITEST_BLOCK_END = Pattern(r"⎯{3}| Test Files ")
_VITEST_LISTED = Pattern(r" ([✓↓□]) (?:\|[^|]+\| +)?(\S+ > .+?)(?: \d+ms| \[.*\])?$")


def read_thrown_error(name: str, body: list[str]) -> ParsedFailure:
    """Read an error's message, which ends where the source lines or the stack begin."""
    frames = (_PLACE.search(line) for line in body if _STACK.match(line))
    places = (frame[1] for frame in frames if frame)
    place = next((p for p in places if "node_modules" not in p and not p.startswith("node:")), "")
    source = next((f"> {line[1]}" for line in _SOURCE.matches(body)), "")
    return ParsedFailure(name, join_paragraph(until(body, _MESSAGE_END)), place, source)


def _read_jest(lines: list[str]) -> ParsedOutput | None:
    results = _JEST_RESULT.matches(lines)
    if not results:
        nothing = _JEST_NO_TESTS.matches(lines)
        return NO_TESTS._replace(result_line=nothing[0].string) if nothing else None
    failures = [ParsedFailure("", unmet[0]) for unmet in _THRESHOLD.matches(lines)]
    all_loaded = True
    listed: list[tuple[str, str]] = []
    for file, printed in blocks(lines, _JEST_FILE, _JEST_RUN_END):
        prefix = f"{file[1].removeprefix('./')} > "
        listed += [(mark, prefix + name) for mark, name in _read_jest_tree(printed)]
        for heading, body in blocks(printed, _JEST_HEADING, _JEST_BLOCK_END):
            if heading[1] == "Test suite failed to run":
                all_loaded = False
                failures.append(read_thrown_error("", _skip_advice(body))._replace(place=file[1]))
            elif not heading[1].startswith(_NOT_A_FAILURE):
                failures.append(read_thrown_error(prefix + heading[1], body))
    passed = [name for mark, name in listed if mark in "✓√"]
    skipped = [name for mark, name in listed if mark[0] in "○✎"]
    output = ParsedOutput(failures, passed, skipped, result_line=results[-1][0])
    return _add_counts(output, [result[1] for result in results], all_loaded)


def _add_counts(output: ParsedOutput, totals: list[str], all_loaded: bool) -> ParsedOutput:
    counts = tally(totals)
    passed, failed, skipped = counts["passed"], counts["failed"], counts["skipped"] + counts["todo"]
    ran = passed + failed if all_loaded else None
    return output._replace(passed=passed, failed=failed, skipped=skipped, ran=ran)


def _skip_advice(body: list[str]) -> list[str]:
    """Skip the page of advice that Jest prints before a syntax error."""
    stripped = [line.strip() for line in body]
    if "Details:" not in stripped:
        return body
    start = stripped.index("Details:") + 1
    errors = (i for i in range(start, len(body)) if stripped[i].startswith("SyntaxError"))
    return body[next(errors, start) :]


def _read_jest_tree(output: list[str]) -> list[tuple[str, str]]:
    """Return the mark and full name of each test in a verbose tree."""
    found = []
    suites: list[str] = []
    for line in output:
        if not line.strip():
            break
        del suites[max(indent(line) // 2 - 1, 0) :]
        if test := _JEST_LISTED.match(line):
            found.append((test[1], " › ".join([*suites, test[2]])))
        else:
            suites.append(line.strip())
    return found


def _read_vitest(lines: list[str]) -> ParsedOutput | None:
    results = _VITEST_RESULT.matches(lines)
    if not results:
        nothing = _VITEST_NO_TESTS.matches(lines)
        return NO_TESTS._replace(result_line=nothing[0].string) if nothing else None
    listed = _VITEST_LISTED.matches(lines)
    passed = [test[2] for test in listed if test[1] == "✓"]
    skipped = [test[2] for test in listed if test[1] != "✓"]
    output = ParsedOutput(_read_vitest_failures(lines), passed, skipped, result_line=results[-1][1])
    all_loaded = not any("Failed Suites" in line and line.startswith("⎯") for line in lines)
    return _add_counts(output, [result[1] for result in results], all_loaded)


def _read_vitest_failures(lines: list[str]) -> list[ParsedFailure]:
    failures = []
    waiting: list[tuple[str, str]] = []
    for heading, body in blocks(lines, _VITEST_HEADING, _VITEST_BLOCK_END):
        title, whole_file = heading[1] or "", heading[2]
        if title and not whole_file and " > " not in title:
            continue  # Jest's line for a file
        # Tests that fail in the same way share one message, under the last of their headings.
        waiting.append(("", title) if whole_file else (title, ""))
        if any(body):
            error = read_thrown_error("", body)
            failures += [error._replace(name=n, place=error.place or file) for n, file in waiting]
            waiting = []
    return failures


JEST = OutputParser("jest", ("\nTests: ", "\nNo tests found"), _read_jest)
VITEST = OutputParser("vitest", (" Tests  ", "No test files found"), _read_vitest)
