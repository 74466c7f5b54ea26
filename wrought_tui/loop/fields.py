"""A loop's fields, in five groups. `Loop` joins them, flat, as its state file has them."""

import re
from typing import Literal

from pydantic import Field

from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.phases import (
    ENDED,
    STATUS_IN,
    ActivityKind,
    Phase,
    Redline,
    Status,
)
from wrought_tui.loop.presets import Preset, find_preset
from wrought_tui.loop.proof import Check, CheckName, Proof, SecondTests
from wrought_tui.loop.record import LazyRecord, Record
from wrought_tui.loop.results import Iteration, RequiredTests, Run, Step
from wrought_tui.loop.session import Delivery, Session
from wrought_tui.text import one_line

MAX_ITERATIONS = 1000
MAX_REPEATS = 100
DEFAULT_BUDGET = 5
DEFAULT_TIMEOUT = 300.0
ENVIRONMENT_KEPT = ("PATH", "VIRTUAL_ENV")

CancelledBy = Literal["operator", "agent", "state file", "marker"]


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


class Subject(LazyRecord):
    """What a loop is about."""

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

    @property
    def preset(self) -> Preset:
        return find_preset(self.preset_name)

    @property
    def has_verifier(self) -> bool:
        return self.preset.grading.runs_commands

    @property
    def has_redline(self) -> bool:
        return self.preset.has_redline or bool(self.task and self.has_verifier)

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
    def iteration_cap(self) -> int:
        return self.preset.hard_cap or MAX_ITERATIONS


class Commands(LazyRecord):
    """How it is graded."""

    verifier_command: str = ""
    verifier_derived: bool = False
    """It is the project's suite, by default, and runs to its end whichever tests fail."""
    regression_command: str = ""
    regression_derived: bool = False
    """None was given, so the regression check, if there is one, comes from the verifier."""
    verifier_is_suite: bool = False
    """The verifier leaves out no test, so it needs no regression check."""
    max_iterations: int = Field(default=DEFAULT_BUDGET, ge=1, le=MAX_ITERATIONS)
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0, allow_inf_nan=False)
    wait: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    environment: dict[str, str] = Field(default_factory=dict)
    """The PATH and VIRTUAL_ENV that `start` saw. `store/environment.py` has the rest."""
    wants_proof: bool = False
    """This is false for `--no-proof`, and for a loop that an older release started."""
    repeat: int = Field(default=1, ge=1, le=MAX_REPEATS)
    test_globs: tuple[str, ...] = ()
    junit: str = ""
    """The verifier writes JUnit XML to the files that match this glob."""
    ignore_known_failures: bool = False
    untrusted: bool = False
    """Nothing shows that this user made the state file, so its command may be a stranger's."""

    @property
    def commands(self) -> str:
        return f"{self.verifier_command}\n{self.regression_command}"

    def command_of(self, step: Step) -> str:
        return self.verifier_command if step == "verifier" else self.regression_command

    @property
    def given_regression(self) -> str:
        return "" if self.regression_derived else self.regression_command

    @property
    def runs_only_verifiers_tests(self) -> bool:
        return not (self.regression_command or self.verifier_is_suite)

    @property
    def lacks_regression(self) -> bool:
        """The rest of the suite goes unchecked, and nobody chose that."""
        return self.regression_derived and self.runs_only_verifiers_tests

    @property
    def longest_run(self) -> float:
        """A grading can take this many seconds, with a new baseline, every check and reruns."""
        return self.timeout * (16 + self.repeat)


class Progress(LazyRecord):
    """Where it stands."""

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
    by_hand: bool = False
    """The next grading is of the operator's own edits."""
    grading_owed: bool = False
    """A task's commands have changed, so its files are graded before its agent is called."""
    session: Session = Session()
    delivery: Delivery = Delivery()

    @property
    def status(self) -> Status:
        return STATUS_IN[self.phase]

    @property
    def active(self) -> bool:
        return self.phase not in ENDED

    @property
    def awaits_turn(self) -> bool:
        """The agent has work to do, or still owes its account of a failure."""
        return self.phase is Phase.WORKING or self.delivery.expected_reply in ("closing", "audit")


class Evidence(LazyRecord):
    """What its runs have shown."""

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
    reviewed_tree: str = ""
    """The operator sent the change back, or had it graded again, when the pass had these files."""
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

    @property
    def known_failures(self) -> tuple[str, ...]:
        """These tests failed in the regression check before the agent changed anything."""
        run = self.regression_baseline
        return run.report.failing if run and names_every_failure(run) else ()

    @property
    def excused_tests(self) -> tuple[str, ...]:
        return self.baseline.excused if self.baseline else ()

    @property
    def mended_tests(self) -> set[str]:
        """These were excused, and the last run no longer needs that."""
        return {*self.excused_tests} - {*self.last_run.excused} if self.last_run else set()

    @property
    def second_tests(self) -> SecondTests | None:
        return self.last_run.proof.second_tests if self.last_run and self.last_run.proof else None

    @property
    def attempts(self) -> tuple[Iteration, ...]:
        return tuple(row for row in self.history if row.result != "cancelled")

    @property
    def next_index(self) -> int:
        # wrought's races leave more rows than the counter, and no capsule may be overwritten.
        return max([self.current_iteration, *(row.number for row in self.attempts)])

    @property
    def trees(self) -> tuple[str, ...]:
        """Its checkpoints, oldest first. An adopted loop has none of its start."""
        return tuple(filter(None, (self.start_tree, *(row.tree for row in self.history))))

    @property
    def changed_nothing(self) -> bool:
        return bool(self.start_tree) and set(self.trees) == {self.start_tree}

    @property
    def undo_trees(self) -> tuple[str, ...]:
        return (*self.earlier_undo_trees, self.undo_tree) if self.undo_tree else ()

    @property
    def reruns_differ(self) -> bool:
        return any(row.signature != self.attempts[-1].signature for row in self.escalation.reruns)


class Ending(LazyRecord):
    """How it ended."""

    ended_at: str = ""
    proof: Proof | None = None
    doubts: tuple[str, ...] = ()
    cancelled_by: CancelledBy | None = None
    closing_note: str = ""
    review_pending: bool | None = None
    dismissed: bool = False
    """The operator has seen that it is exhausted, so it no longer needs them."""
