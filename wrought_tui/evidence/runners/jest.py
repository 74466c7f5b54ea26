"""Jest's default and verbose reporters."""

from wrought_tui.evidence.lines import blocks, indent, tally
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners.javascript import thrown, title_term

_RESULT = Pattern(r"Tests: +((?:\d+ \w+, )*\d+ total)")
_NO_TESTS = Pattern(r"No tests found(?:, exiting| related to)")
_FILE = Pattern(r" ?(?:PASS|FAIL) +(\S.*?)(?: \([\d.]+ m?s.*\))?$")
_RUN_END = Pattern(r"Test Suites: |Summary of all failing tests")
_HEADING = Pattern(r"  ● (.+)")
_BLOCK_END = Pattern(r" ?\S|  console\.\w+$")
_LISTED = Pattern(r" +([✓√✕×]|○ skipped|✎ todo) (.+?)(?: \(\d+ m?s\))?$")
_NOT_A_FAILURE = ("Console", "Cannot log after", "process.exit called", "Deprecation Warning")
_THRESHOLD = Pattern(r"Jest: .*threshold.*")


def read(lines: list[str]) -> ParsedOutput | None:
    results = _RESULT.matches(lines)
    if not results:
        nothing = _NO_TESTS.matches(lines)
        return ParsedOutput((), (), (), 0, 0, 0, 0, nothing[0].string) if nothing else None
    problems = [ParsedFailure("", unmet[0]) for unmet in _THRESHOLD.matches(lines)]
    all_loaded = True
    listed: list[tuple[str, str]] = []
    for file, output in blocks(lines, _FILE, _RUN_END):
        listed += _listing(output)
        for heading, body in blocks(output, _HEADING, _BLOCK_END):
            if heading[1] == "Test suite failed to run":
                all_loaded = False
                problems.append(thrown("", _details(body))._replace(place=file[1]))
            elif not heading[1].startswith(_NOT_A_FAILURE):
                problems.append(thrown(heading[1], body))
    counts = tally(result[1] for result in results)
    return ParsedOutput(
        problems,
        passed_names=[name for mark, name in listed if mark in "✓√"],
        skipped_names=[name for mark, name in listed if mark[0] in "○✎"],
        passed=counts["passed"],
        failed=counts["failed"],
        skipped=counts["skipped"] + counts["todo"],
        ran=counts["passed"] + counts["failed"] if all_loaded else None,
        result_line=results[-1][0],
    )


def _details(body: list[str]) -> list[str]:
    """For a syntax error, Jest gives a page of advice first."""
    stripped = [line.strip() for line in body]
    if "Details:" not in stripped:
        return body
    start = stripped.index("Details:") + 1
    errors = (i for i in range(start, len(body)) if stripped[i].startswith("SyntaxError"))
    return body[next(errors, start) :]


def _listing(output: list[str]) -> list[tuple[str, str]]:
    """The mark and full name of each test in a verbose tree."""
    found = []
    suites: list[str] = []
    for line in output:
        if not line.strip():
            break
        del suites[max(indent(line) // 2 - 1, 0) :]
        if test := _LISTED.match(line):
            found.append((test[1], " › ".join([*suites, test[2]])))
        else:
            suites.append(line.strip())
    return found


PARSER = OutputParser("jest", ("\nTests: ", "\nNo tests found"), read, title_term)
