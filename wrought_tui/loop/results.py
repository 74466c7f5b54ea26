"""What a run found: for one test, for one command, and for the history."""

import re
from typing import Literal

from pydantic import ConfigDict

from wrought_tui.loop.citations import CitationReport
from wrought_tui.loop.proof import ProofReport
from wrought_tui.loop.record import Record, stored_as
from wrought_tui.text import one_line

MAX_REMEMBERED_NAMES = 2000

Step = Literal["verifier", "regression"]
RunOutcome = Literal["pass", "fail", "timeout", "refused", "cannot_start"]
TestOutcome = Literal["failed", "passed", "skipped", "missing", "unknown"]


class TestResult(Record):
    name: str
    """A test's name stays the same from run to run. For a checker, it is the file and message."""
    reason: str = ""
    outcome: TestOutcome = "failed"


class TestReport(Record):
    """A report is what one command's output says. A count is None if the output leaves doubt."""

    runner: str = "unknown"
    signature: str = ""
    failures: tuple[TestResult, ...] = ()
    passed_names: tuple[str, ...] = ()
    """Few runners name these. Files keep only the ones that failed in an earlier run."""
    skipped_names: tuple[str, ...] = ()
    """Named as skipped, to do or expected to fail."""
    passed: int | None = None
    failed: int | None = None
    skipped: int | None = None
    ran: int | None = None
    """This many tests really ran. It is None for a checker or a suite that failed to load."""
    passed_on_rerun: int = 0
    stopped_early: bool = False
    """The runner gave up before its last test, as `pytest -x` does."""
    unnamed_failures: int = 0
    """Failures that are no test's own, such as an import or a build that fails."""
    missing_runner: str = ""
    """This line says that the runner itself is not there."""
    junit_fault: str = ""
    """This clause says why the JUnit files that `--junit` names could not be read."""
    lists_every_test: bool = False
    """The names come from JUnit XML, so a test that is not named did not run."""
    totals_say_failed: bool = False
    """The command exited 0, although its last totals count failing tests."""
    excerpt: str = ""
    result_line: str = ""

    @property
    def failing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(failure.name for failure in self.failures))

    @property
    def says_nothing(self) -> bool:
        return self.runner == "unknown" and not self.failures and self.passed is self.failed is None

    @property
    def from_checker(self) -> bool:
        return not {"mypy", "tsc", "ruff", "eslint", "pyright"}.isdisjoint(self.runner.split("+"))


class RequiredTests(Record):
    """A passing run must include the tests that failing runs have shown to exist."""

    runner: str = "unknown"
    ran: int | None = None
    skipped: int | None = None
    once_failing: tuple[str, ...] = ()

    def learn_from(self, failed: TestReport) -> "RequiredTests":
        names = tuple(dict.fromkeys(self.once_failing + failed.failing))
        # A run that reached no test says nothing about how many there are.
        ran = failed.ran or self.ran
        runner = failed.runner if failed.failures else self.runner
        # The fewest, so that a skip which arrives while another test still fails is seen too.
        skipped = min((n for n in (failed.skipped, self.skipped) if n is not None), default=None)
        kept = names[:MAX_REMEMBERED_NAMES]
        return RequiredTests(runner=runner, ran=ran, skipped=skipped, once_failing=kept)


class Iteration(Record):
    """An iteration is a row of `history`. Its first four keys are wrought's."""

    model_config = ConfigDict(extra="allow")

    iteration: int | None = None
    result: Literal["pass", "fail", "cancelled"]
    exit_code: int | None = None
    timestamp: str = ""
    signature: str = ""
    step: Step = "verifier"
    outcome: RunOutcome | None = None
    failed: int | None = None
    seconds: float | None = None
    summary: str = ""
    hypothesis: str = ""
    tree: str = ""
    added: int | None = None
    removed: int | None = None
    flaky: tuple[str, ...] = ()

    @property
    def number(self) -> int:
        """People count iterations from 1, and the files from 0."""
        return (self.iteration or 0) + 1


def iteration_folder(index: int | None) -> str:
    return f"iter_{index}"


