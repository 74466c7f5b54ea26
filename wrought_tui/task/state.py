"""A task's record. Only `machine.step` changes its `state` and `reason`."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import Field

from wrought_tui.loop.record import LazyRecord
from wrought_tui.loop.state import Loop
from wrought_tui.task.reasons import Reason
from wrought_tui.task.spec import Launch, TaskSpec, Usage

FORMAT = 2
BRANCH_PREFIX = "wrought/"


class TaskState(StrEnum):
    QUEUED = "queued"
    PREPARING = "preparing"
    WORKING = "working"
    RESTING = "resting"
    """Its loop has ended or waits for the operator, and says why."""
    BLOCKED = "blocked"
    CANCELLED = "cancelled"
    """The operator cancelled it before it had a loop."""
    REHEARSING = "rehearsing"
    LANDING = "landing"
    REJECTED = "rejected"
    LANDED = "landed"
    DISCARDED = "discarded"


AT_WORK = (TaskState.QUEUED, TaskState.PREPARING, TaskState.WORKING)
FINISHED = (TaskState.LANDED, TaskState.DISCARDED)


class Rehearsal(LazyRecord):
    """A pass has landed for practice, as `commit`."""

    loop_id: str
    tree: str
    """The loop's verified files."""
    parent: str
    commit: str
    head: str = ""
    """It holds while this is HEAD: where its line began, or where `land` has put others of it."""

    def is_of(self, loop: Loop) -> bool:
        return (self.loop_id, self.tree) == (loop.loop_id, loop.settled_tree)


class Merge(LazyRecord):
    """The trees before and after its change was last merged."""

    before: str
    after: str


class Writer(LazyRecord):
    """The conversation that writes a task's second tests, once."""

    stage: Literal["unbegun", "launched", "halted", "done"] = "unbegun"
    conversation: str = ""
    usage: Usage = Field(default_factory=Usage)
    paths: tuple[str, ...] = ()
    """Its files, as it named them."""
    fault: str = ""
    """Why it has none."""
    shown_at: str = ""
    """The fixer was shown a failure at this loop's iteration."""


class Task(LazyRecord):
    format: int = FORMAT
    project: str
    worktree: str
    branch: str
    prefix: str = ""
    """The project's folder within the repository, with a final slash, or empty."""
    spec: TaskSpec
    """As the list last had it."""
    overrides: dict[str, Any] = Field(default_factory=dict)
    """A redo takes these keys of the spec from the loop before it."""
    launch: Launch = Field(default_factory=Launch)
    created_at: str = ""
    position: int = 0
    """Its place in the list."""

    state: TaskState = TaskState.QUEUED
    reason: Reason | None = None
    warnings: tuple[str, ...] = ()

    # How far it is prepared. Each step is recorded, so that none is lost or doubled by a kill.
    base: str = ""
    """The commit that the worktree was made from."""
    imported: str = ""
    """A commit that came on the task's branch, to be graded with no agent."""
    graded: bool = False
    renewed: bool = False
    """An earlier task had this name, so commits on its branch are not this one's."""
    checked_out: bool = False
    is_set_up: bool = False
    python_folders: tuple[str, ...] = ()
    """An editable install would import these from the checkout, so its own are searched first."""
    loop_id: str = ""
    """Chosen before the loop is started, so that no kill leads to a second loop."""
    prepared: bool = False
    """The loop has its baseline."""
    slot: int = 0
    briefing: str = ""
    """Why it is being redone."""
    opening: str = ""
    """The briefing as the agent gets it, with what has become of its earlier change."""
    carries: bool = False
    """`merge` has yet to be applied to its new worktree."""

    # Its agent.
    launched: bool = False
    conversation: str = ""
    usage: Usage = Field(default_factory=Usage)
    """Of the present conversation."""
    earlier_usage: Usage = Field(default_factory=Usage)
    reserved_usd: float = 0
    """The running turn may spend this much of the batch's budget."""
    denials: int = 0
    last_denial: str = ""
    writer: Writer = Field(default_factory=Writer)

    # Its landing.
    proposed_message: str = ""
    """The newest `COMMIT:` of its agent. A redo keeps it."""
    message: str = ""
    """The operator's commit message, which wins over the agent's."""
    rehearsal: Rehearsal | None = None
    merge: Merge | None = None
    """A redo that begins on the same files starts with the change in place."""
    sent_back: bool = False
    """A rehearsal has given it back to its agent, which happens once."""
    calls_no_agent: bool = False
    """The operator has set off its next rehearsal by a control that launches none."""
    upon: tuple[str, ...] = ()
    """It was redone on top of these tasks, before they had landed."""
    commit: str = ""
    """`land` has tested this commit, and is about to publish it or has done so."""
    keeps_branch: bool = False
    pushed: tuple[str, ...] = ()
    """`land --pr` may have put these commits on the remote."""

    def replace(self, **changes: Any) -> Self:
        if changes.keys() & {"state", "reason"}:
            raise TypeError("Only an event changes a task's state or reason.")
        return super().replace(**changes)

    @property
    def name(self) -> str:
        return self.spec.name

    @property
    def finished(self) -> bool:
        return self.state in FINISHED

    @property
    def total_usage(self) -> Usage:
        return self.earlier_usage.add(self.usage).add(self.writer.usage)

    def forget_conversation(self) -> Self:
        return self.replace(
            conversation="", usage=Usage(), earlier_usage=self.earlier_usage.add(self.usage)
        )

    def forget_writer(self) -> Self:
        return self.replace(
            writer=Writer(), earlier_usage=self.earlier_usage.add(self.writer.usage)
        )

    def forget_loop(self) -> Self:
        """Return the task as it must be for a new loop on fresh files."""
        return self.forget_conversation().replace(
            checked_out=False,
            loop_id="",
            prepared=False,
            graded=False,
            denials=0,
            commit="",
            rehearsal=None,
            warnings=(),
        )
