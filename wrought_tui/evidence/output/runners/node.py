"""node:test, with its TAP and spec reporters."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from wrought_tui.evidence.lines import Pattern, blocks, indent, join_paragraph, until
from wrought_tui.evidence.output.parsers import OutputParser, ParsedFailure, ParsedOutput
from wrought_tui.evidence.output.runners.javascript import read_thrown_error

_COUNT = Pattern(r"[#ℹ] (tests|pass|fail|cancelled|skipped|todo) (\d{1,9})$")
_TAP = Pattern(r"( *)(?:# Subtest: (.*)|(ok|not ok) \d+ - (.*?)(?: # (SKIP|TODO)\b.*)?$)")
_TAP_ERROR = Pattern(r" *error: (.*)")
_TAP_PLACE = Pattern(r""" *location: ['"](?:file://)?(.*:\d+):\d+['"]""")
_TAP_CLASS = Pattern(r" *name: '(\w+)'")
_SPEC = Pattern(r"( *)([▶✔✖﹣⚠]) (.*?)(?:( \([\d.]+ms\))( # .*)?| # SKIP)?$")
_SPEC_FILE = Pattern(r"test at (?:file://)?(.*):\d+:\d+$")
_SPEC_END = Pattern(r"\S")
_RECAP = "✖ failing tests:"
_FILE = Pattern(r"\S+\.[cm]?[jt]sx?$")
_CRASH = Pattern(r"(?:# )?((?:\w*Error|\w*Exception)\b.*|.*generated asynchronous activity.*)")
_ESCAPE = Pattern(r"\\(?=[\\#])")
_ERROR_CLASS = Pattern(r"^(?:Assertion)?Error(?: \[\w+\])?: |(?<=Error) \[\w+\]")
_ONLY_SUBTESTS = Pattern(r"'?\d+ subtests? failed")


class _Test(NamedTuple):
    name: str
    outcome: str
    error: ParsedFailure = ParsedFailure("", "")
    file: str = ""
    """Node gives the file only of a test that fails."""


def read(lines: list[str]) -> ParsedOutput | None:
    totals = _COUNT.matches(lines)
    counts: Counter[str] = Counter()
    for total in totals:
        counts[total[1]] += int(total[2])
    if "cancelled" not in counts:
        return None
    tests = list(_read_tap(lines) if totals[-1][0].startswith("#") else _read_spec(lines))
    failed = [test for test in tests if test.outcome == "failed"]
    failures = [
        test.error._replace(
            name=f"{test.file} > {test.name}" if test.file else test.name,
            essence=_ERROR_CLASS.remove(test.error.reason),
        )
        for test in failed
        if not _FILE.match(test.name) and not _ONLY_SUBTESTS.match(test.error.reason)
    ]
    if crashed := [test.name for test in failed if _FILE.match(test.name)]:
        # Why a file failed is only in what it printed.
        printed = "\n".join(dict.fromkeys(crash[1] for crash in _CRASH.matches(lines)))
        failures += [ParsedFailure("", printed or f"{crashed[0]} failed", place=", ".join(crashed))]
    # A file that declares no test, or none that a filter lets through, passes as one test.
    bare_files = sum(test.outcome == "passed" and bool(_FILE.match(test.name)) for test in tests)
    not_passed = counts["fail"] + counts["cancelled"]
    return ParsedOutput(
        failures,
        passed_names=[test.name for test in tests if test.outcome == "passed"],
        skipped_names=[test.name for test in tests if test.outcome == "skipped"],
        passed=max(counts["pass"] - min(lines.count("1..0"), bare_files), 0),
        failed=not_passed,
        skipped=counts["skipped"] + counts["todo"],
        ran=None if crashed else max(counts["pass"] + not_passed - bare_files, 0),
        result_line=", ".join(f"{total[1]} {total[2]}" for total in totals[-6:]),
    )


def _read_tap(lines: list[str]) -> Iterator[_Test]:
    suites: list[str] = []
    for line, body in blocks(lines, _TAP):
        margin, opened, verdict, title, directive = line.groups()
        del suites[len(margin) // 4 :]
        if opened is not None:
            suites.append(opened)
            continue
        name = _ESCAPE.remove(" > ".join([*suites, title]))
        if directive or verdict == "ok":
            yield _Test(name, "skipped" if directive else "passed")
        else:
            error = _read_tap_error(body)
            yield _Test(name, "failed", error, error.place.rpartition(":")[0])


def _read_tap_error(body: list[str]) -> ParsedFailure:
    place = next((found[1] for found in _TAP_PLACE.matches(body)), "")
    for error, after in blocks(body, _TAP_ERROR):
        if error[1].startswith(("|", ">")):
            margin = indent(error[0])
            ends = (i for i, line in enumerate(after) if line.strip() and indent(line) <= margin)
            message = join_paragraph(after[: next(ends, None)])
        else:
            message = error[1][1:-1].replace("\\\\", "\\")
        kind = next((f"{found[1]}: " for found in _TAP_CLASS.matches(after)), "")
        return ParsedFailure("", kind + message, place)
    return ParsedFailure("", "", place)


def _read_spec(lines: list[str]) -> Iterator[_Test]:
    split = lines.index(_RECAP) if _RECAP in lines else len(lines)
    # Since Node 22 the errors are only in the recap, which leaves out the suites' names.
    recap: dict[str, deque[tuple[ParsedFailure, str]]] = defaultdict(deque)
    files = [_SPEC_FILE.match(above) for above, at in pairwise(lines[split:]) if _SPEC.match(at)]
    for file, (line, body) in zip(files, blocks(lines[split + 1 :], _SPEC, _SPEC_END), strict=True):
        recap[line[3] + (line[4] or "")].append((_read_spec_error(body), file[1] if file else ""))
    suites: list[str] = []
    for line, body in blocks(lines[:split], _SPEC, _SPEC_END):
        margin, mark, title, duration, directive = line.groups()
        del suites[len(margin) // 2 :]
        name = " > ".join([*suites, title])
        if mark == "▶":
            suites.append(title)
        elif mark in "﹣⚠" or directive:
            yield _Test(name, "skipped")
        elif mark == "✔":
            yield _Test(name, "passed")
        elif errors := recap[title + (duration or "")]:
            yield _Test(name, "failed", *errors.popleft())
        elif split == len(lines) and any(body):
            yield _Test(name, "failed", _read_spec_error(body))


def _read_spec_error(body: list[str]) -> ParsedFailure:
    error = read_thrown_error("", until(body, _SPEC))
    quoted = error.reason[:1] in ("'", '"') and "\n" not in error.reason
    return error._replace(reason=error.reason[1:-1]) if quoted else error


PARSER = OutputParser("node:test", ("\n# cancelled ", "\nℹ cancelled "), read)