class Run(Record):
    """A run is one grading of the agent's work, as a capsule's `result.json` holds it."""

    outcome: RunOutcome
    step: Step = "verifier"
    """This step ran last. `report` and `exit_code` are its own."""
    exit_code: int | None = None
    seconds: float | None = None
    report: TestReport = stored_as("reading", TestReport())
    verifier_line: str = ""
    """The verifier's result line, if the regression check ran after it."""
    verifier_ran: int | None = None
    verifier_seconds: float | None = None
    flaky: tuple[str, ...] = ()
    """These tests both passed and failed on the same files."""
    known_failures: int = 0
    """This many failures of the regression check were there before, and are set aside."""
    excused: tuple[str, ...] = ()
    """These tests of a default verifier fail as before. `report` leaves them out."""
    cause: str = ""
    """The cause says why the run is no pass, where the exit code doesn't tell."""
    too_few_tests: bool = False
    """It was refused since fewer tests ran than in the last failing run."""
    citation_report: CitationReport | None = stored_as("inquiry", None)
    summary: str = ""
    """The summary is the agent's last message."""
    hypothesis: str = ""
    model: str = ""
    tokens: tuple[int, int] | None = None
    """The session's input and output tokens so far."""
    tree: str = ""
    """This git tree was graded."""
    branch: str = ""
    changed: tuple[str, ...] | None = None
    """Changed since the run before. Without git it is None."""
    edited_tests: tuple[str, ...] = ()
    """Changed files that are existing tests, or steer the runner."""
    missing_tests: tuple[str, ...] = ()
    """Tests that once failed, whose definitions have been removed."""
    added: int | None = None
    removed: int | None = None
    whole_change: tuple[int, int] | None = None
    """This many lines were added and removed since the start. Not every run counts them."""
    warnings: tuple[str, ...] = ()
    proof: ProofReport | None = None
    missing_variables: tuple[str, ...] = ()
    """The baseline had these secrets and the hook lacks them, so nothing was run."""
    reproduces: bool = False
    """The agent has changed only tests, and they now show the bug."""

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @property
    def found_no_tests(self) -> bool:
        missing = r"(?i)(?:file or directory|ERROR:) not found|Could not find '|no test files"
        unfound = self.report.ran is None and re.search(missing, self.report.excerpt)
        return not self.report.failures and (self.report.ran == 0 or bool(unfound))

    @property
    def call_for_operator(self) -> str:
        """The reason on the agent's `NEEDS OPERATOR:` line, if its message has one."""
        call = r"(?m)^[\s>*_#`-]*NEEDS OPERATOR[*_`]*:[*_`\s]*(.*)"
        found = "NEEDS OPERATOR" in self.summary and re.search(call, self.summary)
        return (one_line(found[1].rstrip("*_` "), 240) or "no reason given") if found else ""

    @property
    def elsewhere(self) -> str:
        """The other places with the same bug, which the agent names after `ELSEWHERE:`."""
        mark = r"(?ms)^[ >*_#`-]*ELSEWHERE[*_`]*:[*_`]*\s*(.*?)"
        mark += r"(?=\n\n(?![\s*-])|^[ >*_#`]*(?:[A-Z ]{6,}|Hypothesis)[*_`]*:|\Z)"
        found = "ELSEWHERE" in self.summary and re.search(mark, self.summary)
        text = found[1].strip() if found else ""
        return "" if re.match(r"(?i)\W*(?:none|nothing|n/a)\b[^:/]*$", text) else text[:2000]

    @property
    def verdict(self) -> str:
        """The verdict says what happened, as a clause."""
        if self.citation_report:
            return self.cause or "the hypothesis is backed by checked citations"
        if self.proof and not self.passed:
            return f"the pass was refused: {self.cause}"
        if self.passed and self.excused and self.step == "verifier":
            return "the verifier passed, but for known failures"
        who = "the verifier" if self.step == "verifier" else "the regression check"
        return {
            "pass": "the verifier passed" if self.step == "verifier" else "both steps passed",
            "fail": f"{who} failed (exit {self.exit_code})",
            "timeout": f"{who} {self.cause}",
            "refused": f"{who} exited 0, but {self.cause}",
            "cannot_start": f"{who} cannot run ({self.cause or f'exit {self.exit_code}'})",
        }[self.outcome]

    def to_row(self, index: int, now: str) -> Iteration:
        return Iteration(
            iteration=index,
            result="pass" if self.passed else "fail",
            exit_code=self.exit_code,
            timestamp=now,
            signature="" if self.passed else self.report.signature,
            step=self.step,
            outcome=self.outcome,
            failed=self.report.failed,
            seconds=self.seconds,
            summary=one_line(self.summary, 120),
            hypothesis=one_line(self.hypothesis, 300),
            tree=self.tree,
            added=self.added,
            removed=self.removed,
            flaky=self.flaky,
        )
