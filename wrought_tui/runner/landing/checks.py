"""The tests of a commit that is about to land, since green plus green can be red."""

from collections.abc import Iterable

from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import run_one_step
from wrought_tui.errors import UserError
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.messages.parts import format_output
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.runner.landing.folder import LandingFolder, Rejected
from wrought_tui.store import capsules
from wrought_tui.store.tasks import TaskFiles, locate_loop, locate_project
from wrought_tui.system.masking import mask
from wrought_tui.task import reasons
from wrought_tui.task.messages import describe_refusal
from wrought_tui.task.state import Task


class LandingChecks:
    def __init__(self, files: TaskFiles, task: Task, loop: Loop, place: LandingFolder) -> None:
        self._place = place
        self._files = files
        self._task = task
        self._loop = loop.replace(regression_baseline=None)
        self._folder = locate_loop(task).capsules(loop) / "landing"

    def run(self, landed: Iterable[Loop]) -> Run | None:
        """Return a failed regression check whose tests may fail on HEAD too."""
        loop = self._loop
        capsules.make_empty(capsules.confine(locate_project(self._task), self._folder))
        self._require_pass(self._run(loop, "verifier", "verifier"))
        others = {other.verifier_command: other for other in landed if other.has_verifier}
        others.pop(loop.verifier_command, None)
        for script, other in others.items():
            theirs = loop.replace(verifier_command=script, junit=other.junit, timeout=other.timeout)
            self._require_pass(self._run(theirs, "verifier", f"verifier-of-{other.task}"), other)
        if not loop.regression_command:
            return None
        run = self._run(loop, "regression", "regression")
        if names_every_failure(run):
            return run
        self._require_pass(run)
        return None

    def compare_with_head(self, run: Run, head: str) -> None:
        self._place.move_to(head)
        with self._place.set_up():
            before = self._run(self._loop, "regression", "regression-at-head")
        known = before.report.failing if names_every_failure(before) else ()
        if new := tuple(failure for failure in run.report.failures if failure.name not in known):
            self._require_pass(run.replace(report=run.report.replace(failures=new)))

    def _run(self, loop: Loop, step: Step, name: str) -> Run:
        lock = self._files.process_lock
        job = Job(self._place.root, loop, lock, self._folder, lambda _: None)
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
