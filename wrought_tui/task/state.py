"""These records hold a task: what was asked, how its agent is launched, and where it stands."""

import hashlib
from enum import StrEnum

from pydantic import ConfigDict, Field

from wrought_tui.loop.record import Record

BRANCH_PREFIX = "wrought/"
NAME_PATTERN = r"(?!.*(?:\.\.|\.lock$|\.$))[A-Za-z0-9][A-Za-z0-9_.-]{0,59}"


class TaskState(StrEnum):
    QUEUED = "queued"
    PREPARING = "preparing"
    WORKING = "working"
    RESTING = "resting"
    BLOCKED = "blocked"
    LANDED = "landed"
    DISCARDED = "discarded"


AT_WORK = (TaskState.QUEUED, TaskState.PREPARING, TaskState.WORKING)


class _TaskRecord(Record):
    model_config = ConfigDict(defer_build=True)  # A project with no tasks never needs these.


class TaskSpec(_TaskRecord):
    """A spec is one entry of a list, with its defaults filled in."""

    name: str
    preset: str = "test-fix"
    prompt: str = ""
    report: str = ""
    """The report has this path in the worktree."""
    report_text: str = ""
    verifier: str = ""
    regression: str = ""
    setup: str = ""
    teardown: str = ""
    max_iterations: int | None = None
    timeout: float | None = None
    repeat: int = 1
    tests: tuple[str, ...] = ()
    junit: str = ""
    proof: bool = True
    baseline: bool = True

    @property
    def assignment(self) -> str:
        """A finished task whose assignment changes is a new task."""
        text = " ".join(f"{self.prompt} {self.report_text}".split()) or self.verifier
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


class Launch(_TaskRecord):
    """A launch holds the settings of the `run` that last took up a task."""

    client: str = ""
    """This is empty if `agent` is given."""
    agent: str = ""
    model: str = ""
    agent_args: tuple[str, ...] = ()
    jobs: int = 1
    seconds: float = 8 * 3600
    """A worker that a control starts gets this long."""
    deadline: float = 0
    max_cost: float | None = None
    batch: str = ""
    """The tasks of one batch share `max_cost`."""
    dry_run: bool = False
    variables: dict[str, str] = Field(default_factory=dict)
    secrets: tuple[str, ...] = ()
    """These variables are kept by name only."""


class Usage(_TaskRecord):
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    def add(self, other: "Usage") -> "Usage":
        costs = [cost for cost in (self.cost_usd, other.cost_usd) if cost is not None]
        return Usage(
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost_usd=sum(costs) if costs else None,
        )


class Task(_TaskRecord):
    format: int = 1
    project: str
    worktree: str
    prefix: str = ""
    """This is the project's folder within the repository, with a final slash, or empty."""
    spec: TaskSpec
    launch: Launch = Field(default_factory=Launch)
    created_at: str = ""
    position: int = 0
    """This is its place in the list."""

    state: TaskState = TaskState.QUEUED
    reason: str = ""
    """This is what the loop can't say, such as why the task is blocked or waits."""
    warnings: tuple[str, ...] = ()
    cancelled: bool = False
    """The operator cancelled it before it had a loop."""
    base: str = ""
    """The worktree was made from this commit."""
    imported: str = ""
    """This commit came on the task's branch, and is graded with no agent."""
    graded: bool = False
    """The imported commit has been graded."""
    renewed: bool = False
    """An earlier task had this name, so commits on its branch are not this one's."""
    checked_out: bool = False
    is_set_up: bool = False
    loop_id: str = ""
    """The id is chosen before the loop is started, so that no kill leads to a second loop."""
    prepared: bool = False
    """The loop has its baseline."""
    slot: int = 0
    briefing: str = ""
    """This joins the first prompt of a loop that follows a failed landing."""

    launched: bool = False
    conversation: str = ""
    usage: Usage = Field(default_factory=Usage)
    """This covers the present conversation."""
    earlier_usage: Usage = Field(default_factory=Usage)
    reserved_usd: float = 0
    """The running turn may spend this much of the batch's budget."""
    denials: int = 0
    last_denial: str = ""

    landing: bool = False
    """`land` has begun, so the worktree may hold a merge."""
    failed_landing: str = ""
    """This is the conflict or the test output that has blocked the task."""
    commit: str = ""
    """`land` has tested this commit, and is about to publish it or has done so."""

    keeps_branch: bool = False
    pushed: tuple[str, ...] = ()
    """`land --pr` may have put these commits on the remote."""

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def branch(self) -> str:
        return BRANCH_PREFIX + self.name

    @property
    def finished(self) -> bool:
        return self.state in (TaskState.LANDED, TaskState.DISCARDED)

    @property
    def total_usage(self) -> Usage:
        return self.earlier_usage.add(self.usage)

    def forget_conversation(self) -> "Task":
        return self.replace(conversation="", usage=Usage(), earlier_usage=self.total_usage)

    def forget_loop(self) -> "Task":
        """Return the task as it must be for a new loop on fresh files."""
        return self.forget_conversation().replace(
            state=TaskState.QUEUED,
            reason="",
            checked_out=False,
            loop_id="",
            prepared=False,
            graded=False,
            denials=0,
            landing=False,
            failed_landing="",
            commit="",
        )
