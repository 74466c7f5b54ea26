"""From a command's output to a `TestReport`."""

from wrought_tui.evidence.lines import Pattern
from wrought_tui.evidence.output import fallback
from wrought_tui.evidence.output.excerpt import build_excerpt
from wrought_tui.evidence.output.names import name_failure, number_namesakes
from wrought_tui.evidence.output.parsers import ParsedFailure, ParsedOutput, add_up
from wrought_tui.evidence.output.signature import compute_signature
from wrought_tui.evidence.output.streams import Stream, read_streams
from wrought_tui.evidence.output.totals import count_problems
from wrought_tui.loop.results import MAX_REMEMBERED_NAMES, TestReport, TestResult
from wrought_tui.text import one_line, strip_controls

LONGEST_LINE = 2000
REASON_LIMIT = 300
TAIL = 800

_LONG_LINE = Pattern(rf"\n(.{{{LONGEST_LINE}}}).+")
_STOPPED_EARLY = Pattern(
    r"\n!+ (?:stopping after|Interrupted|xdist\.dsession)|\nBail out!|\npanic: "
    r"|\] \d+/\d+ tests? run: "
)
_FAILED_TARGETS = Pattern(r"\nerror: \d+ targets? failed:")
_COUNTS_FAILURES = Pattern(
    r"\b[1-9]\d* (?:tests? )?(?:fail|error)|\b[Ff]ail(?:ed|ures)?:? [1-9]|\bErrors: [1-9]|\bFAIL"
)


def read_output(text: str, exit_code: int | None = None, root: str = "") -> TestReport:
    """Read the output. Without an exit code, the run is taken as one that may have failed.

    Names lose the folder `root`, so that a test has one name in every checkout.
    """
    streams = read_streams(_tidy(text))
    text = "".join(stream.text for stream in streams)
    reports = [report for stream in streams for report in stream.reports]
    suites = [suite for stream in streams for suite in stream.suites]
    runners = dict.fromkeys(parser.name for stream in streams for parser, _ in stream.known)

    failures = list(dict.fromkeys(failure for report in reports for failure in report.failures))
    failed = add_up(report.failed for report in reports)
    guessed: list[ParsedFailure] = []
    strangers = [stream for stream in streams if stream.stranger and stream.stranger.failed]
    if exit_code != 0:
        guessed = [
            p for stream in strangers for p in fallback.read_failures(stream.text, of_tests=True)
        ]
        if not (failures or guessed):
            guessed = fallback.read_failures(text)
        elif failures:
            chained = (stream for stream in streams if stream.suites and not stream.stranger)
            failures += [p for s in chained for p in fallback.read_other_suite("\n".join(s.rest))]
    if guessed and not suites:
        failed = count_problems(text)
    failures += guessed
    if root:
        failures = [_drop_root(failure, f"{root}/") for failure in failures]
    result_line = "; ".join(filter(None, (report.result_line.strip() for report in reports)))
    # A guess may have missed the point, so the end of the output goes with it.
    in_doubt = not failures or (guessed and not strangers)
    closing = _cut_tail(text) if in_doubt else result_line

    unique = len(suites) == 1 and any(p.has_unique_names for s in streams for p, _ in s.known)
    failing = failures or exit_code != 0
    return TestReport(
        runner="+".join(runners) or "unknown",
        signature=compute_signature(failures or [fallback.describe_ending(text, exit_code)])
        if failing
        else "",
        failures=_list_failures(failures, unique=unique),
        passed_names=tuple(name for report in reports for name in report.passed_names),
        stopped_early=exit_code != 0 and _stopped_early(text),
        unnamed_failures=sum(not failure.name for failure in failures) if exit_code != 0 else 0,
        totals_say_failed=exit_code == 0 and any(map(_ends_in_failure, streams)),
        skipped_names=_list_skipped(reports),
        passed=add_up(suite.passed for suite in suites),
        failed=failed,
        skipped=add_up(suite.skipped for suite in suites),
        ran=add_up(suite.ran for suite in suites),
        excerpt=build_excerpt([p for p in failures if not _is_within(p, closing)], closing),
        result_line=one_line(result_line or _cut_tail(text).rpartition("\n")[2]),
    )


def blame_ending(report: TestReport, text: str, exit_code: int) -> TestReport:
    """Set the failing tests aside, since a later command of a chain is what failed the run."""
    text = _tidy(text)
    ending = _cut_tail(text)
    return report.replace(
        signature=compute_signature([fallback.describe_ending(text, exit_code)]),
        failures=(),
        excerpt=build_excerpt([], ending),
        result_line=one_line(ending.rpartition("\n")[2]),
    )


def _tidy(text: str) -> str:
    """Make plain lines of bounded length, each between newlines so that clues can be anchored."""
    text = "\n" + strip_controls(text.replace("\r\n", "\n").replace("\r", "\n")) + "\n"
    return _LONG_LINE.compiled.sub(r"\n\1", text) if len(text) > LONGEST_LINE else text


def _stopped_early(text: str) -> bool:
    # Cargo leaves out every binary after a failing one, unless it ends with a list of them.
    cargo_stopped = "\nerror: test failed, to rerun" in text and not _FAILED_TARGETS.search(text)
    return cargo_stopped or bool(_STOPPED_EARLY.search(text))


def _ends_in_failure(stream: Stream) -> bool:
    """Only the last totals count: a retry may have passed, or a test printed another run's."""
    text = stream.text
    last = max(stream.suites, key=lambda suite: text.rfind(suite.result_line[:15]), default=None)
    return bool(last and last.failed and _COUNTS_FAILURES.search(last.result_line))


def _drop_root(failure: ParsedFailure, root: str) -> ParsedFailure:
    name, place = failure.name.removeprefix(root), failure.place.removeprefix(root)
    return failure._replace(name=name, place=place)


def _list_failures(failures: list[ParsedFailure], *, unique: bool) -> tuple[TestResult, ...]:
    named = [failure for failure in failures if failure.name][:MAX_REMEMBERED_NAMES]
    pairs = (
        (p.name if unique and not p.is_diagnostic else name, one_line(p.reason, REASON_LIMIT))
        for p, name in zip(named, number_namesakes(map(name_failure, named)), strict=True)
    )
    return tuple(TestResult(name=name, reason=reason) for name, reason in dict.fromkeys(pairs))


def _list_skipped(reports: list[ParsedOutput]) -> tuple[str, ...]:
    # Tests in different files may share a name, and then a skip proves nothing.
    passed = {name for report in reports for name in report.passed_names}
    names = (name for report in reports for name in report.skipped_names if name not in passed)
    return tuple(dict.fromkeys(names))


def _cut_tail(text: str) -> str:
    text = text.strip()
    if len(text) <= TAIL:
        return text
    return text[-TAIL:].partition("\n")[2] or text[-TAIL:]


def _is_within(failure: ParsedFailure, closing: str) -> bool:
    return failure.name in closing and all(line in closing for line in failure.reason.split("\n"))
