"""The tests of a commit that is about to land, since green plus green can be red."""

from collections.abc import Iterable
from pathlib import Path

from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import run_one_step
from wrought_tui.errors import UserError
from wrought_tui.git import worktrees
from wrought_tui.git.command import ask_git
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.messages.parts import format_output
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.runner import commands
from wrought_tui.store import capsules
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.system import swap
from wrought_tui.system.masking import mask
from wrought_tui.task import reasons
from wrought_tui.task.messages import describe_refusal
from wrought_tui.task.state import Task


class Rejected(UserError):
    """The change conflicts with HEAD or fails a test there, so it needs an agent again."""

    def __init__(self, reason: reasons.Rejection) -> None:
        super().__init__(describe_refusal(reason))
        self.reason = reason


def move_to(task: Task, commit: str, branch: str = "") -> None:
    """Check a commit out. Bytecode goes, since a file may change twice in one second."""
    top = Path(task.worktree)
    changed = ask_git(top, "diff", "--name-only", "-z", "--no-renames", commit) or ""
    worktrees.check_out(top, commit, branch)
    swap.drop_bytecode(top, filter(None, changed.split("\0")))


class LandingChecks:
    def __init__(self, files: TaskFiles, task: Task, loop: Loop) -> None:
        self._files = files
        self._task = task
        self._loop = loop.replace(regression_baseline=None)
        self._folder = locate_loop(task).capsules(loop) / "landing"

    def run(self, head: str, landed: Iterable[Loop]) -> None:
        loop = self._loop
        capsules.make_empty(capsules.confine(locate_project(self._task), self._folder))
        self._require_pass(self._run(loop, "verifier", "verifier"))
        others = {other.verifier_command: other for other in landed if other.has_verifier}
        others.pop(loop.verifier_command, None)
        for script, other in others.items():
            theirs = loop.replace(verifier_command=script, junit=other.junit, timeout=other.timeout)
            run = self._run(theirs, "verifier", f"verifier-of-{other.task}")
            self._require_pass(run, other)
        if loop.regression_command:
            self._check_regression(head)

    def _check_regression(self, head: str) -> None:
        """HEAD's own failures are looked up only if something fails."""
        run = self._run(self._loop, "regression", "regression")
        if names_every_failure(run):
            move_to(self._task, head)
            commands.set_up(self._files)
            before = self._run(self._loop, "regression", "regression-at-head")
            known = before.report.failing if names_every_failure(before) else ()
            if not (new := tuple(f for f in run.report.failures if f.name not in known)):
                return
            run = run.replace(report=run.report.replace(failures=new))
        self._require_pass(run)

    def _run(self, loop: Loop, step: Step, name: str) -> Run:
        lock = self._files.process_lock
        job = Job(locate_project(self._task), loop, lock, self._folder, lambda _: None)
        lock.acquire()
        try:
            return run_one_step(job, capsules.make_empty(self._folder / name), step)
        except ProcessKilled:
            raise UserError("Its tests were stopped.") from None
        finally:
            lock.release()

    def _require_pass(self, run: Run, other: Loop | None = None) -> None:
        if run.passed:
            return
        failure = reasons.TestsFail(
            verdict=run.verdict,
            tests=run.report.failing,
            output=format_output(run) or "It printed nothing.",
            broken_task=other.task if other else "",
            command=mask(other.verifier_command) if other else "",
        )
        if run.outcome == "cannot_start":
            raise UserError(describe_refusal(failure))
        raise Rejected(failure)
