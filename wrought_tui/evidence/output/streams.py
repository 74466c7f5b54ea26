"""Each program's share of the output, and what the parsers make of it."""

from typing import NamedTuple

from wrought_tui.evidence.output import fallback
from wrought_tui.evidence.output.parsers import OutputParser, ParsedOutput
from wrought_tui.evidence.output.prefixes import split_streams
from wrought_tui.evidence.output.runners import PARSERS
from wrought_tui.evidence.output.totals import count_problems


class Stream(NamedTuple):
    """A stream is the whole output, or the lines that a wrapper gave the same prefix."""

    text: str
    known: list[tuple[OutputParser, ParsedOutput]]
    stranger: ParsedOutput | None
    """The totals of a test runner that has no parser."""
    rest: list[str]
    """The lines without what tests printed."""

    @property
    def reports(self) -> list[ParsedOutput]:
        return [report for _, report in self.known] + ([self.stranger] if self.stranger else [])

    @property
    def suites(self) -> list[ParsedOutput]:
        if self.stranger:
            return [self.stranger]
        return [report for parser, report in self.known if parser.runs_tests]


def read_streams(text: str) -> list[Stream]:
    return [_read_stream(part) for part in split_streams(text, _is_known, _has_totals)]


def _is_known(text: str) -> bool:
    stream = _read_stream(text)
    sure = any(not _is_lone_line(parser, report, text) for parser, report in stream.known)
    return bool(sure or stream.stranger or count_problems(text))


def _has_totals(text: str) -> bool:
    return bool(_read_stream(text).suites)


def _read_stream(text: str) -> Stream:
    likely = [parser for parser in PARSERS if any(clue in text for clue in parser.clues)]
    if fallback.wraps_other_runners(text):
        likely = [parser for parser in likely if not parser.runs_tests]
    lines = text.split("\n") if likely else []
    known = []
    for parser in likely:
        if (report := parser.read(lines)) is not None:
            known.append((parser, report))
            lines = report.rest or lines
    known = [(parser, report) for parser, report in known if not _is_quoted(parser, report, text)]
    has_suite = any(parser.runs_tests for parser, _ in known)
    return Stream(text, known, None if has_suite else fallback.read_counts(text), lines)


def _is_quoted(parser: OutputParser, report: ParsedOutput, text: str) -> bool:
    """Return whether a test printed this line: it stands alone, and other totals follow."""
    return _is_lone_line(parser, report, text) and _has_totals(_cut_after(report, text))


def _is_lone_line(parser: OutputParser, report: ParsedOutput, text: str) -> bool:
    """Any script may print "2 passed in 1s", so that line alone doesn't show that pytest ran."""
    if parser.name != "pytest" or report.failures or not report.result_line:
        return False
    return "%]" not in text and "test session starts" not in text


def _cut_after(report: ParsedOutput, text: str) -> str:
    _, found, after = text.rpartition(report.result_line)
    return after if found else ""
