"""This module reads a command's output into a `TestReport`."""

from collections.abc import Iterable

from wrought_tui.evidence import fallback
from wrought_tui.evidence.excerpt import build_excerpt
from wrought_tui.evidence.lines import Pattern
from wrought_tui.evidence.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.runners import PARSERS
from wrought_tui.evidence.signature import compute_signature, normalize_name
from wrought_tui.loop.results import MAX_REMEMBERED_NAMES, TestReport, TestResult
from wrought_tui.text import one_line, strip_controls

LONGEST_LINE = 2000
REASON_LIMIT = 300
TAIL = 800

_LONG_LINE = Pattern(rf"\n(.{{{LONGEST_LINE}}}).+")
_STOPPED_EARLY = Pattern(
    r"\n!+ (?:stopping after|Interrupted|xdist\.dsession)|\nBail out!|\npanic: "
)
_COUNTS_FAILURES = Pattern(
    r"\b[1-9]\d* (?:tests? )?(?:fail|error)|\b[Ff]ail(?:ed|ures)?:? [1-9]|\bErrors: [1-9]|\bFAIL"
)


def read_output(text: str, exit_code: int | None = None) -> TestReport:
    """Read the output. Without an exit code, the run is taken as one that may have failed."""
    text = _tidy(text)
    known, rest = _run_parsers(text)
    reports = [report for _, report in known]
    suites = [report for parser, report in known if parser.runs_tests]
    stranger = None if suites else fallback.read_counts(text)
    if stranger:
        suites.append(stranger)
        reports.append(stranger)

    failures = list(dict.fromkeys(failure for report in reports for failure in report.failures))
    unexplained = exit_code != 0 and (not failures or bool(stranger and stranger.failed))
    guessed = fallback.read_failures(text) if unexplained else []
    failures += guessed
    if exit_code != 0 and suites and not (stranger or unexplained):
        failures += fallback.read_other_suite("\n".join(rest))
    result_line = "; ".join(filter(None, (report.result_line.strip() for report in reports)))
    # A guess may have missed the point, so the end of the output goes with it.
    in_doubt = not failures or (guessed and not (stranger and stranger.failed))
    closing = _cut_tail(text) if in_doubt else result_line

    failing = failures or exit_code != 0
    return TestReport(
        runner="+".join(parser.name for parser, _ in known) or "unknown",
        signature=compute_signature(failures or [fallback.describe_ending(text, exit_code)])
        if failing
        else "",
        failures=_list_failures(failures),
        passed_names=tuple(normalize_name(n) for report in reports for n in report.passed_names),
        stopped_early=exit_code != 0 and bool(_STOPPED_EARLY.search(text)),
        unnamed_failures=sum(not failure.name for failure in failures) if exit_code != 0 else 0,
        totals_say_failed=exit_code == 0 and _ends_in_failure(text, suites),
        skipped_names=_list_skipped(reports),
        passed=_add_up(suite.passed for suite in suites),
        failed=None if guessed and not suites else _add_up(report.failed for report in reports),
        skipped=_add_up(suite.skipped for suite in suites),
        ran=_add_up(suite.ran for suite in suites),
        excerpt=build_excerpt([p for p in failures if not _is_within(p, closing)], closing),
        result_line=one_line(result_line or _cut_tail(text).rpartition("\n")[2]),
    )


def _tidy(text: str) -> str:
    """Make plain lines of bounded length, each between newlines so that clues can be anchored."""
    text = "\n" + strip_controls(text.replace("\r\n", "\n").replace("\r", "\n")) + "\n"
    return _LONG_LINE.compiled.sub(r"\n\1", text) if len(text) > LONGEST_LINE else text


def _run_parsers(text: str) -> tuple[list[tuple[OutputParser, ParsedOutput]], list[str]]:
    """Return each runner's report, and the lines that are left without what tests printed."""
    likely = [parser for parser in PARSERS if any(clue in text for clue in parser.clues)]
    if fallback.wraps_other_runners(text):
        likely = [parser for parser in likely if not parser.runs_tests]
    lines = text.split("\n") if likely else []
    known = []
    for parser in likely:
        if (report := parser.read(lines)) is not None:
            known.append((parser, report))
            lines = report.rest or lines
    return known, lines


def _ends_in_failure(text: str, suites: list[ParsedOutput]) -> bool:
    """Only the last totals count: a retry may have passed, or a test printed another run's."""
    last = max(suites, key=lambda suite: text.rfind(suite.result_line[:15]), default=None)
    return bool(last and last.failed and _COUNTS_FAILURES.search(last.result_line))


def _list_failures(failures: list[ParsedFailure]) -> tuple[TestResult, ...]:
    named = [failure for failure in failures if failure.name][:MAX_REMEMBERED_NAMES]
    pairs = ((normalize_name(p.name), one_line(p.reason, REASON_LIMIT)) for p in named)
    return tuple(TestResult(name=name, reason=reason) for name, reason in dict.fromkeys(pairs))


def _list_skipped(reports: list[ParsedOutput]) -> tuple[str, ...]:
    # Tests in different files may share a name, and then a skip proves nothing.
    passed = {name for report in reports for name in report.passed_names}
    names = (name for report in reports for name in report.skipped_names if name not in passed)
    return tuple(dict.fromkeys(map(normalize_name, names)))


def _add_up(counts: Iterable[int | None]) -> int | None:
    """One unknown part makes the sum unknown."""
    parts = list(counts)
    return sum(filter(None, parts)) if parts and None not in parts else None


def _cut_tail(text: str) -> str:
    text = text.strip()
    if len(text) <= TAIL:
        return text
    return text[-TAIL:].partition("\n")[2] or text[-TAIL:]


def _is_within(failure: ParsedFailure, closing: str) -> bool:
    return failure.name in closing and all(line in closing for line in failure.reason.split("\n"))
