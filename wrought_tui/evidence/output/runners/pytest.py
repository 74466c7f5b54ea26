"""pytest, at any verbosity and traceback style."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from wrought_tui.evidence.lines import Pattern, blocks, tally, until
from wrought_tui.evidence.output import parsers
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput, add_up
from wrought_tui.evidence.output.runners import pytest_sessions
from wrought_tui.evidence.output.runners.pytest_reasons import read_traceback
from wrought_tui.evidence.output.runners.pytest_sessions import DOTS, RESULT, SECTION

_HEADING = Pattern(r"_+ (?!_ _)(\S.*?) _+$")
_CAPTURED = Pattern(r"-+ (?:Captured|generated|coverage).* -+$|!{3}|={3,}+ .* ={3}")
_PHASE = Pattern(r"ERROR (?:at (setup|teardown|call) of|(collecting)) ")
_TEST_ID = r"[^\s\[(:][^\[:]{0,300}+::[^\s\[]++(?:\[.*?\])?"
_SUMMARY = Pattern(
    r"(FAILED|ERROR|XFAIL|SKIPPED|PASSED|SUBFAIL(?:ED)?(?: ?\[.{0,200}?\])?(?: ?\(.{0,200}?\))?) "
    rf"({_TEST_ID}|[^\s\[]+)(?: - (.*)| - ?\.*|\.\.\.)?$"
)
_PROGRESS = Pattern(
    rf"({_TEST_ID})(?: <- \S+)? (PASSED|FAILED|ERROR|SKIPPED|XFAIL)\b"
    rf"|\[gw\d+\] (?:\[[ \d%/]+\] )?(PASSED|FAILED|ERROR|SKIPPED|XFAIL) ({_TEST_ID}) *$"
)
_CRASH_LINE = Pattern(r"(?:/|[A-Z]:\\)[^:]+:\d+: (.*)")
_TEST_FILE = Pattern(r"((?:\S*/)?(?:test_\w+|\w+_test)\.py):\d+:")
_MARKED = Pattern(r"E   ")
_SUBTEST = Pattern(r" [\[(].*")
_HALTED = Pattern(r"!+ (?:Interrupted: \d+ errors? during|KeyboardInterrupt|_pytest\.outcomes)")
_NO_CONFTEST = Pattern(r"ImportError while loading conftest '")
_COLLECTED = Pattern(r"(?:\S*/)?(?:test_\w+|\w+_test)\.py: \d+$")
_DOT_MEANINGS = {
    ".": "passed",
    "F": "failed",
    "u": "failed",
    "E": "errors",
    "s": "skipped",
    "X": "xpassed",
}


def read(lines: list[str]) -> ParsedOutput | None:
    sessions, rest = pytest_sessions.split_sessions(lines)
    if not sessions:
        unloaded = [read_traceback("", body) for _, body in blocks(lines, _NO_CONFTEST)]
        if unloaded:
            return ParsedOutput(unloaded)
        # With -qq, --collect-only prints nothing but a count for each file.
        return parsers.NO_TESTS if _COLLECTED.matches(lines) else None
    reports = [_read_session(session) for session in sessions]
    failures = [problem for report in reports for problem in report.failures]
    failing = [name for report in reports for name in {p.name for p in report.failures if p.name}]
    # `pytest || pytest --last-failed` runs the failing tests twice.
    ran, twice = add_up(report.ran for report in reports), len(failing) - len(set(failing))
    return ParsedOutput(
        failures,
        passed_names=[name for report in reports for name in report.passed_names],
        skipped_names=[name for report in reports for name in report.skipped_names],
        passed=add_up(report.passed for report in reports),
        failed=add_up(report.failed for report in reports),
        skipped=add_up(report.skipped for report in reports),
        ran=ran and max(ran - twice, 0),
        result_line=reports[-1].result_line,
        rest=rest,
    )


def _read_session(lines: list[str]) -> ParsedOutput:
    sections: dict[str, list[str]] = defaultdict(list)
    for title, body in blocks(lines, SECTION, RESULT):
        sections[title[1]] += body
    summary = _SUMMARY.matches(sections["short test summary info"])
    progress = [(m[2] or m[3], m[1] or m[4]) for m in _PROGRESS.matches(lines)]
    outcomes = [(entry[1], entry[2]) for entry in summary] + progress
    listed = [(entry[1], entry[2], entry[3] or "") for entry in summary]
    if not any(outcome.startswith(("FAIL", "ERROR", "SUBFAIL")) for outcome, _, _ in listed):
        listed = [(outcome, name, "") for outcome, name in progress]
    failed = [(name, why) for outcome, name, why in listed if outcome.startswith(("FAIL", "SUB"))]
    errored = [(name, why) for outcome, name, why in listed if outcome == "ERROR"]
    failures = _read_failures(sections["FAILURES"], failed)
    failures += _read_failures(sections["ERRORS"], errored)
    report = ParsedOutput(
        failures,
        passed_names=[name for outcome, name in outcomes if outcome == "PASSED"],
        skipped_names=[name for outcome, name in outcomes if outcome in ("SKIPPED", "XFAIL")],
    )
    result = RESULT.match(lines[-1])
    counts = tally([result[1]]) if result else _count_dots(lines)
    if counts is None:
        return report

    headings = [heading[1] for heading in _HEADING.matches(sections["FAILURES"])]
    headed = sum(bool(_SUBTEST.search(h)) and "[" not in h.split()[0] for h in headings)
    subtests = max(sum(entry[1].startswith("SUB") for entry in summary), headed)
    # An error at teardown belongs to a test that is already counted, so only setup adds one.
    not_set_up = sum(" ERROR at setup of " in line for line in sections["ERRORS"])
    ran = counts["passed"] + counts["xpassed"] + max(counts["failed"] - subtests, 0) + not_set_up
    errors = counts["error"] + counts["errors"]
    unsure = any(not p.name for p in failures) or _HALTED.matches(lines) or (errors and not ran)
    return report._replace(
        passed=counts["passed"],
        failed=counts["failed"] + errors,
        skipped=counts["skipped"],
        ran=None if unsure and (failures or errors) else ran,
        result_line=result[1] if result else "",
    )


def _count_dots(lines: list[str]) -> Counter[str] | None:
    """Count the progress dots, since -qq (often -q given twice by accident) prints no totals."""
    rows = DOTS.matches(lines)
    if not rows or rows[-1][2] != "100":
        return None
    return Counter(_DOT_MEANINGS.get(dot, "") for row in rows for dot in row[1])


def _read_failures(section: list[str], listed: list[tuple[str, str]]) -> list[ParsedFailure]:
    """Pair the tracebacks, which have the full reasons, with the list, which has the test ids."""
    ids: dict[str, deque[str]] = defaultdict(deque)
    for test_id, _ in listed:
        ids[_shorten_id(test_id)].append(test_id)
    failures = []
    for heading, body in blocks(section, _HEADING):
        phase = _PHASE.match(heading[1])
        title = _PHASE.remove(heading[1]).removeprefix("[doctest] ")
        body = until(body, _CAPTURED)
        if phase and phase[2]:
            failures.append(read_traceback("", body)._replace(place=title))
            continue
        if title not in ids and "[" not in title.split(" ")[0]:
            title = _SUBTEST.remove(title)
        if same_name := ids.get(title):
            failures.append(read_traceback(same_name[0], body))
            same_name.rotate(-1)
        elif not listed:
            failures.append(read_traceback(_guess_id(title, body), body))
    if failures:
        explained_ids = {problem.name for problem in failures}
        rest = [(name, why) for name, why in listed if "::" in name and name not in explained_ids]
        return failures + [read_traceback(name, [why]) for name, why in rest]

    # --tb=line gives one line for each failure, in order. --tb=no gives none.
    crashes = list(_read_crash_lines(section))
    if len(crashes) != len(listed):
        if not listed:
            return [read_traceback("", crash) for crash in crashes]
        crashes = [[why] for _, why in listed]
    return [
        read_traceback(name, why) if "::" in name else read_traceback("", why)._replace(place=name)
        for (name, _), why in zip(listed, crashes, strict=True)
    ]


def _read_crash_lines(section: list[str]) -> Iterator[list[str]]:
    printed: list[str] = []
    for line in section:
        if crash := _CRASH_LINE.match(line):
            # Since pytest 9 the whole message comes first, marked only on its first line.
            whole = [body for _, body in blocks(printed, _MARKED, _CAPTURED)]
            yield [crash[1], *(whole[-1] if whole else [])]
            printed = []
        else:
            printed.append(line)


def _guess_id(title: str, traceback: list[str]) -> str:
    """Guess a test's id, for when options such as -rs leave failures out of the summary."""
    path, bracket, parameters = title.partition("[")
    files = _TEST_FILE.matches(traceback)
    return f"{files[0][1]}::{path.replace('.', '::')}{bracket}{parameters}" if files else title


def _shorten_id(test_id: str) -> str:
    path, bracket, parameters = test_id.partition("::")[2].partition("[")
    return path.replace("::", ".") + bracket + parameters


PARSER = OutputParser(
    "pytest",
    (
        "= test session starts =",
        "= short test summary info =",
        "= FAILURES =",
        "[100%]\n",
        ".py: ",
        "while loading conftest",
        "no tests ran in ",
        "ed in ",
        " error in ",
        " errors in ",
        " warning in ",
        " warnings in ",
        " rerun in ",
    ),
    read,
    has_unique_names=True,
)
