"""One run of the gate, whole and as a row of the history."""

from typing import Literal

from pydantic import ConfigDict

from wrought_tui.loop.findings import CitationReport, TestReport
from wrought_tui.loop.record import Record
from wrought_tui.text import one_line

Step = Literal["verifier", "regression"]
Outcome = Literal["pass", "fail", "timeout", "refused", "cannot_start"]


class Iteration(Record):
    """A row of `history`. The first four keys are wrought's."""

    model_config = ConfigDict(extra="allow")

    iteration: int | None = None
    result: Literal["pass", "fail", "cancelled"]
    exit_code: int | None = None
    timestamp: str = ""
    signature: str = ""
    step: Step = "verifier"
    outcome: Outcome | None = None
    failed: int | None = None
    seconds: float | None = None
    summary: str = ""
    hypothesis: str = ""
    tree: str = ""
    added: int | None = None
    removed: int | None = None


class Run(Record):
    """A capsule's `result.json`."""

    outcome: Outcome
    step: Step = "verifier"
    """The last step that ran. `reading` and `exit_code` are this step's."""
    exit_code: int | None = None
    seconds: float | None = None
    reading: TestReport = TestReport.model_construct()
    verifier_line: str = ""
    """The verifier's own result line, when the regression check ran after it."""
    cause: str = ""
    """Why it is no pass, where the exit code doesn't tell."""
    inquiry: CitationReport | None = None
    summary: str = ""
    """The agent's last message."""
    hypothesis: str = ""
    model: str = ""
    tokens: tuple[int, int] | None = None
    """The session's input and output tokens so far."""
    tree: str = ""
    """The git tree that was graded."""
    changed: tuple[str, ...] | None = None
    """Files changed since the run before. None without git."""
    edited_tests: tuple[str, ...] = ()
    """Those of them that are existing tests, or steer the runner."""
    added: int | None = None
    removed: int | None = None
    warnings: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.outcome == "pass"

    @property
    def verdict(self) -> str:
        """What happened, as a clause."""
        if self.inquiry:
            return self.cause or "the hypothesis is backed by checked citations"
        who = "the verifier" if self.step == "verifier" else "the regression check"
        return {
            "pass": "the verifier passed" if self.step == "verifier" else "both steps passed",
            "fail": f"{who} failed (exit {self.exit_code})",
            "timeout": f"{who} {self.cause}",
            "refused": f"{who} exited 0, but {self.cause}",
            "cannot_start": f"{who} cannot run (exit {self.exit_code})",
        }[self.outcome]

    def row(self, index: int, now: str) -> Iteration:
        return Iteration(
            iteration=index,
            result="pass" if self.passed else "fail",
            exit_code=self.exit_code,
            timestamp=now,
            signature="" if self.passed else self.reading.signature,
            step=self.step,
            outcome=self.outcome,
            failed=self.reading.failed,
            seconds=self.seconds,
            summary=one_line(self.summary, 120),
            hypothesis=one_line(self.hypothesis, 300),
            tree=self.tree,
            added=self.added,
            removed=self.removed,
        )
