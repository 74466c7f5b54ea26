"""How runners with no parser head a failure and state totals, for the fallback."""

from collections.abc import Callable
from typing import NamedTuple

from wrought_tui.evidence.lines import Pattern, until

Refiner = Callable[[str, list[str]], tuple[str, list[str]] | None]

_MOCHA_PATH = Pattern(r" {7,}\S")
_GOOGLETEST_FAILED = Pattern(r"\[  FAILED  \]")


class FailureHeading(NamedTuple):
    clue: str
    line: Pattern
    """The group `name` is the test. The group `reason`, if there is one, starts the reason."""
    end: Pattern
    """Matches the first line that is no longer about the test."""
    refine: Refiner
    """Corrects the name and the lines under it, or returns None if the test didn't fail."""


class TotalsLine(NamedTuple):
    clue: str
    line: Pattern
    """Has some of the groups `total`, `passed`, `failed`, `errors`, `skipped`, `excluded`."""


def _define_heading(
    clue: str, line: str, end: str, refine: Refiner = lambda name, body: (name, body)
) -> FailureHeading:
    return FailureHeading(clue, Pattern(line), Pattern(end), refine)


def _define_totals(clue: str, line: str) -> TotalsLine:
    # "<failed>" stands for a group of that name that holds a number.
    return TotalsLine(clue, Pattern(line.replace("<", "(?P<").replace(">", r">\d{1,9})")))


def _refine_mocha(outermost: str, body: list[str]) -> tuple[str, list[str]]:
    """Join the test's full name. Mocha indents one suite per line, and ends it with a colon."""
    parts = [outermost]
    for line in body:
        if parts[-1].endswith(":") or not _MOCHA_PATH.match(line):
            break
        parts.append(line.strip())
    return " ".join(parts).removesuffix(":"), body[len(parts) - 1 :]


def _refine_googletest(name: str, body: list[str]) -> tuple[str, list[str]] | None:
    """Keep the test only if a FAILED line follows its output."""
    output = until(body, _GOOGLETEST_FAILED)
    return (name, output) if len(output) < len(body) else None


# The first that finds a failure is used, so those that say most come first.
HEADINGS = (
    # Maven Surefire
    _define_heading(
        "<<< ",
        r"(?:\[ERROR\] )?(?!Tests run)(?P<name>\w\S*) .*<<< (?:FAILURE|ERROR)!",
        r"\[[A-Z]+\]|\tat |Results ?:",
    ),
    # Maven's closing list
    _define_heading(
        "\n[ERROR]   ",
        r"\[ERROR\]   (?P<name>[\w$]+[.>][\w$.]+)(?::\d+)?(?:->\S+)? (?P<reason>.*)",
        r"\[[A-Z]+\]",
    ),
    # JUnit's console launcher
    _define_heading("\nFailures (", r"  JUnit \w+:(?P<name>.+)", r"Test run finished"),
    # minitest
    _define_heading(" runs, ", r"(?P<name>\w[\w: ]*#test_[^\[]*?)(?: \[.*\])?:$", r" *\d+\) |$"),
    # Ruby's test-unit
    _define_heading(
        " omissions, ",
        r"(?:Failure|Error): (?P<name>test.*?\([\w:]+\))(?:: (?P<reason>.*))?$",
        r"={20}",
    ),
    # Mocha
    _define_heading(" failing\n", r"  \d+\) (?P<name>.+)", r" +at |npm |-{5}", _refine_mocha),
    # RSpec, Jasmine, JUnit 4, PHPUnit, ExUnit, Playwright
    _define_heading(
        "\n1) ",
        r"\d+\) (?P<name>.+)",
        r"FAILURES!|ERRORS!|  Stack:|\d+ specs?, |There w(?:as|ere) \d|--$",
    ),
    _define_heading(
        "\n  1) ",
        r"  \d+\) (?P<name>.+)",
        r"Finished in|Top \d+ slowest|\.+$"
        r"|  \d+ (?:failed|flaky)$|    (?:Error Context:|attachment #|Retry #)|     stacktrace:",
    ),
    # Perl's Test::More
    _define_heading(
        "#   Failed test", r" *#   Failed test '(?P<name>.+)'", r" *+(?:[^#]|# Looks like)"
    ),
    # TAP: bats, tape
    _define_heading(
        "not ok ",
        r" *not ok \d+ (?:- )?(?!.*# (?i:todo|skip))(?P<name>.+?)(?: in \d+ms| # time=.*)?$",
        r" *(?:not )?ok \d|\d+\.\.\d|# tests \d|# Looks like| +(?:\.\.\.$|stack:)"
        r"|={5}|g?make[\[:]|npm |\S+ +\[100%\]",
    ),
    # PHPUnit's --testdox
    _define_heading("\n   │", r" ✘ (?P<name>.+?)(?: \[[\d.]+ ms\])?$", r"(?!   [│┐├┴])"),
    # bats in a terminal
    _define_heading("(in test file", r".*✗ (?P<name>.+?)(?: \[\d+\])?$", r" ?\S|.*\d/\d+ [✓-]"),
    # GoogleTest
    _define_heading(
        "[  FAILED  ]", r"\[ RUN      \] (?P<name>\S+)", r"\[(?: +OK|-+|=+) ?\]", _refine_googletest
    ),
    # CTest
    _define_heading(
        " failed out of",
        r" *\d+/\d+ Test +#\d+: (?P<name>.+?) \.{2,}+ *+(?:\*\*\*)?"
        r"(?!Passed|Skipped|Not Run \(Dis)"
        r"(?P<reason>[A-Z].{0,200}?)(?: +[\d.]+ sec|$)",
        r" +Start +\d+: | *\d+/\d+ Test |\d+% tests passed|test \d+$",
    ),
    # Gradle and dotnet test
    _define_heading(" FAILED\n", r"(?P<name>\w\S* > .+) FAILED$", r"\S|$"),
    _define_heading("  Failed ", r"  Failed (?P<name>.+) \[[^\[]*s\]$", r"  Stack Trace:"),
)

