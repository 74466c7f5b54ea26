"""cargo nextest quotes a run of cargo test for each failing test."""

import re

from wrought_tui.evidence.lines import Pattern, blocks, join_paragraph, tally
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.output.runners.cargo import add_binary, read_reason

_SUMMARY = Pattern(r" +Summary \[.*?\] (([\d/]+) tests? run: .*)")
_STATUS = Pattern(r" +(?:TRY \d+ )?([A-Z]{3,}) \[[ >\d.s]+\] (?:\([ \d/─]+\) )?(\S+) +(\S+)$")
_PASSES = ("PASS", "LEAK")
_NO_FAILURES = (*_PASSES, "SKIP", "SLOW", "START", "RETRY", "DELAY", "TERMINATING")
_END = Pattern(r"[─-]{12}$| +(?:Summary \[|Cancell?ing )")
_STREAM = Pattern(r" *[─-]{2,} (?i:stdout|stderr|output)| *(?:stdout|stderr|output) ─")


def read(lines: list[str]) -> ParsedOutput | None:
    summaries = _SUMMARY.matches(lines)
    if not summaries:
        return None
    statuses = _STATUS.matches(lines)
    passed = [_name_test(test) for test in statuses if test[1] in _PASSES]
    failures: dict[str, ParsedFailure] = {}
    for test, body in blocks(lines, _STATUS, _END):
        verdict, name = test[1], _name_test(test)
        if verdict not in _NO_FAILURES and name not in failures:
            output = join_paragraph(line for line in body if not _STREAM.match(line))
            found = read_reason(output.split("\n")) or ParsedFailure("", verdict)
            failures[name] = found._replace(name=name)
    counts = tally(summary[1] for summary in summaries)
    failed = counts["failed"] + counts["timed"] + counts["exec"]
    end = lines.index(summaries[-1].string)
    return ParsedOutput(
        list(failures.values()) if failed else [],
        passed,
        [_name_test(test) for test in statuses if test[1] == "SKIP"],
        passed=counts["passed"],
        failed=failed,
        skipped=counts["skipped"],
        ran=counts["passed"] + failed,
        result_line=summaries[-1][1],
        rest=lines[: lines.index((statuses or summaries)[0].string)] + lines[end + 1 :],
    )


def _name_test(status: re.Match[str]) -> str:
    return add_binary(status[3], status[2].replace("::", "/"))


PARSER = OutputParser("nextest", (" Summary [",), read)
