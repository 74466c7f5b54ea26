"""The tests of a commit that is about to land, since green plus green can be red."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.engine.confinement import confine_for_task
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import excuse_flaky_step, run_one_step
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.command import ask_git
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.guards.output import excuse_failures, judge
from wrought_tui.loop.messages.parts import format_output
from wrought_tui.loop.results import Run, Step, TestReport, TestResult
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.runner.branch import ASSIGNMENT_TRAILER
from wrought_tui.runner.commands import reads_its_name
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.runner.landing.refusals import Rejected
from wrought_tui.store import capsules
from wrought_tui.store.layout import digest
from wrought_tui.store.tasks import locate_loop, locate_project
from wrought_tui.system.files import write_atomically
from wrought_tui.system.masking import mask
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task import reasons
from wrought_tui.task.messages import describe_refusal
from wrought_tui.task.state import Task
from wrought_tui.views.tasks import TaskView, read_tasks

_MARKS = f"--format=%H%n%(trailers:key=Wrought-Task,key={ASSIGNMENT_TRAILER},valueonly)"


class Checks:
    """Runs commands with one task's rights and `setup`, and logs them in its capsules."""

    def __init__(
        self, loop: Loop, place: LandingFolder, on_run: Callable[[], None] = lambda: None
    ) -> None:
        self._on_run = on_run
        self._name = place.task.name * reads_its_name(place.task)
        self._place = place
        self._task = place.task
        self._loop = loop.replace(regression_baseline=None, ignore_known_failures=True, repeat=1)
        self._folder = locate_loop(self._task).capsules(loop) / "landing"

    def require_own(self, parent: str, commit: str) -> None:
        failed = self.try_verifier(self._loop, parent, commit, parent)
        if not failed and self._loop.regression_command:
            failed = self._try_regression(parent, commit)
        if failed and failed.outcome == "cannot_start":
            raise UserError(describe_refusal(describe_failure(failed)))
        if failed:
            raise Rejected(describe_failure(failed))

    def try_verifier(self, other: Loop, parent: str, commit: str, start: str) -> Run | None:
        """Return the run of this or another task's verifier, if it fails.

        A default verifier may fail as it does at `start`.
        """
        keys = ("verifier_command", "junit", "timeout", "baseline")
        loop = self._loop.replace(**{key: getattr(other, key) for key in keys}).with_excused(())
        list_known = cache(partial(self._list_old_failures, loop, other, start))
        kept = (result := self._find_result(loop, "verifier", commit)).read()
        if kept and (kept.passed or {*kept.report.failing} <= list_known()):
            return None
        name = "verifier" if other.task == loop.task else f"verifier-of-{other.task}"
        run = self._run(loop, "verifier", commit, name)
        if names_every_failure(run):
            loop, run = loop.with_excused(list_known()), excuse_failures(run, list_known())
        run = self._excuse_flaky(loop, run, parent, commit, name, other)
        if not run.passed:
            return run
        result.write(run)
        return None

    def _list_old_failures(self, loop: Loop, owner: Loop, start: str) -> set[str]:
        if not (owner.excuses_old_failures and owner.baseline):
            return set()
        if not (before := (result := self._find_result(loop, "verifier", start)).read()):
            before = self._run(loop, "verifier", start, "verifier-before")
            if not (before.passed or names_every_failure(before)):
                return set()
            result.write(before)
        own = {*owner.mended_tests, *owner.required_in("verifier").once_failing}
        return {*before.report.failing} - own

    def _try_regression(self, parent: str, commit: str) -> Run | None:
        """Only what fails on the commit before is a known failure."""
        loop = self._loop
        if (result := self._find_result(loop, "regression", commit)).read():
            return None
        run = self._run(loop, "regression", commit, "regression")
        if not run.passed and (names_every_failure(run) or loop.regression_derived):
            before = self._find_result(loop, "regression", parent).read()
            before = before or self._run(loop, "regression", parent, "regression-before")
            if loop.regression_derived and not (before.passed or names_every_failure(before)):
                return None  # As at a baseline, a check that nobody asked for holds nothing up.
            loop = loop.replace(regression_baseline=before)
            run = judge(loop, "regression", run.exit_code, run.report)
            run = self._excuse_flaky(loop, run, parent, commit, "regression", loop)
        if run.passed:
            result.write(run)
            return None
        excused = {*loop.known_failures, *run.flaky}
        new = tuple(failure for failure in run.report.failures if failure.name not in excused)
        return run.replace(report=run.report.replace(failures=new))

    def _find_result(self, loop: Loop, step: Step, commit: str) -> "Result":
        tree = queries.find_tree(Path(self._task.project), commit)
        return Result(self._task, loop, step, tree, self._name)

    def _run(self, loop: Loop, step: Step, commit: str, name: str) -> Run:
        folder = capsules.confine(locate_project(self._task), self._folder / name)
        with self._open_job(loop, commit) as job:
            return run_one_step(job, capsules.make_empty(folder), step)

    def _excuse_flaky(
        self, loop: Loop, run: Run, parent: str, commit: str, name: str, owner: Loop
    ) -> Run:
        if not names_every_failure(run):
            return run
        must_pass = owner.required_in("verifier").once_failing if run.step == "verifier" else ()
        # Nobody's files lie here, so the old code may be swapped in whatever the task says.
        start = queries.find_tree(self._place.top, parent)
        with self._open_job(loop.replace(start_tree=start, wants_proof=True), commit) as job:
            return excuse_flaky_step(job, self._folder / name, run, must_pass)

    @contextmanager
    def _open_job(self, loop: Loop, commit: str) -> Iterator[Job]:
        self._on_run()
        self._place.prepare_tests(commit)
        lock = self._place.files.process_lock
        lock.acquire()
        try:
            confine = partial(confine_for_task, self._task, role="tests")
            yield Job(self._place.root, loop, lock, self._folder, lambda _: None, confine=confine)
        except ProcessKilled:
            raise UserError("Its tests were stopped.") from None
        finally:
            lock.release()


def describe_failure(run: Run, broken: Loop | None = None) -> reasons.TestsFail:
    return reasons.TestsFail(
        verdict=run.verdict,
        tests=run.report.failing,
        output=format_output(run) or "It printed nothing.",
        broken_task=broken.task if broken else "",
        command=mask(broken.verifier_command) if broken else "",
    )


def forget_results(project: Path) -> None:
    shutil.rmtree(_locate_results(project), ignore_errors=True)


def _locate_results(project: Path) -> Path:
    return find_tasks_folder(project) / ".passed"


class Result:
    """What a command gave on a tree, to save running it again. A damaged one reads as none."""

    def __init__(self, task: Task, loop: Loop, step: Step, tree: str, name: str) -> None:
        """`name` is that of the task, if its commands go by it."""
        key = "\0".join((tree, step, loop.command_of(step), loop.junit, task.spec.setup, name))
        self._path = _locate_results(Path(task.project)) / digest(key.encode(errors="replace"))

    def read(self) -> Run | None:
        """Return it as a baseline, which fails if known failures were set aside."""
        with suppress(OSError, ValidationError):
            return Run.model_validate_json(self._path.read_bytes())
        return None

    def write(self, run: Run) -> None:
        known = tuple(f.replace(reason="") for f in run.report.failures if f.name not in run.flaky)
        known += tuple(TestResult(name=name) for name in run.excused if run.step == "verifier")
        report = TestReport(failures=known, ran=run.report.ran)
        kept = Run(outcome="fail" if known else "pass", step=run.step, report=report)
        write_atomically(self._path, kept.model_dump_json().encode(), sync=False)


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