CTEST_TOTALS = _define_totals(
    "failed out of", r"\d{1,3}% tests passed, <failed> tests? failed out of <total>"
)

TOTALS = (
    CTEST_TOTALS,
    _define_totals(
        "Tests run: ",
        r"(?:\[\w+\] )?Tests run: <total>, +Failures: <failed>"
        r"(?:, Errors: <errors>, Skipped: <skipped>)?$",
    ),
    _define_totals(  # Dart
        " +",
        r"\d\d:\d\d \+<passed>(?: ~<skipped>)?(?: -<failed>)?: (?:Some|All)(?: other)? tests .*",
    ),
    _define_totals("OK (", r"OK \(<total> tests?(?:, \d+ assertions?)?\)"),
    _define_totals(
        " tests successful",
        r"\[ +(?:<passed> tests successful|<failed> tests failed|<skipped> tests skipped)",
    ),
    _define_totals(
        " passing (", r"  (?:<passed> passing \(.*|<failed> failing|<skipped> pending)$"
    ),
    _define_totals(
        " failure",
        r"<total> (?:example|spec|test)s?, <failed> failures?"
        r"(?:, <excluded> excluded)?(?:, <skipped> (?:pending|skipped))?.*",
    ),
    _define_totals(
        " runs, ",
        r"<total> runs, \d+ assertions, <failed> failures, <errors> errors, <skipped> skips",
    ),
    _define_totals(
        " omissions, ",
        r"<total> tests, \d+ assertions, <failed> failures, <errors> errors, 0 pendings, "
        r"<skipped> omissions",
    ),
    _define_totals(
        "Assertions: ",
        r"Tests: <total>, Assertions: \d+(?:, Errors: <errors>)?(?:, Failures: <failed>)?"
        r"(?:.*Skipped: <skipped>)?.*",
    ),
    _define_totals(
        "Total: ", r"\w+! +- Failed: +<failed>, Passed: +<passed>, Skipped: +<skipped>, Total.*"
    ),
    _define_totals(
        "[----------]",  # --gtest_brief has none of these, and no total of failures
        r"\[  (?:PASSED  \] <passed>|FAILED  \] <failed>|SKIPPED \] <skipped>) tests?\b.*",
    ),
)
