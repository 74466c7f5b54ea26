"""The loop, as the state file holds it."""

import re
from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field

from wrought_tui.loop.findings import RequiredTests
from wrought_tui.loop.presets import Preset, preset_named
from wrought_tui.loop.record import Record
from wrought_tui.loop.runs import Iteration, Run, Step
from wrought_tui.text import one_line

FORMAT = 1
MAX_ITERATIONS = 1000
MAX_WARNINGS = 50
DEFAULT_BUDGET = 5
DEFAULT_TIMEOUT = 300.0


class Status(StrEnum):
    RUNNING = "running"
    VERIFYING = "verifying"
    PAUSED = "paused"
    REDLINE = "redline"
    PASSED = "passed"
    EXHAUSTED = "exhausted"
    CANCELLED = "cancelled"


ENDINGS = (Status.PASSED, Status.EXHAUSTED, Status.CANCELLED)


class Redline(StrEnum):
    UNUSED = "unused"
    OFFERED = "offered"
    GENERATING = "generating"
    CANDIDATE = "candidate"
    NO_ANSWER = "no_answer"
    DECLINED = "declined"


SPENT = (Redline.CANDIDATE, Redline.NO_ANSWER, Redline.DECLINED)


class Owner(Record):
    """What is known about the session that the loop belongs to."""

    client: str = "claude"
    pid: int | None = None
    transcript_path: str = ""
    tmux_pane: str = ""
    model: str = ""
    idle: bool = False
    """Its last stop was let go. Only then is it woken: see `rules.sessions.collect`."""
    waiting: str = ""
    """Why it won't go on by itself, such as a permission prompt."""
    last_stop_at: str = ""
    last_stop_digest: str = ""
    last_stop_seen_by: tuple[str, ...] = ()


class Activity(Record):
    """A process that is running for the loop, for as long as its lock is held."""

    kind: Literal["iteration", "baseline", "rerun", "redline"]
    serial: int
    started_at: str
    folder: str
    """Its capsule, relative to the loop's."""
    step: Step = "verifier"


class Message(Record):
    """Words that wait for the owning session."""

    kind: Literal["task", "steer", "nudge", "brief", "notice"]
    """
    task: must be acted on before the verifier runs again.
    steer: may also arrive at a tool call.
    nudge: only serves to wake an idle agent.
    brief: goes with the user's next prompt, and no other way.
    notice: is no reason to wake anyone.
    """
    text: str


class Escalation(Record):
    """The story of the loop's Redline."""

    audit: str = ""
    """The agent's own view on whether the test could be wrong."""
    reruns: tuple[Iteration, ...] = ()
    manual: bool = False
    requested_model: str = ""
    model: str = ""
    """The model that really answered."""
    working_model: str = ""
    """For a manual pass, the model to switch back to."""
    cost_usd: float | None = None
    reply: str = ""
    outcome: str = ""


