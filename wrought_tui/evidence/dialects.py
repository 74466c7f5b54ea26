"""How other test runners head a failure and state their totals. The fallback looks for these."""

from typing import NamedTuple

from wrought_tui.evidence.pattern import Pattern


class Heading(NamedTuple):
    clue: str
    line: Pattern
    """Its group `name` is the test; `reason`, if it has one, starts the reason."""
    end: Pattern
    """The first line after it that is no longer about this test."""


class Totals(NamedTuple):
    clue: str
    line: Pattern
    """Has some of the groups `total`, `passed`, `failed`, `errors` and `skipped`."""


def _heading(clue: str, line: str, end: str) -> Heading:
    return Heading(clue, Pattern(line), Pattern(end))


def _totals(clue: str, line: str) -> Totals:
    # "<failed>" stands for a group of that name that holds a number.
    return Totals(clue, Pattern(line.replace("<", "(?P<").replace(">", r">\d{1,9})")))


# The first that finds a failure is used, so those that say most come first.
HEADINGS = (
    # Maven Surefire
    _heading(
        "<<< ", r"(?:\[ERROR\] )?(?!Tests run)(?P<name>\w\S*) .*<<< (?:FAILURE|ERROR)!", r"\[|$"
    ),
    # JUnit's console launcher
    _heading("\nFailures (", r"  JUnit \w+:(?P<name>.+)", r"\S"),
    # minitest
    _heading(" runs, ", r"(?P<name>\w[\w: ]*#test_[^\[]*?)(?: \[.*\])?:$", r" *\d+\) |$"),
    # Mocha gives the name on several lines
    _heading(" failing", r"  \d+\) (?P<name>.+)", r"\S"),
    # RSpec, Jasmine, JUnit 4, PHPUnit, ExUnit
    _heading(
        "1) ",
        r" {0,2}\d+\) (?P<name>.+)",
        r"Finished in|FAILURES!|ERRORS!|Pending:|Top \d+ slowest|\d+ specs?, |There w(?:as|ere) \d|--$",
    ),
    # TAP: bats, tape, prove -v
    _heading(
        "not ok ",
        r" *not ok \d+ (?:- )?(?!.*# (?i:todo))(?P<name>.+?)(?: in \d+ms| # time=.*)?$",
        r" *ok \d|\d+\.\.\d|# tests \d",
    ),
    # bats in a terminal, and Perl's Test::More
    _heading(" ✗ ", r" ✗ (?P<name>.+?)(?: \[\d+\])?$", r" ?\S"),
    _heading("#   Failed test", r"#   Failed test '(?P<name>.+)'", r"[^#]|# Looks like"),
    # GoogleTest prints a failure between these two lines
    _heading("[  FAILED  ]", r"\[ RUN      \] (?P<name>\S+)", r"\[ +(?:OK|FAILED|SKIPPED) +\]"),
    # CTest
    _heading(
        "tests failed out of",
        r" *\d+/\d+ Test +#\d+: (?P<name>\S+) \.* *(?:\*\*\*)?(?!Passed|Skipped|Not Run \(Dis)"
        r"(?P<reason>[A-Z].*?) +[\d.]+ sec",
        r" +Start +\d+: | *\d+/\d+ Test |\d+% tests passed|test \d+$",
    ),
    # Gradle, dotnet test, and the scripts that people write
    _heading(" FAILED", r"(?P<name>\w\S* > .+) FAILED$", r"\S|$"),
    _heading("  Failed ", r"  Failed (?P<name>.+) \[.*s\]$", r"  Stack Trace:|\S"),
    _heading(
        "FAIL", r"\[?FAIL(?:ED)?[\]:] +(?P<name>[^:]+?)(?:(?::| -| \() ?(?P<reason>.*))?$", r"\S|$"
    ),
)

TOTALS = (
    _totals(
        "Tests run: ",
        r"(?:\[\w+\] )?Tests run: <total>, +Failures: <failed>"
        r"(?:, Errors: <errors>, Skipped: <skipped>)?$",
    ),
    _totals("OK (", r"OK \(<total> tests?(?:, \d+ assertions?)?\)"),
    _totals(
        " tests successful",
        r"\[ +(?:<passed> tests successful|<failed> tests failed|<skipped> tests (?:skipped|aborted))",
    ),
    _totals(" passing (", r"  (?:<passed> passing \(.*|<failed> failing|<skipped> pending)$"),
    _totals(
        " failure",
        r"<total> (?:example|spec|test)s?, <failed> failures?(?:, <skipped> (?:pending|skipped))?.*",
    ),
    _totals(
        " runs, ",
        r"<total> runs, \d+ assertions, <failed> failures, <errors> errors, <skipped> skips",
    ),
    _totals(
        "Assertions: ",
        r"Tests: <total>, Assertions: \d+(?:, Errors: <errors>)?(?:, Failures: <failed>)?"
        r"(?:.*Skipped: <skipped>)?.*",
    ),
    _totals(
        "Total: ", r"\w+! +- Failed: +<failed>, Passed: +<passed>, Skipped: +<skipped>, Total.*"
    ),
    _totals("failed out of", r"\d+% tests passed, <failed> tests? failed out of <total>"),
    _totals(
        "[  PASSED  ]",
        r"\[  (?:PASSED  \] <passed>|FAILED  \] <failed>|SKIPPED \] <skipped>) tests?\b.*",
    ),
)
