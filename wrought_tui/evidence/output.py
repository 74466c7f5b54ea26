"""From a command's output to a `TestReport`."""

from collections.abc import Iterable

from wrought_tui.evidence import fallback
from wrought_tui.evidence.excerpt import excerpt_of
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.runners import PARSERS
from wrought_tui.evidence.signature import signature_of, stable_name
from wrought_tui.loop.findings import MAX_REMEMBERED_NAMES, TestReport, TestResult
from wrought_tui.text import one_line, strip_controls

LONGEST_LINE = 2000
REASON_LIMIT = 300
TAIL = 800

_LONG_LINE = Pattern(rf"\n(.{{{LONGEST_LINE}}}).+")


def read_output(text: str, exit_code: int | None = None) -> TestReport:
    """What `text` says. Without an exit code, the run is taken as one that may have failed."""
    text = _tidy(text)
    known, rest = _known_reports(text)
    reports = [report for _, report in known]
    suites = [report for reader, report in known if reader.runs_tests]
    stranger = None if suites else fallback.read_counts(text)
    if stranger:
        suites.append(stranger)
        reports.append(stranger)

    problems = list(dict.fromkeys(problem for report in reports for problem in report.problems))
    unexplained = exit_code != 0 and (not problems or bool(stranger and stranger.failed))
    guessed = fallback.read_problems(text) if unexplained else []
    problems += guessed
    if exit_code != 0 and suites and not (stranger or unexplained):
        problems += fallback.read_other_suite("\n".join(rest))
    result_line = "; ".join(filter(None, (report.result_line.strip() for report in reports)))
    # A guess may have missed the point, so the end of the output goes with it.
    in_doubt = not problems or (guessed and not (stranger and stranger.failed))
    closing = _tail(text) if in_doubt else result_line

    failing = problems or exit_code != 0
    return TestReport(
        runner="+".join(reader.name for reader, _ in known) or "unknown",
        signature=signature_of(problems or [fallback.ending(text, exit_code)]) if failing else "",
        failures=_failures(problems),
        skipped_names=_skipped_names(reports),
        passed=_total(suite.passed for suite in suites),
        failed=None if guessed and not suites else _total(report.failed for report in reports),
        skipped=_total(suite.skipped for suite in suites),
        ran=_total(suite.ran for suite in suites),
        excerpt=excerpt_of([p for p in problems if not _is_within(p, closing)], closing),
        result_line=one_line(result_line or _tail(text).rpartition("\n")[2]),
    )


def _tidy(text: str) -> str:
    """Plain lines of bounded length, each between two newlines so that clues can be anchored."""
    text = "\n" + strip_controls(text.replace("\r\n", "\n").replace("\r", "\n")) + "\n"
    return _LONG_LINE.compiled.sub(r"\n\1", text) if len(text) > LONGEST_LINE else text


def _known_reports(text: str) -> tuple[list[tuple[OutputParser, ParsedOutput]], list[str]]:
    """Also the lines that are left when what tests printed is taken out."""
    likely = [reader for reader in PARSERS if any(clue in text for clue in reader.clues)]
    if fallback.wraps_other_runners(text):
        likely = [reader for reader in likely if not reader.runs_tests]
    lines = text.split("\n") if likely else []
    known = []
    for reader in likely:
        if (report := reader.read(lines)) is not None:
            known.append((reader, report))
            lines = report.rest or lines
    return known, lines


def _failures(problems: list[ParsedFailure]) -> tuple[TestResult, ...]:
    named = [problem for problem in problems if problem.name][:MAX_REMEMBERED_NAMES]
    pairs = ((stable_name(p.name), one_line(p.reason, REASON_LIMIT)) for p in named)
    return tuple(TestResult(name=name, reason=reason) for name, reason in dict.fromkeys(pairs))


def _skipped_names(reports: list[ParsedOutput]) -> tuple[str, ...]:
    # Tests in different files may share a name, and then a skip proves nothing.
    passed = {name for report in reports for name in report.passed_names}
    names = (name for report in reports for name in report.skipped_names if name not in passed)
    return tuple(dict.fromkeys(map(stable_name, names)))


def _total(counts: Iterable[int | None]) -> int | None:
    """One unknown part makes the sum unknown."""
    parts = list(counts)
    return sum(filter(None, parts)) if parts and None not in parts else None


def _tail(text: str) -> str:
    text = text.strip()
    if len(text) <= TAIL:
        return text
    return text[-TAIL:].partition("\n")[2] or text[-TAIL:]


def _is_within(problem: ParsedFailure, closing: str) -> bool:
    return problem.name in closing and all(line in closing for line in problem.reason.split("\n"))
