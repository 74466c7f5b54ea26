"""Output that no known runner wrote.

The headings in `other_runners` are tried first, then tests that are marked as failed, then error
lines, and last the end of the output.
"""

from collections import Counter
from itertools import pairwise

from wrought_tui.evidence.lines import Pattern, blocks, join_paragraph, until
from wrought_tui.evidence.output import other_runners, verdicts
from wrought_tui.evidence.output.error_lines import drop_frames, find_error_lines, is_chatter
from wrought_tui.evidence.output.other_runners import CTEST_TOTALS, FailureHeading, TotalsLine
from wrought_tui.evidence.output.parsers import NO_TESTS, ParsedFailure, ParsedOutput
from wrought_tui.evidence.output.totals import read_totals

WINDOW = 200_000
"""This many characters are read at each end. The patterns are too slow for all of a huge log."""

_FAILURE_LIST = Pattern(r"Failures:$|  \d+ failing$|There w(?:as|ere) \d+ (?:failure|error)")
_MARGIN = Pattern(r"^ *(?:[#│]|\d+\.\d+\) )")
"""Matches side margins, and RSpec's numbering, which follows the order of the tests."""
_PENDING_LIST = Pattern(r"Pending:|There w(?:as|ere) \d+ (?:skipped|incomplete|risky) test")
_SKIP_HEADING = Pattern(r" *\d+\) Skipped:$")
_TEST_NUMBER = Pattern(r"(?m)^\d+: ")
"""`ctest -V` puts this before each line that a test prints."""
_TAP_PLAN = Pattern(r"1\.\.(\d{1,9})$")
_TAP_POINT = Pattern(r"(ok|not ok) \d+ ?(?:- )?(.*?)(?: in \d+ms)?(?: # ((?i:skip|todo)).*)?$")
_NOTHING_RAN = Pattern(r"No tests were found!!!|No tests executed!|No specs found")
# Some runners count a failing hook as a failed test, and a file that fails to load as none.
_MISCOUNTED = ("outside of examples", '" hook', "initializationError")


def wraps_other_runners(text: str) -> bool:
    """Return whether this is CTest, which shows a runner's output only when that runner fails."""
    return CTEST_TOTALS.clue in text and bool(CTEST_TOTALS.line.search(text[-WINDOW:]))


def read_counts(text: str) -> ParsedOutput | None:
    """Return the totals in the form that comes last, since a test may have printed the others."""
    text = _keep_ends(text)
    lines = text.split("\n")
    forms = [CTEST_TOTALS] if wraps_other_runners(text) else other_runners.TOTALS
    found = [_count_form(totals, lines) for totals in forms if totals.clue in text]
    if not wraps_other_runners(text):
        found += [_count_tap(lines) if "\n1.." in text else None, read_totals(lines)]
    if not any(found):
        nothing = "\nNo " in text and _NOTHING_RAN.search(text)
        return NO_TESTS._replace(result_line=nothing[0]) if nothing else None
    _, counts = max(filter(None, found), key=lambda placed: placed[0])
    if counts.passed is None and (passed := len(verdicts.list_passed(lines))):
        counts = counts._replace(passed=passed, ran=passed + (counts.failed or 0))
    if any(sign in text for sign in _MISCOUNTED):
        counts = counts._replace(ran=None)
    if counts.skipped and not counts.skipped_names:
        counts = counts._replace(passed_names=verdicts.list_passed(lines))
        return counts._replace(skipped_names=verdicts.list_skipped(lines))
    return counts


def read_failures(text: str, *, of_tests: bool = False) -> list[ParsedFailure]:
    """Return the failures. Marks count only in the output of tests, which states totals."""
    if not text.strip():
        return []
    text = _keep_ends(text)
    if ": Test command: " in text:
        text = _TEST_NUMBER.remove(text)
    lines = text.split("\n")
    return (
        _read_headings(text)
        or (verdicts.read_marked_failures(lines) if of_tests else [])
        or list(dict.fromkeys(find_error_lines(lines)))
    )


def read_other_suite(text: str) -> list[ParsedFailure]:
    """Return the failures of an unknown runner chained with a known one, if it states totals."""
    # The TAP of node:test has been read already.
    counts = None if "\n# cancelled " in text else read_counts(text)
    return _read_headings(_keep_ends(text)) if counts and counts.failed else []


def describe_ending(text: str, exit_code: int | None) -> ParsedFailure:
    """Describe the failure by the exit code and the last lines, for when no line reports one."""
    last_lines = text[-4000:].strip().splitlines()[-20:]
    telling = sorted({line for line in last_lines if not is_chatter(line)})
    return ParsedFailure(f"exit {exit_code or 1}", "\n".join(telling))


def _keep_ends(text: str) -> str:
    if len(text) <= 2 * WINDOW:
        return text
    return text[: text.rfind("\n", 0, WINDOW)] + text[text.find("\n", len(text) - WINDOW) :]


def _count_form(totals: TotalsLine, lines: list[str]) -> tuple[int, ParsedOutput] | None:
    """Return the number of the last line in this form, and the sum of all such lines."""
    found = {n: match for n, line in enumerate(lines) if (match := totals.line.match(line))}
    if not found:
        return None
    counts: Counter[str] = Counter()
    for line in found.values():
        counts.update({key: int(n) for key, n in line.groupdict().items() if n})
    failed, skipped = counts["failed"] + counts["errors"], counts["skipped"] + counts["excluded"]
    passed = counts["passed"] or max(counts["total"] - failed - skipped, 0)
    said = [line[0].strip().removeprefix("[ ").strip() for line in found.values()]
    closing = ", ".join(said[-3:])
    return max(found), ParsedOutput((), (), (), passed, failed, skipped, passed + failed, closing)


def _count_tap(lines: list[str]) -> tuple[int, ParsedOutput] | None:
    points = _TAP_POINT.matches(lines)
    planned = [int(plan[1]) for plan in _TAP_PLAN.matches(lines)]
    if not planned or sum(planned) != len(points):
        return None
    skipped = [point[2] for point in points if point[3]]
    passed = [point[2] for point in points if not point[3] and point[1] == "ok"]
    ran = len(points) - len(skipped)
    end = max(n for n, line in enumerate(lines) if line.startswith(("ok", "not ok", "1..", "#")))
    return end, ParsedOutput((), passed, skipped, len(passed), ran - len(passed), len(skipped), ran)


def _read_headings(text: str) -> list[ParsedFailure]:
    lines = _cut_to_failure_list(text.split("\n"))
    for heading in other_runners.HEADINGS:
        if heading.clue in text and (failures := _read_under(heading, lines)):
            return failures
    return []


def _cut_to_failure_list(lines: list[str]) -> list[str]:
    """Keep only the list of failures, since progress lines and pending tests are numbered too."""
    lines = [line for above, line in pairwise(["", *lines]) if not _SKIP_HEADING.match(above)]
    before = len(until(lines, _FAILURE_LIST))
    return until(lines[before:], _PENDING_LIST) if before < len(lines) else lines


def _read_under(heading: FailureHeading, lines: list[str]) -> list[ParsedFailure]:
    failures = []
    for line, body in blocks(lines, heading.line, heading.end):
        if refined := heading.refine(verdicts.clean_name(line["name"]), body):
            name, body = refined
            said = [line.groupdict().get("reason") or "", *drop_frames(body)]
            essence = join_paragraph(_MARGIN.remove(part) for part in said if not is_chatter(part))
            failures.append(ParsedFailure(name, join_paragraph(said), essence=essence))
    return failures
