"""These records hold a loop's state. `store/schema.py` maps them to the files."""

import re
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, ValidationInfo, model_validator

from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.phases import (
    ACTIVITY_IN,
    ENDED,
    GRADING,
    STATUS_IN,
    ActivityKind,
    Phase,
    Redline,
    Status,
    fit_redline,
)
from wrought_tui.loop.presets import Preset, find_preset
from wrought_tui.loop.proof import Check, CheckName, Proof
from wrought_tui.loop.record import Record
from wrought_tui.loop.results import Iteration, RequiredTests, Run, Step
from wrought_tui.text import one_line

MAX_ITERATIONS = 1000
MAX_REPEATS = 100
MAX_WARNINGS = 50
DEFAULT_BUDGET = 5
DEFAULT_TIMEOUT = 300.0
ENVIRONMENT_KEPT = ("PATH", "VIRTUAL_ENV")

MessageKind = Literal["task", "steer", "nudge", "brief", "notice"]
CancelledBy = Literal["operator", "agent", "state file", "marker"]


class Session(Record):
    """This is what the loop knows about the agent's session that owns it."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = None
    former_id: str | None = None
    """This session owned the loop before a handover, and can't claim it again."""
    client: str = "claude"
    pid: int | None = None
    marker_pid: int | None = None
    transcript_path: str = ""
    tmux_pane: str = ""
    model: str = ""
    idle: bool = False
    """Its last stop was allowed. Only an idle session is woken."""
    waiting: str = ""
    """This says why it won't go on by itself, such as a permission prompt."""
    asking: bool = False
    """It waits for an answer in its own terminal, which no control can give."""
    last_stop_at: str = ""
    last_stop_digest: str = ""
    last_stop_seen_by: tuple[str, ...] = ()


class AgentMessage(Record):
    kind: MessageKind
    """
    A task must be acted on before the verifier runs again.
    A steer may also arrive at a tool call.
    A nudge only serves to wake an idle agent.
    A brief goes with the user's next prompt, and no other way.
    A notice is no reason to wake anyone.
    """
    text: str


class Delivery(Record):
    """A delivery holds what the loop and its session still owe each other."""

    messages: tuple[AgentMessage, ...] = ()
    expected_reply: Literal["closing", "audit", "generalize"] | None = None
    """The agent's next last message will be this."""
    halt_owed: bool = False

    @property
    def pending(self) -> bool:
        return bool(self.messages or self.expected_reply or self.halt_owed)

    def holds(self, *kinds: MessageKind) -> bool:
        return any(message.kind in kinds for message in self.messages)


class Activity(Record):
    """An activity is a process that runs for the loop. It is alive while its lock is held."""

    kind: ActivityKind
    serial: int
    started_at: str
    folder: str
    """Its capsule is this folder within the loop's."""
    step: Step | CheckName | Literal["baseline"] = "verifier"
    checks: tuple[Check, ...] = ()
    """These checks of the proof are done."""


class Escalation(Record):
    """An escalation records what happened at the loop's Redline."""

    audit: str = ""
    """The audit is the agent's own view on whether the test could be wrong."""
    reruns: tuple[Iteration, ...] = ()
    manual: bool = False
    requested_model: str = ""
    model: str = ""
    """This model really answered."""
    working_model: str = ""
    """After a manual escalation, the operator switches back to this model."""
    cost_usd: float | None = None
    reply: str = ""
    outcome: str = ""


