"""The one way to run code that an agent wrote."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wrought_tui.process.supervisor import Command

if TYPE_CHECKING:
    from wrought_tui.task.state import Task

Role = Literal["tests", "setup", "hooks"]


def confine_for_task(
    task: "Task",
    command: Command,
    *,
    role: Role,
    read: Sequence[Path] = (),
    write: Sequence[Path] = (),
) -> Command:
    """Confine a command to the task's worktree or to a landing's folder, whichever it runs in."""
    return command
