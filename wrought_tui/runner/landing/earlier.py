"""What other tasks have done that a landing must not undo."""

from collections.abc import Iterable
from pathlib import Path

from wrought_tui.git.command import ask_git
from wrought_tui.runner.branch import ASSIGNMENT_TRAILER
from wrought_tui.task.state import Task
from wrought_tui.views.tasks import TaskView, read_tasks

_MARKS = f"--format=%H%n%(trailers:key=Wrought-Task,key={ASSIGNMENT_TRAILER},valueonly)"


def list_landed_since(project: Path, tasks: Iterable[Task]) -> list[TaskView]:
    """Find the other tasks that HEAD has gained since these began.

    The trailers survive a rebase, a squashed pull request and a merge by hand.
    """
    tasks = list(tasks)
    marks = {
        line.strip()
        for base in {task.base for task in tasks}
        for line in (
            ask_git(project, "log", "--no-show-signature", _MARKS, f"{base}..HEAD") or ""
        ).split("\n")
    } - {""}
    names = {task.name for task in tasks}
    return [
        found
        for found in (read_tasks(project, []) if marks else ())
        if found.name not in names
        and found.loop
        and found.loop.has_verifier
        and not marks.isdisjoint((found.task.commit, found.name, found.task.spec.assignment))
    ]