class Loop(Record):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    # What the loop is about.
    preset_name: str = "wrought-rca-fix"
    finding_id: str = "unknown"
    tracker_path: str = ""
    # Not \w: compiling its Unicode table 64 times over would be a tenth of a stop.
    loop_id: str = Field(default="new", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    checkout: str = ""
    """The loop belongs to this folder, and to no copy of its files elsewhere."""
    title: str = ""
    subject: str = ""
    """The subject is the document's path, the symptom or the question."""
    started_at: str = ""
    started_by: Literal["operator", "agent", "hand"] = "operator"
    task: str = ""
    """A worker of `run` drives this task's loop, and hooks keep out of it."""
    restarts: str = ""
    """An agent began this loop after the named one, on the same work, did not pass."""

    # How it is graded.
    verifier_command: str = ""
    regression_command: str = ""
    max_iterations: int = Field(default=DEFAULT_BUDGET, ge=1, le=MAX_ITERATIONS)
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0, allow_inf_nan=False)
    wait: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    environment: dict[str, str] = Field(default_factory=dict)
    """These are the PATH and VIRTUAL_ENV that `start` saw. `store/environment.py` has the rest."""
    wants_proof: bool = False
    """This is false for `--no-proof`, and for a loop that an older release started."""
    repeat: int = Field(default=1, ge=1, le=MAX_REPEATS)
    test_globs: tuple[str, ...] = ()
    junit: str = ""
    """The verifier writes JUnit XML to the files that match this glob."""
    ignore_known_failures: bool = False
    untrusted: bool = False
    """Git tracks the state file, so its command may be a stranger's."""

    # Where it stands.
    phase: Phase = Phase.WORKING
    reason: str = ""
    redline: Redline = Redline.UNUSED
    activity: Activity | None = None
    activities: int = 0
    pause_requested: bool = False
    paused_by_cap: bool = False
    """Nobody chose this pause, so the next `run` lifts it."""
    question: str = ""
    """The agent has paused the loop to ask this."""
    failed_starts: int = 0
    generalized: bool = False
    told_of_checkout: bool = False
    waived_variables: tuple[str, ...] = ()
    """The loop has paused for these missing secrets, and goes on without them."""
    baseline_owed: bool = False
    """A command has changed, so the next stop first runs it on the starting files."""
    asked_for_test: bool = False
    """A pass that no test showed has been sent back."""
    tests_excused: bool = False
    """The operator asked for edits to tests, so they are not refused."""
    session: Session = Session()
    delivery: Delivery = Delivery()

    # What its runs have shown.
    current_iteration: int = Field(default=0, ge=0)
    history: tuple[Iteration, ...] = ()
    baseline: Run | None = None
    regression_baseline: Run | None = None
    reproduction: Run | None = None
    last_run: Run | None = None
    required_tests: dict[Step, RequiredTests] = Field(default_factory=dict)
    edited_tests: tuple[str, ...] = ()
    branch: str = ""
    start_commit: str = ""
    start_tree: str = ""
    settled_tree: str = ""
    """The last run left the files as this tree. For an investigation it is a fingerprint."""
    undo_tree: str = ""
    """These were the files before the last rewind."""
    earlier_undo_trees: tuple[str, ...] = ()
    rewound: bool = False
    """A rewind has taken the verified files away."""
    warnings: tuple[str, ...] = ()
    lasting_warnings: tuple[str, ...] = ()
    """These pass on to a loop that restarts this one."""
    escalation: Escalation = Escalation()
    oracle_fixes: tuple[str, ...] = ()
    generalize_note: str = ""

    # How it ended.
    ended_at: str = ""
    proof: Proof | None = None
    doubts: tuple[str, ...] = ()
    cancelled_by: CancelledBy | None = None
    closing_note: str = ""
    review_pending: bool | None = None
    dismissed: bool = False
    """The operator has seen that it is exhausted, so it no longer needs them."""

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

    @property
    def status(self) -> Status:
        return STATUS_IN[self.phase]

    @property
    def active(self) -> bool:
        return self.phase not in ENDED

    @property
    def preset(self) -> Preset:
        return find_preset(self.preset_name)

    @property
    def has_verifier(self) -> bool:
        return self.preset.grading.runs_commands

    @property
    def commands(self) -> str:
        return f"{self.verifier_command}\n{self.regression_command}"

    @property
    def longest_run(self) -> float:
        """A grading can take this many seconds, with a new baseline and every check."""
        return self.timeout * (7 + self.repeat)

    @property
    def can_prove(self) -> bool:
        return self.wants_proof and bool(self.start_tree or self.start_commit)

    @property
    def lacks_test(self) -> bool:
        """No test showed the problem at the baseline, so the agent has to write one."""
        run = self.baseline
        green = run and (run.exit_code == 0 or run.found_no_tests)
        return bool(green and self.preset.asks_for_test and self.can_prove)

    @property
    def known_failures(self) -> tuple[str, ...]:
        """These tests failed in the regression check before the agent changed anything."""
        run = self.regression_baseline
        return run.report.failing if run and names_every_failure(run) else ()

    @property
    def label(self) -> str:
        preset = "" if self.finding_id == self.preset.name else f"{self.preset.name}, "
        return one_line(f"{self.finding_id} ({preset}loop {self.loop_id})")

    @property
    def capsule_name(self) -> str:
        """The capsules' folder is the finding id, made harmless."""
        name = re.sub(r"[/\\]", "_", one_line(self.finding_id, 60)).lstrip(". ")
        return name or "unknown"

    @property
    def attempts(self) -> tuple[Iteration, ...]:
        return tuple(row for row in self.history if row.result != "cancelled")

    @property
    def next_index(self) -> int:
        # wrought's races leave more rows than the counter, and no capsule may be overwritten.
        return max([self.current_iteration, *(row.number for row in self.attempts)])

    @property
    def trees(self) -> tuple[str, ...]:
        """These are its checkpoints, oldest first. An adopted loop has none of its start."""
        return tuple(filter(None, (self.start_tree, *(row.tree for row in self.history))))

    @property
    def changed_nothing(self) -> bool:
        return bool(self.start_tree) and set(self.trees) == {self.start_tree}

    @property
    def undo_trees(self) -> tuple[str, ...]:
        return (*self.earlier_undo_trees, self.undo_tree) if self.undo_tree else ()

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
    def reruns_differ(self) -> bool:
        return any(row.signature != self.attempts[-1].signature for row in self.escalation.reruns)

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

    @property
    def iteration_cap(self) -> int:
        return self.preset.hard_cap or MAX_ITERATIONS

    @property
    def awaits_turn(self) -> bool:
        """The agent has work to do, or still owes its account of a failure."""
        return self.phase is Phase.WORKING or self.delivery.expected_reply in ("closing", "audit")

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
