"""How other test runners head a failure and state their totals. The fallback looks for these."""

from collections.abc import Callable
from typing import NamedTuple

from wrought_tui.evidence.lines import until
from wrought_tui.evidence.pattern import Pattern

Refiner = Callable[[str, list[str]], tuple[str, list[str]] | None]

_MOCHA_PATH = Pattern(r" {7,}\S")
_GOOGLETEST_FAILED = Pattern(r"\[  FAILED  \]")


class Heading(NamedTuple):
    clue: str
    line: Pattern
    """Its group `name` is the test; `reason`, if it has one, starts the reason."""
    end: Pattern
    """The first line after it that is no longer about this test."""
    refine: Refiner
    """Corrects the name and the lines under it. None if the test did not fail after all."""


class Totals(NamedTuple):
    clue: str
    line: Pattern
    """Has some of the groups `total`, `passed`, `failed`, `errors` and `skipped`."""


def _heading(clue: str, line: str, end: str, refine: Refiner | None = None) -> Heading:
    return Heading(clue, Pattern(line), Pattern(end), refine or (lambda name, body: (name, body)))


def _totals(clue: str, line: str) -> Totals:
    # "<failed>" stands for a group of that name that holds a number.
    return Totals(clue, Pattern(line.replace("<", "(?P<").replace(">", r">\d{1,9})")))


def _mocha(outermost: str, body: list[str]) -> tuple[str, list[str]]:
    """Mocha indents one suite to a line, and ends the test's title with a colon."""
    parts = [outermost]
    for line in body:
        if parts[-1].endswith(":") or not _MOCHA_PATH.match(line):
            break
        parts.append(line.strip())
    return " ".join(parts).removesuffix(":"), body[len(parts) - 1 :]


def _googletest(name: str, body: list[str]) -> tuple[str, list[str]] | None:
    """The verdict comes after the test's output."""
    output = until(body, _GOOGLETEST_FAILED)
    return (name, output) if len(output) < len(body) else None


# The first that finds a failure is used, so those that say most come first.
HEADINGS = (
    # Maven Surefire
    _heading(
        "<<< ",
        r"(?:\[ERROR\] )?(?!Tests run)(?P<name>\w\S*) .*<<< (?:FAILURE|ERROR)!",
        r"\[[A-Z]+\]|\tat |Results ?:",
    ),
    # JUnit's console launcher
    _heading("\nFailures (", r"  JUnit \w+:(?P<name>.+)", r"Test run finished"),
    # minitest
    _heading(" runs, ", r"(?P<name>\w[\w: ]*#test_[^\[]*?)(?: \[.*\])?:$", r" *\d+\) |$"),
    # Ruby's test-unit
    _heading(
        " omissions, ",
        r"(?:Failure|Error): (?P<name>test.*?\([\w:]+\))(?:: (?P<reason>.*))?$",
        r"={20}",
    ),
    # Mocha
    _heading(" failing\n", r"  \d+\) (?P<name>.+)", r" +at |npm |-{5}", _mocha),
    # RSpec, Jasmine, JUnit 4, PHPUnit, ExUnit
    _heading(
        "\n1) ",
        r"\d+\) (?P<name>.+)",
        r"FAILURES!|ERRORS!|  Stack:|\d+ specs?, |There w(?:as|ere) \d|--$",
    ),
    _heading("\n  1) ", r"  \d+\) (?P<name>.+)", r"Finished in|Top \d+ slowest|\.+$"),
    # Perl's Test::More
    _heading("#   Failed test", r" *#   Failed test '(?P<name>.+)'", r" *+(?:[^#]|# Looks like)"),
    # TAP: bats, tape
    _heading(
        "not ok ",
        r" *not ok \d+ (?:- )?(?!.*# (?i:todo|skip))(?P<name>.+?)(?: in \d+ms| # time=.*)?$",
        r" *(?:not )?ok \d|\d+\.\.\d|# tests \d|# Looks like| +(?:\.\.\.$|stack:)"
        r"|={5}|g?make[\[:]|npm |\S+ +\[100%\]",
    ),
    # PHPUnit's --testdox
    _heading("\n   │", r" ✘ (?P<name>.+?)(?: \[[\d.]+ ms\])?$", r"(?!   [│┐├┴])"),
    # bats in a terminal
    _heading("(in test file", r".*✗ (?P<name>.+?)(?: \[\d+\])?$", r" ?\S|.*\d/\d+ [✓-]"),
    # GoogleTest
    _heading("[  FAILED  ]", r"\[ RUN      \] (?P<name>\S+)", r"\[(?: +OK|-+|=+) ?\]", _googletest),
    # CTest
    _heading(
        " failed out of",
        r" *\d+/\d+ Test +#\d+: (?P<name>.+?) \.{2,}+ *+(?:\*\*\*)?"
        r"(?!Passed|Skipped|Not Run \(Dis)"
        r"(?P<reason>[A-Z].{0,200}?)(?: +[\d.]+ sec|$)",
        r" +Start +\d+: | *\d+/\d+ Test |\d+% tests passed|test \d+$",
    ),
    # Gradle and dotnet test
    _heading(" FAILED\n", r"(?P<name>\w\S* > .+) FAILED$", r"\S|$"),
    _heading("  Failed ", r"  Failed (?P<name>.+) \[[^\[]*s\]$", r"  Stack Trace:"),
)

CTEST_TOTALS = _totals(
    "failed out of", r"\d{1,3}% tests passed, <failed> tests? failed out of <total>"
)

TOTALS = (
    CTEST_TOTALS,
    _totals(
        "Tests run: ",
        r"(?:\[\w+\] )?Tests run: <total>, +Failures: <failed>"
        r"(?:, Errors: <errors>, Skipped: <skipped>)?$",
    ),
    _totals("OK (", r"OK \(<total> tests?(?:, \d+ assertions?)?\)"),
    _totals(
        " tests successful",
        r"\[ +(?:<passed> tests successful|<failed> tests failed|<skipped> tests skipped)",
    ),
    _totals(" passing (", r"  (?:<passed> passing \(.*|<failed> failing|<skipped> pending)$"),
    _totals(
        " failure",
        r"<total> (?:example|spec|test)s?, <failed> failures?"
        r"(?:, <skipped> (?:pending|skipped))?.*",
    ),
    _totals(
        " runs, ",
        r"<total> runs, \d+ assertions, <failed> failures, <errors> errors, <skipped> skips",
    ),
    _totals(
        " omissions, ",
        r"<total> tests, \d+ assertions, <failed> failures, <errors> errors, 0 pendings, "
        r"<skipped> omissions",
    ),
    _totals(
        "Assertions: ",
        r"Tests: <total>, Assertions: \d+(?:, Errors: <errors>)?(?:, Failures: <failed>)?"
        r"(?:.*Skipped: <skipped>)?.*",
    ),
    _totals(
        "Total: ", r"\w+! +- Failed: +<failed>, Passed: +<passed>, Skipped: +<skipped>, Total.*"
    ),
    _totals(
        "[----------]",  # --gtest_brief has none of these, and no total of failures
        r"\[  (?:PASSED  \] <passed>|FAILED  \] <failed>|SKIPPED \] <skipped>) tests?\b.*",
    ),
)
