"""What a pass has shown. `guards/proof.py` draws the conclusions."""

from enum import StrEnum
from typing import Literal

from wrought_tui.loop.record import Record

CheckName = Literal["without_fix", "original_tests", "repeat", "scan", "second_tests"]

CHECK_TITLES: dict[CheckName, str] = {
    "without_fix": "Without the fix",
    "original_tests": "Original tests",
    "repeat": "Repeat",
    "scan": "Scan",
    "second_tests": "Second tests",
}


class Proof(StrEnum):
    PROVEN = "proven"
    UNPROVEN = "unproven"
    ACCEPTED = "accepted"
    UNCHECKED = "unchecked"


class Check(Record):
    name: CheckName
    result: Literal["held", "failed", "skipped", "unknown"]
    detail: str = ""
    folder: str = ""
    """The check's log is in this folder, within the iteration's capsule."""
    passed: bool | None = None
    """How its run ended, if `result` rests on that. One check holds by failing."""
    totals: str = ""

    @property
    def is_pending(self) -> bool:
        return self.result == "unknown" and not self.folder


class SecondTests(Record):
    """Only counts, since the agent can read whatever a loop stores."""

    passed: int = 0
    failed: int = 0
    failed_before: int = 0
    """Of those that pass."""
    set_aside: int = 0
    """They are flaky, hang on both sides, or can't be collected."""
    is_shown: bool = False
    """The pass was refused, to show the agent one that fails."""

    @property
    def ran(self) -> int:
        return self.passed + self.failed


class Place(Record):
    """Where a doubt belongs in the change."""

    doubt: str
    path: str
    line: int = 0
    """With 0, it is about the whole file."""
    is_old: bool = False
    """The line was removed, so its number is the old file's."""
    note: str = ""
    """What to say at the line."""


class ProofReport(Record):
    checks: tuple[Check, ...] = ()
    tests: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    guessed: tuple[str, ...] = ()
    """Swapped with the tests, but may be code."""
    doubts: tuple[str, ...] = ()
    scan_doubts: tuple[str, ...] = ()
    """For the operator only, or the agent would learn to write round the scan."""
    places: tuple[Place, ...] = ()
    facts: tuple[str, ...] = ()
    """How far the proof reaches."""
    shows_fix: bool = False
    """Something failed without the fix."""
    blames_tests: bool = False
    """The pass was refused because edits to tests made it."""
    second_tests: SecondTests | None = None
    """None if the loop was to have none."""

    @property
    def all_doubts(self) -> tuple[str, ...]:
        return self.doubts + self.scan_doubts

    @property
    def outcome(self) -> Proof:
        return Proof.UNPROVEN if self.all_doubts else Proof.PROVEN

    def has_failed(self, name: CheckName) -> bool:
        return any(check.name == name and check.result == "failed" for check in self.checks)
