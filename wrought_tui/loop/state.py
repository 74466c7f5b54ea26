"""A loop's state. `fields.py` lists what it holds, and `store/schema.py` maps that to files."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import ConfigDict, Field, ValidationInfo, model_validator

from wrought_tui.loop.fields import Commands, Ending, Evidence, Progress, Subject
from wrought_tui.loop.phases import (
    ACTIVITY_IN,
    GRADING,
    Phase,
    Status,
    fit_redline,
)
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.results import Iteration, RequiredTests, Step
from wrought_tui.text import one_line

MAX_WARNINGS = 50


class Loop(Subject, Commands, Progress, Evidence, Ending):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    other_keys: dict[str, Any] = Field(default_factory=dict)
    """Other programs put these keys in the state file, and they are kept."""

    @model_validator(mode="after")
    def _validate(self, info: ValidationInfo) -> Self:
        return self if info.context == {"repairing": True} else self._require_consistency()

    def _require_consistency(self) -> Self:
        if names := self.find_contradictions():
            raise ValueError(f"{', '.join(names)} can't be so in this {self.phase} loop")
        return self

    def find_contradictions(self) -> list[str]:
        """Return the fields that disagree with the phase or the preset."""
        phase = self.phase
        contradictions = {
            "activity": (self.activity and self.activity.kind) != ACTIVITY_IN.get(phase),
            "redline": self.redline is not fit_redline(phase, self.redline),
            "pause_requested": self.pause_requested and phase not in GRADING,
            "current_iteration": self.current_iteration > self.max_iterations,
            "proof": (self.proof is not None) != (phase is Phase.PASSED and self.has_verifier),
            "generalized": self.generalized and not self.preset.generalizes,
        }
        return [name for name, found in contradictions.items() if found]

    def replace(self, **changes: Any) -> Self:
        """Return a changed copy. A state that contradicts itself raises ValueError."""
        return super().replace(**changes)._require_consistency()

    def enter(self, phase: Phase, reason: str, **changes: Any) -> Self:
        """Move to a phase, and drop whatever belonged to the one before."""
        redline = fit_redline(phase, changes.pop("redline", self.redline))
        if phase is not self.phase:
            flags = dict.fromkeys(("pause_requested", "paused_by_cap", "dismissed"), False)
            changes = {"activity": None, "question": ""} | flags | changes
        if phase is not Phase.PASSED:
            changes |= {"proof": None, "doubts": ()}
        elif self.has_verifier:
            changes = {"proof": self.proof or Proof.UNCHECKED} | changes
        return self.replace(phase=phase, reason=one_line(reason, 300), redline=redline, **changes)

    def with_session(self, **changes: Any) -> Self:
        return self.replace(session=self.session.replace(**changes))

    def with_delivery(self, **changes: Any) -> Self:
        return self.replace(delivery=self.delivery.replace(**changes))

    def with_escalation(self, **changes: Any) -> Self:
        return self.replace(escalation=self.escalation.replace(**changes))

    def with_warnings(self, *warnings: str) -> Self:
        lines = (one_line(warning, 600) for warning in warnings)
        return self.replace(warnings=tuple(dict.fromkeys((*self.warnings, *lines)))[-MAX_WARNINGS:])

    def with_excused(self, names: Iterable[str]) -> Self:
        """Have the verifier set these tests aside, in place of the baseline's."""
        return self.replace(baseline=self.baseline and self.baseline.replace(excused=tuple(names)))

    @property
    def excuses_old_failures(self) -> bool:
        return self.verifier_derived and self.preset.asks_for_test and self.can_prove

    @property
    def can_prove(self) -> bool:
        return self.wants_proof and bool(self.start_tree or self.start_commit)

    @property
    def lacks_test(self) -> bool:
        """No test showed the problem at the baseline, so the agent has to write one."""
        run = self.baseline
        green = run and (run.exit_code == 0 or run.excused or run.found_no_tests)
        return bool(green and self.preset.asks_for_test and self.can_prove)

    @property
    def needs_hooks(self) -> bool:
        return not self.task and (self.active or self.delivery.pending)

    @property
    def budget_left(self) -> bool:
        return self.current_iteration < self.max_iterations

    @property
    def generalizing(self) -> bool:
        """The last iteration passed, and the loop waits for the Generalize step to end."""
        return self.active and self.generalized and bool(self.last_run and self.last_run.passed)

    @property
    def holds_stops(self) -> bool:
        """With `--wait`, a stop stays open while the operator decides."""
        deciding = self.status in (Status.PAUSED, Status.REDLINE) and self.phase is not Phase.MANUAL
        return self.wait > 0 and deciding

    @property
    def alert(self) -> str:
        """The alert says why the operator should look, or is "". Each change is notified once."""
        if self.proof is Proof.UNPROVEN:
            return "unproven"
        if self.phase is Phase.WORKING:
            return "waiting" if self.session.waiting else ""
        return "" if self.phase in (*GRADING, Phase.ASKING) else self.status.value

    @property
    def needs_operator(self) -> bool:
        return (self.active and bool(self.alert)) or self.proof is Proof.UNPROVEN

    @property
    def is_given_up(self) -> bool:
        return self.phase is Phase.EXHAUSTED and not self.dismissed

    def belongs_to(self, session_id: str) -> bool:
        if self.task:
            return True
        if self.session.id is None:
            return self.active and session_id != self.session.former_id
        return session_id == self.session.id

    def required_in(self, step: Step) -> RequiredTests:
        return self.required_tests.get(step) or RequiredTests()

    def find_same_failure(self, signature: str) -> Iteration | None:
        """Return the latest iteration that failed with this signature."""
        alike = [row for row in self.history if signature and row.signature == signature]
        return alike[-1] if alike else None
