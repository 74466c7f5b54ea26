"""This module reads JUnit XML, which gives an exact result for each test."""

from collections.abc import Callable, Iterable, Iterator

from junitparser import JUnitXml, JUnitXmlError, Skipped, TestCase

from wrought_tui.errors import UserError
from wrought_tui.evidence.excerpt import build_excerpt
from wrought_tui.evidence.parsers import ParsedFailure
from wrought_tui.evidence.signature import compute_signature
from wrought_tui.loop.results import TestReport, TestResult
from wrought_tui.text import one_line


def read_junit(
    files: Iterable[tuple[str, bytes]],
    printed: TestReport,
    exit_code: int,
    mask: Callable[[str], str],
) -> TestReport:
    """Return the report of these named files. `printed` is what the run's own output said."""
    passed, skipped, failures = [], [], []
    for file, data in files:
        for case in _read_cases(file, data):
            name = one_line(mask("::".join(filter(None, (case.classname, case.name)))), 1000)
            results = [result for result in case.result if not isinstance(result, Skipped)]
            if results:
                reason = mask((results[0].message or results[0].text or "")[:4000])
                is_loading = results[0].message == "collection failure"
                failures.append(ParsedFailure("" if is_loading else name, reason))
            elif case.result:
                skipped.append(name)
            else:
                passed.append(name)
    unnamed = sum(not failure.name for failure in failures) or int(exit_code != 0 and not failures)
    also_passed = set(passed)
    counts = f"{len(failures)} failed, {len(passed)} passed, {len(skipped)} skipped"
    return printed.replace(
        runner="junit",
        signature=compute_signature(failures) if failures and not unnamed else printed.signature,
        failures=tuple(
            TestResult(name=f.name, reason=one_line(f.reason, 300)) for f in failures if f.name
        ),
        passed_names=tuple(passed),
        skipped_names=tuple(name for name in skipped if name not in also_passed),
        passed=len(passed),
        failed=len(failures),
        skipped=len(skipped),
        ran=None if unnamed else len(passed) + len(failures),
        unnamed_failures=unnamed,
        lists_every_test=not (unnamed or printed.stopped_early),
        totals_say_failed=exit_code == 0 and bool(failures),
        excerpt=build_excerpt(failures, counts)
        if failures and not printed.failures and not unnamed
        else printed.excerpt,
        result_line=counts,
    )


def _read_cases(file: str, data: bytes) -> Iterator[TestCase]:
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise UserError(f"the JUnit file {file} declares entities, which are not read")
    try:
        for suite in JUnitXml.fromstring(data):
            yield from suite
    except (SyntaxError, ValueError, LookupError, RecursionError, JUnitXmlError) as error:
        raise UserError(f"the JUnit file {file} is cut off or damaged ({error})") from None
