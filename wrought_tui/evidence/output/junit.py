from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, fromstring
from xml.parsers import expat

from wrought_tui.errors import UserError
from wrought_tui.evidence.lines import Pattern
from wrought_tui.evidence.output.excerpt import build_excerpt
from wrought_tui.evidence.output.names import number_namesakes
from wrought_tui.evidence.output.parsers import ParsedFailure
from wrought_tui.evidence.output.signature import compute_signature
from wrought_tui.loop.results import TestReport, TestResult
from wrought_tui.text import one_line, strip_controls

_LONGEST_REASON = 4000
_SUITES = ("testsuite", "testsuites")
_FAILED = ("failure", "error")
_FLAKY = ("flakyFailure", "flakyError")
# Stack frames, the runner's own framing, and the id of a Rust thread.
_NOISE = Pattern(
    r"(?m)^[ \t]*(?:at |❯ |=== [A-Z]+ |--- FAIL: |note: run with `RUST_BACKTRACE).*\n?"
    r"| \(\d+\)(?= panicked at )"
)


class _Case(NamedTuple):
    name: str
    """The name is empty if no test itself failed, as with a compile or import error."""
    outcome: Literal["passed", "failed", "skipped", "flaky"]
    reason: str = ""
    keeps_its_place: bool = False
    """The runner lists its tests in the same order in every run."""


class _RootReached(Exception):
    """Ends the search for declarations, which all come before the root element."""


def read_junit(
    files: Iterable[tuple[str, bytes]],
    printed: TestReport,
    exit_code: int,
    mask: Callable[[str], str],
) -> TestReport:
    """Return the report of these named files. `printed` is what the run's own output said."""
    cases = [_clean(case, mask) for file, data in files for case in _read_file(file, data, printed)]
    cases = _tell_apart(cases)
    passed = [case.name for case in cases if case.outcome in ("passed", "flaky")]
    skipped = [case.name for case in cases if case.outcome == "skipped"]
    failures = [ParsedFailure(c.name, c.reason) for c in cases if c.outcome == "failed"]
    flaky = [ParsedFailure(c.name, c.reason) for c in cases if c.outcome == "flaky"]
    unnamed = sum(not failure.name for failure in failures) or int(exit_code != 0 and not failures)
    counts = f"{len(failures)} failed, {len(passed)} passed, {len(skipped)} skipped"
    counts += f", {len(flaky)} passed only on a rerun" if flaky else ""
    explained = any(failure.reason for failure in failures)
    output_says_more = bool(printed.failures or (unnamed and printed.excerpt))
    # The guards doubt a pass that names failing tests.
    named = [f for f in failures or (flaky if exit_code == 0 else ()) if f.name]
    also_passed = set(passed)
    return printed.replace(
        runner="junit",
        signature=compute_signature(failures)
        if failures and ((explained and not unnamed) or not printed.excerpt)
        else printed.signature,
        failures=tuple(TestResult(name=f.name, reason=one_line(f.reason, 300)) for f in named),
        passed_names=tuple(passed),
        skipped_names=tuple(name for name in skipped if name not in also_passed),
        passed=len(passed),
        failed=len(failures),
        skipped=len(skipped),
        passed_on_rerun=len(flaky),
        ran=None if unnamed else len(passed) + len(failures),
        unnamed_failures=unnamed,
        # After a failure, nextest and Maven stop, and their files don't say so.
        lists_every_test=exit_code == 0 and not unnamed,
        # The command may also run a suite that writes no file.
        totals_say_failed=exit_code == 0 and (bool(failures) or printed.totals_say_failed),
        excerpt=build_excerpt(failures, counts)
        if (explained and not output_says_more) or not printed.excerpt
        else printed.excerpt,
        result_line=printed.result_line if printed.totals_say_failed and not failures else counts,
    )


def _clean(case: _Case, mask: Callable[[str], str]) -> _Case:
    # The last cut comes after the mask, which would miss half a secret.
    reason = case.reason and mask(strip_controls(case.reason[: 2 * _LONGEST_REASON]))
    name = one_line(mask(case.name), 1000)
    return case._replace(name=name, reason=reason[:_LONGEST_REASON])


def _tell_apart(cases: list[_Case]) -> list[_Case]:
    """Number namesakes by their place, or where that varies, with the failing ones first."""
    ranks = ("failed", "flaky", "passed", "skipped")
    ranked = sorted(
        cases, key=lambda case: 0 if case.keeps_its_place else ranks.index(case.outcome)
    )
    names = number_namesakes(case.name for case in ranked)
    return [case._replace(name=name) for case, name in zip(ranked, names, strict=True)]


