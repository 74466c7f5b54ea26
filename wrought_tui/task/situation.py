"""What a task's record, its loop and its locks say together."""

from dataclasses import dataclass

from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.task.reasons import Loss
from wrought_tui.task.rules import is_landable
from wrought_tui.task.state import AT_WORK, Task, TaskState

_PUBLIC_STATES = {
    TaskState.CANCELLED: TaskState.RESTING,
    TaskState.REHEARSING: TaskState.RESTING,
    TaskState.LANDING: TaskState.RESTING,
    TaskState.REJECTED: TaskState.BLOCKED,
}


@dataclass(frozen=True)
class Situation:
    task: Task
    loop: Loop | None = None
    is_owned: bool = False
    """Its worker, or `land`, is alive."""
    has_run: bool = False
    """A `run` is alive, and will get to it if it is queued."""
    has_worktree: bool = True
    has_line: bool = False
    """A rehearsal or `land` is alive, and will get to it if it waits its turn."""
    has_head_moved: bool = False
    """Its rehearsal was on another commit, so it may no longer merge or pass."""
    is_edited: bool = False
    """Its worktree has changed since its pass. Few readers pay git to learn that."""

    @property
    def name(self) -> str:
        return self.task.name

    @property
    def state(self) -> TaskState:
        """One of the seven states that users are shown."""
        state = self.task.state
        is_left = state in (TaskState.PREPARING, TaskState.WORKING) and not self.is_owned
        return TaskState.RESTING if is_left else _PUBLIC_STATES.get(state, state)

    @property
    def loss(self) -> Loss | None:
        task, loop = self.task, self.loop
        if self.is_owned or task.finished or (task.state is TaskState.QUEUED and self.has_run):
            return None
        if task.checked_out and not self.has_worktree:
            return Loss.WORKTREE
        if task.prepared and not loop:
            return Loss.LOOP
        has_work = loop.phase is Phase.WORKING if loop else task.state in AT_WORK
        if not has_work or task.state in (TaskState.BLOCKED, TaskState.CANCELLED):
            return None
        if task.state is not TaskState.QUEUED:
            return Loss.WORKER
        return None if task.launch.dry_run else Loss.RUN

    @property
    def is_landing(self) -> bool:
        return self.task.state is TaskState.LANDING and (self.is_owned or self.has_line)

    @property
    def is_rehearsing(self) -> bool:
        return self.task.state is TaskState.REHEARSING and self.has_line

    @property
    def needs_operator(self) -> bool:
        if self.state is TaskState.BLOCKED or self.loss or self.is_edited:
            return True
        loop = self.loop
        if self.task.finished or not loop or loop.phase is Phase.WORKING:
            return False
        return loop.needs_operator or loop.is_given_up

    @property
    def may_land(self) -> bool:
        """`land` takes it without being given its name."""
        return is_landable(self.loop) and not (self.needs_operator or self.task.finished)

    @property
    def is_ready(self) -> bool:
        return self.is_rehearsed and not self.has_head_moved

    @property
    def is_rehearsed(self) -> bool:
        """It has landed in a rehearsal, or has no change to land."""
        loop, rehearsal = self.loop, self.task.rehearsal
        if not (loop and self.may_land):
            return False
        return not loop.has_verifier or bool(rehearsal and rehearsal.is_of(loop))
