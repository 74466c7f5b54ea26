"""What a task's branch already holds, here or fetched: results travel between machines that way."""

from functools import partial
from pathlib import Path

from wrought_tui.git import queries, worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.runner.branch import ASSIGNMENT_TRAILER, PASS_TRAILER, read_trailer
from wrought_tui.task import events, reasons
from wrought_tui.task.state import Task


def find_result(task: Task) -> events.FoundCommits | events.FoundMerged | None:
    project = Path(task.project)
    holds = partial(queries.is_ancestor, project)
    tips = worktrees.list_branch_tips(project, task.branch)
    new = [tip for tip in tips if not holds(tip) and _may_be_result(task, tip)]
    if latest := [tip for tip in new if not any(holds(tip, other) for other in {*new} - {tip})]:
        return None if latest[0] == task.imported else events.FoundCommits(latest[0])
    if not task.base and any(holds(tip) and _is_our_work(task, tip) for tip in tips):
        return events.FoundMerged(reasons.NothingToLand(why="merged"))
    return None


def _may_be_result(task: Task, tip: str) -> bool:
    """A branch may be left from an earlier task of this name, or be another package's."""
    project = Path(task.project)
    if read_trailer(project, tip, ASSIGNMENT_TRAILER) not in ("", task.spec.assignment):
        return False
    if task.base and not _differs(project, task.base, tip):
        return False
    return _differs(project, f"HEAD...{tip}", "--", ".") or not _differs(project, f"HEAD...{tip}")


def _is_our_work(task: Task, tip: str) -> bool:
    """HEAD may hold a branch that nobody has worked on, so only a pass of this task counts."""
    project = Path(task.project)
    base = read_trailer(project, tip, PASS_TRAILER)
    is_ours = read_trailer(project, tip, ASSIGNMENT_TRAILER) == task.spec.assignment
    return bool(base and is_ours and _differs(project, "--end-of-options", base, tip, "--", "."))


def _differs(project: Path, *arguments: str) -> bool:
    return bool(ask_git(project, "diff", "--name-only", "--no-relative", *arguments))