def _read_file(file: str, data: bytes, printed: TestReport) -> list[_Case]:
    try:
        _refuse_entities(file, data)
        root = fromstring(data)
        if root.tag not in _SUITES:
            raise UserError(f"the file {file} is not JUnit XML")
        if root.tag == "testsuite":  # Its name counts, unlike that of a list of suites.
            suite, root = root, Element("testsuites")
            root.append(suite)
        cases = list(_read_suite(root))
    except (SyntaxError, expat.ExpatError, ValueError, LookupError, RecursionError) as error:
        raise UserError(f"the JUnit file {file} is cut off or damaged ({error})") from None
    if "pytest" in printed.runner or root.find("testsuite[@name='pytest']") is not None:
        return _merge_attempts(cases, reran=" rerun" in printed.result_line)
    return cases


def _refuse_entities(file: str, data: bytes) -> None:
    """A search of the bytes would also find a declaration that a test has printed."""

    def refuse(*_: object) -> None:
        raise UserError(f"the JUnit file {file} declares entities, which are not read")

    def finish(*_: object) -> None:
        raise _RootReached

    parser = expat.ParserCreate()
    parser.StartElementHandler = finish
    parser.EntityDeclHandler = refuse
    # Expat would skip the declarations that follow an unknown entity.
    parser.NotStandaloneHandler = lambda: 0
    with suppress(_RootReached):
        parser.Parse(data, True)


def _read_suite(suite: Element, titles: tuple[str, ...] = ()) -> Iterator[_Case]:
    for child in suite:
        if child.tag == "testcase":
            is_node = child.get("classname") == "test"
            yield _read_case(child, titles)._replace(keeps_its_place=is_node)
        elif child.tag in _SUITES:
            yield from _read_suite(child, (*titles, child.get("name", "")))
        elif child.tag in _FAILED:
            yield _Case("", "failed", _read_reason(child))


def _read_case(case: Element, titles: tuple[str, ...]) -> _Case:
    group, title = case.get("classname", ""), case.get("name", "")
    name = _name_test(case, titles)
    if (failure := _find_child(case, _FAILED)) is not None:
        # jest-junit repeats a test's name as its class too, but always with a space in it.
        is_whole_suite = title in ("", group) and (" " not in title or title in titles)
        is_loading = (
            failure.get("message") == "collection failure"  # pytest
            or (group, title) == ("", "TestMain")  # gotestsum
            or (is_whole_suite and not case.get("file"))  # Surefire, Vitest
        )
        reason = _read_reason(failure)
        if is_loading:
            return _Case("", "failed", f"{name}: {reason}")
        return _Case(name, "failed", reason)
    if case.find("skipped") is not None or case.get("status") in ("notrun", "disabled", "skipped"):
        return _Case(name, "skipped")
    if (failure := _find_child(case, _FLAKY)) is not None:
        return _Case(name, "flaky", f"It passed only on a rerun: {_read_reason(failure)}")
    return _Case(name, "passed")


def _name_test(case: Element, titles: tuple[str, ...]) -> str:
    group, title, file = case.get("classname", ""), case.get("name", ""), case.get("file")
    # Bun's class leaves out the file, and Node's is always "test". Their suites say more.
    if (file and titles[:1] == (file,)) or (group == "test" and titles[-1:] != ("pytest",)):
        return " > ".join(filter(None, (*titles, title)))
    if file and title == group:  # jest-junit, with `addFileAttribute`
        return f"{file} > {title.strip()}"
    return "::".join(dict.fromkeys(filter(None, (group, title))))


def _find_child(case: Element, tags: tuple[str, ...]) -> Element | None:
    return next((child for child in case if child.tag in tags), None)


def _read_reason(failure: Element) -> str:
    """The text is often a traceback. It is used if it goes on from the message, or replaces it."""
    message = failure.get("message", "").strip()
    text = (failure.text or "").strip()[: 4 * _LONGEST_REASON]
    if message in ("Failed", "collection failure") or message in text.partition("\n")[0]:
        return _NOISE.remove(text).strip() or message
    return message


def _merge_attempts(cases: list[_Case], *, reran: bool) -> list[_Case]:
    """pytest lists a test again for an error in its teardown, and for each rerun."""
    attempts = Counter(case.name for case in cases)
    merged: dict[str, _Case] = {}
    for case in cases:
        if case.name not in merged or merged[case.name].outcome != "failed":
            merged[case.name] = case
        if reran and attempts[case.name] > 1 and merged[case.name].outcome == "passed":
            merged[case.name] = _Case(case.name, "flaky", "It passed only on a rerun.")
    named = [case for case in merged.values() if case.name]
    return [*named, *(case for case in cases if not case.name)]