class Loop(Record):
    model_config = ConfigDict(extra="allow", coerce_numbers_to_str=True)

    # wrought's keys, with wrought's meaning. `active` comes first for the gate's sake.
    active: bool = False
    preset: str = "wrought-rca-fix"
    finding_id: str = "unknown"
    tracker_path: str = ""
    verifier_command: str = ""
    max_iterations: int = Field(default=DEFAULT_BUDGET, ge=1, le=MAX_ITERATIONS)
    current_iteration: int = Field(default=0, ge=0)
    started_at: str = ""
    history: tuple[Iteration, ...] = ()
    review_pending: bool | None = None

    format: int = FORMAT
    # Not \w: compiling its Unicode table 64 times over would be a tenth of a stop.
    loop_id: str = Field(default="new", pattern=r"^[A-Za-z0-9_-]{1,64}$")
    session_id: str | None = None
    status: Status = Status.RUNNING
    reason: str = ""
    redline: Redline = Redline.UNUSED
    warnings: tuple[str, ...] = ()
    ended_at: str = ""
    started_by: Literal["operator", "agent", "hand"] = "operator"
    cancelled_by: Literal["operator", "agent", "state file", "marker"] | None = None

    restarts: str = ""
    """The loop on the same work that did not pass, if an agent began this one after it."""
    title: str = ""
    subject: str = ""
    """The document's path, the symptom or the question."""
    regression_command: str = ""
    timeout: float = Field(default=DEFAULT_TIMEOUT, gt=0, allow_inf_nan=False)
    wait: float = Field(default=0.0, ge=0, allow_inf_nan=False)
    environment: dict[str, str] = Field(default_factory=dict)
    """The PATH and VIRTUAL_ENV that `start` saw."""
    untrusted: bool = False
    """Git tracks the state file, so its command may be a stranger's."""

    owner: Owner = Owner.model_construct()
    former_session_id: str | None = None
    outbox: tuple[Message, ...] = ()
    note_owed: Literal["closing", "audit", "generalize"] | None = None
    """What the agent's next last message will be."""
    halt_owed: bool = False
    pause_requested: bool = False

    activity: Activity | None = None
    activities: int = 0
    failed_starts: int = 0
    baseline: Run | None = None
    last_run: Run | None = None
    bars: dict[Step, RequiredTests] = Field(default_factory=dict)
    edited_tests: tuple[str, ...] = ()
    start_tree: str = ""
    settled_tree: str = ""
    """The working tree as the last run left it. For an investigation, a fingerprint."""
    undo_tree: str = ""

    escalation: Escalation = Escalation.model_construct()
    oracle_fixes: tuple[str, ...] = ()
    generalized: bool = False
    generalize_findings: str = ""
    closing_note: str = ""
    marker_pid: int | None = None

    @property
    def kind(self) -> Preset:
        return preset_named(self.preset)

    @property
    def label(self) -> str:
        preset = "" if self.finding_id == self.kind.name else f"{self.kind.name}, "
        return one_line(f"{self.finding_id} ({preset}loop {self.loop_id})")

    @property
    def capsule_name(self) -> str:
        """The finding id as one harmless folder name."""
        name = re.sub(r"[/\\]", "_", one_line(self.finding_id, 60)).lstrip(". ")
        return name or "unknown"

    @property
    def attempts(self) -> tuple[Iteration, ...]:
        return tuple(row for row in self.history if row.result != "cancelled")

    @property
    def next_index(self) -> int:
        # wrought's races leave more rows than the counter, and no capsule may be overwritten.
        return max([self.current_iteration, *((row.iteration or 0) + 1 for row in self.attempts)])

    @property
    def trees(self) -> tuple[str, ...]:
        """Its checkpoints, oldest first. An adopted loop has none of its start."""
        return tuple(filter(None, (self.start_tree, *(row.tree for row in self.history))))

    @property
    def is_open_or_owes(self) -> bool:
        return bool(self.active or self.note_owed or self.outbox or self.halt_owed)

    @property
    def budget_left(self) -> bool:
        return self.current_iteration < self.max_iterations

    @property
    def generalizing(self) -> bool:
        """The gate has passed once, and the loop waits for the Generalize step to end."""
        return self.active and self.generalized and bool(self.last_run and self.last_run.passed)

    @property
    def awaits_manual_pass(self) -> bool:
        return self.redline is Redline.GENERATING and self.escalation.manual

    @property
    def reruns_differ(self) -> bool:
        return any(row.signature != self.attempts[-1].signature for row in self.escalation.reruns)

    @property
    def holds_stops(self) -> bool:
        """With `--wait`, a stop stays open while the operator decides."""
        deciding = self.status in (Status.PAUSED, Status.REDLINE) and not self.awaits_manual_pass
        return self.wait > 0 and deciding

    @property
    def alert(self) -> str:
        """Why the operator should look, or "". Each change of it is notified once."""
        if self.status is Status.REDLINE:
            return "redline" if self.redline is Redline.OFFERED or self.escalation.manual else ""
        if self.status is Status.RUNNING:
            return "waiting" if self.owner.waiting else ""
        return "" if self.status is Status.VERIFYING else self.status.value

    @property
    def needs_operator(self) -> bool:
        return self.active and bool(self.alert)

    def belongs_to(self, session_id: str) -> bool:
        if self.session_id is None:
            return self.active and session_id != self.former_session_id
        return session_id == self.session_id

    def same_failure(self, signature: str) -> Iteration | None:
        """The latest iteration that failed with this signature."""
        alike = [row for row in self.history if signature and row.signature == signature]
        return alike[-1] if alike else None

    def warned(self, *warnings: str) -> Self:
        lines = (one_line(warning, 600) for warning in warnings)
        return self.replace(warnings=tuple(dict.fromkeys((*self.warnings, *lines)))[-MAX_WARNINGS:])

    def with_owner(self, **changes: Any) -> Self:
        return self.replace(owner=self.owner.replace(**changes))

    def with_escalation(self, **changes: Any) -> Self:
        return self.replace(escalation=self.escalation.replace(**changes))

    def as_json(self) -> dict[str, Any]:
        # wrought leaves `review_pending` out until a pass.
        unset = {"review_pending"} if self.review_pending is None else None
        return self.model_dump(mode="json", exclude=unset)
