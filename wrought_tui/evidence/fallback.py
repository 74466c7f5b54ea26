"""Reading output that no known runner wrote.

Failures are taken from the headings in `dialects`. Without any, they are the lines that speak of
trouble. Without those, all that is left is how the output ends.
"""

from collections import Counter
from itertools import pairwise

from wrought_tui.evidence.error_lines import is_chatter, troubles, without_frames
from wrought_tui.evidence.lines import blocks, paragraph, until
from wrought_tui.evidence.other_runners import CTEST_TOTALS, HEADINGS, TOTALS, Heading
from wrought_tui.evidence.parsers import ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern

WINDOW = 200_000
"""Characters read at each end. These expressions are too slow for all of a huge log."""

_FAILURE_LIST = Pattern(r"Failures:$|  \d+ failing$|There w(?:as|ere) \d+ (?:failure|error)")
_MARGIN = Pattern(r"^ *(?:[#│]|\d+\.\d+\) )")
"""Marks down the side, and RSpec's numbering, which follows the order of the tests."""
_PENDING_LIST = Pattern(r"Pending:|There w(?:as|ere) \d+ (?:skipped|incomplete|risky) test")
_SKIP_HEADING = Pattern(r" *\d+\) Skipped:$")
_TEST_NUMBER = Pattern(r"(?m)^\d+: ")
"""What `ctest -V` puts before each line that a test prints."""
_TAP_PLAN = Pattern(r"1\.\.(\d{1,9})$")
_TAP_POINT = Pattern(r"(ok|not ok) \d+ ?(?:- )?(.*?)(?: in \d+ms)?(?: # ((?i:skip|todo)).*)?$")
_NOTHING_RAN = Pattern(r"No tests were found!!!|No tests executed!|No specs found")
# Some runners count a failing hook as a failed test, and a file that fails to load as none.
_MISCOUNTED = ("outside of examples", '" hook', "initializationError")


def wraps_other_runners(text: str) -> bool:
    """CTest shows a runner's output only when it fails, so that runner's counts would mislead."""
    return CTEST_TOTALS.clue in text and bool(CTEST_TOTALS.line.search(text[-WINDOW:]))


def read_counts(text: str) -> ParsedOutput | None:
    """The totals, if they are stated in a form that leaves no doubt."""
    text = _window(text)
    for totals in TOTALS:
        if totals.clue in text and (found := totals.line.matches(text.split("\n"))):
            counts: Counter[str] = Counter()
            for line in found:
                counts.update({key: int(n) for key, n in line.groupdict().items() if n})
            failed, skipped = counts["failed"] + counts["errors"], counts["skipped"]
            passed = counts["passed"] or max(counts["total"] - failed - skipped, 0)
            ran = None if any(sign in text for sign in _MISCOUNTED) else passed + failed
            closing = ", ".join(line[0].strip().removeprefix("[ ").strip() for line in found[-3:])
            return ParsedOutput((), (), (), passed, failed, skipped, ran, closing)
    if "\n1.." in text:
        return _tap_counts(text.split("\n"))
    if "\nNo " in text and (nothing := _NOTHING_RAN.search(text)):
        return ParsedOutput((), (), (), 0, 0, 0, 0, nothing[0])
    return None


def read_problems(text: str) -> list[ParsedFailure]:
    if not text.strip():
        return []
    text = _window(text)
    if ": Test command: " in text:
        text = _TEST_NUMBER.remove(text)
    return _headed(text) or list(dict.fromkeys(troubles(text.split("\n"))))


def read_other_suite(text: str) -> list[ParsedFailure]:
    """The failures of an unknown runner that is chained with a known one, if it counts them."""
    # The TAP of node:test has been read already.
    counts = None if "\n# cancelled " in text else read_counts(text)
    return _headed(_window(text)) if counts and counts.failed else []


def ending(text: str, exit_code: int | None) -> ParsedFailure:
    """All that is left to go by when no line speaks of a failure."""
    last_lines = text[-4000:].strip().splitlines()[-20:]
    telling = sorted({line for line in last_lines if not is_chatter(line)})
    return ParsedFailure(f"exit {exit_code or 1}", "\n".join(telling))


def _window(text: str) -> str:
    if len(text) <= 2 * WINDOW:
        return text
    return text[: text.rfind("\n", 0, WINDOW)] + text[text.find("\n", len(text) - WINDOW) :]


def _tap_counts(lines: list[str]) -> ParsedOutput | None:
    points = _TAP_POINT.matches(lines)
    planned = [int(plan[1]) for plan in _TAP_PLAN.matches(lines)]
    if not planned or sum(planned) != len(points):
        return None
    skipped = [point[2] for point in points if point[3]]
    passed = [point[2] for point in points if not point[3] and point[1] == "ok"]
    ran = len(points) - len(skipped)
    return ParsedOutput((), passed, skipped, len(passed), ran - len(passed), len(skipped), ran)


def _headed(text: str) -> list[ParsedFailure]:
    lines = _failure_list(text.split("\n"))
    for heading in HEADINGS:
        if heading.clue in text and (problems := _under_headings(heading, lines)):
            return problems
    return []


def _failure_list(lines: list[str]) -> list[str]:
    """Runners that number their failures also number their progress lines and pending tests."""
    lines = [line for above, line in pairwise(["", *lines]) if not _SKIP_HEADING.match(above)]
    before = len(until(lines, _FAILURE_LIST))
    return until(lines[before:], _PENDING_LIST) if before < len(lines) else lines


def _under_headings(heading: Heading, lines: list[str]) -> list[ParsedFailure]:
    problems = []
    for line, body in blocks(lines, heading.line, heading.end):
        if refined := heading.refine(line["name"].strip(), body):
            name, body = refined
            said = [line.groupdict().get("reason") or "", *without_frames(body)]
            essence = paragraph(_MARGIN.remove(part) for part in said if not is_chatter(part))
            problems.append(ParsedFailure(name, paragraph(said), essence=essence))
    return problems
