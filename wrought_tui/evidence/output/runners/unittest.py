"""Python's unittest, and runners built on it such as Django's."""

from wrought_tui.evidence.lines import Pattern, blocks, read_python_exception, until
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput

_RAN = Pattern(r"Ran (\d{1,9}) tests? in [\d.]+s$")
_VERDICT = Pattern(r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$")
_COUNT = Pattern(r"[(,] ?([a-z][a-z ]*)=(\d{1,9})")
_HEADING = Pattern(r"(FAIL|ERROR|UNEXPECTED SUCCESS): (\S+) \(([\w.<>-]*)\)(.*)")
_RULE = Pattern(r".*+(?<=={70})(?<!={71})")
"""With -q, the rule follows whatever a test last printed without a newline."""
_NOT_THE_REASON = Pattern(r"-{70}$|Std(?:out|err):$|Slowest test durations")
_TEST = Pattern(r"(\w+) \(([\w.<>]+)\)")
_OUTCOME = Pattern(r"(?:^| \.\.\. )(ok$|skipped ['\"]|expected failure$)")
_DOTS = Pattern(r"[.sxuEF]+$")
_FIXTURES = ("setUpClass", "tearDownClass", "setUpModule", "tearDownModule")


def read(lines: list[str]) -> ParsedOutput | None:
    totals = list(blocks(lines, _RAN))
    if not totals:
        return None
    verdicts = [verdict[0] for _, after in totals for verdict in _VERDICT.matches(after)[:1]]
    counts = [pair for verdict in verdicts for pair in _COUNT.compiled.findall(verdict)]

    def count(*labels: str) -> int:
        return sum(int(number) for label, number in counts if label in labels)

    # A heading counts only under its rule, since a test may print or log a line like one.
    failures = [
        _read_failure(*heading.groups(), body=[] if index else body[1:])
        for _, body in blocks(lines, _RULE, _RAN)
        for index, line in enumerate(body)
        if (heading := _HEADING.match(line)) and (index == 0 or heading[1].startswith("UNEX"))
    ]
    failing = {p.name for p in failures if p.name and not p.name.endswith(_FIXTURES)}
    not_loaded = sum(not problem.name for problem in failures)
    passed_names, skipped_names = _read_outcomes(lines)
    ran = sum(int(total[1]) for total, _ in totals) - count("skipped", "expected failures")
    # A skipped class or subtest counts as skipped but was never in the total.
    seen_to_pass = len(passed_names) or sum(dots.count(".") for dots in _find_progress_lines(lines))
    ran = max(ran - not_loaded, seen_to_pass + len(failing) if seen_to_pass else 0)
    return ParsedOutput(
        failures,
        passed_names,
        skipped_names,
        passed=max(ran - len(failing), 0),
        failed=count("failures", "errors", "unexpected successes"),
        skipped=count("skipped"),
        ran=None if not_loaded else ran,
        result_line=", ".join([totals[-1][0][0], *verdicts[-1:]]),
    )


def _read_failure(
    kind: str, method: str, owner: str, subtest: str, *, body: list[str]
) -> ParsedFailure:
    if kind == "UNEXPECTED SUCCESS":
        return ParsedFailure(_join_name(method, owner), "unexpected success")
    # A docstring's first line may come before the rule.
    start = next((index + 1 for index, line in enumerate(body[:2]) if line == "-" * 70), 0)
    reason, place, source = read_python_exception(until(body[start:], _NOT_THE_REASON))
    name = "" if "unittest.loader." in owner else _join_name(method, owner)
    return ParsedFailure(name, f"{subtest} {reason}".strip(), place, source and f"> {source}")


def _join_name(method: str, owner: str) -> str:
    # Before Python 3.11 the brackets held only the class.
    return owner if owner.endswith(f".{method}") else f"{owner}.{method}"


def _read_outcomes(lines: list[str]) -> tuple[list[str], list[str]]:
    """Return the passed and the skipped tests that -v lists. An outcome may be on a later line."""
    passed: list[str] = []
    skipped: list[str] = []
    name = ""
    for line in lines:
        if test := _TEST.match(line):
            name = _join_name(test[1], test[2])
        elif line.startswith("  "):
            continue  # a subtest
        if name and (outcome := _OUTCOME.search(line)):
            (passed if outcome[1] == "ok" else skipped).append(name)
            name = ""
    return passed, skipped


def _find_progress_lines(lines: list[str]) -> list[str]:
    rules = (index for index, line in enumerate(lines[1:]) if line in ("-" * 70, "=" * 70))
    return [lines[index] for index in rules if _DOTS.match(lines[index])]


PARSER = OutputParser("unittest", ("\nRan ",), read, has_unique_names=True)
