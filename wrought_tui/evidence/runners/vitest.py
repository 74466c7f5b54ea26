"""Vitest's default, verbose, dot and agent reporters."""

from wrought_tui.evidence.lines import blocks, tally
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners.javascript import thrown, title_term

_RESULT = Pattern(r" +(Tests  (?:no tests|\d+ [a-z].*\(\d+\)))")
_NO_TESTS = Pattern(r"No test files found")
_HEADING = Pattern(
    r" FAIL +(?:\|[^|]+\| +)?(\S.*?)(?: (\[ .* \]))?$|⎯+ (?:Unhandled|Uncaught) (?!Errors)\w+ ⎯"
)
_BLOCK_END = Pattern(r"⎯{3}| Test Files ")
_LISTED = Pattern(r" ([✓↓□]) (?:\|[^|]+\| +)?(\S+ > .+?)(?: \d+ms| \[.*\])?$")


def read(lines: list[str]) -> ParsedOutput | None:
    results = _RESULT.matches(lines)
    if not results:
        nothing = _NO_TESTS.matches(lines)
        return ParsedOutput((), (), (), 0, 0, 0, 0, nothing[0].string) if nothing else None
    problems = _problems(lines)
    listed = _LISTED.matches(lines)
    counts = tally(result[1] for result in results)
    all_loaded = not any("Failed Suites" in line and line.startswith("⎯") for line in lines)
    return ParsedOutput(
        problems,
        passed_names=[test[2] for test in listed if test[1] == "✓"],
        skipped_names=[test[2] for test in listed if test[1] != "✓"],
        passed=counts["passed"],
        failed=counts["failed"],
        skipped=counts["skipped"] + counts["todo"],
        ran=counts["passed"] + counts["failed"] if all_loaded else None,
        result_line=results[-1][1],
    )


def _problems(lines: list[str]) -> list[ParsedFailure]:
    problems = []
    waiting: list[tuple[str, str]] = []
    for heading, body in blocks(lines, _HEADING, _BLOCK_END):
        title, whole_file = heading[1] or "", heading[2]
        if title and not whole_file and " > " not in title:
            continue  # Jest's line for a file
        # Tests that fail in the same way share one message, under the last of their headings.
        waiting.append(("", title) if whole_file else (title, ""))
        if any(body):
            error = thrown("", body)
            problems += [error._replace(name=n, place=error.place or file) for n, file in waiting]
            waiting = []
    return problems


PARSER = OutputParser("vitest", (" Tests  ", "No test files found"), read, title_term)
