"""Runs failing tests again, on the new and the old code, to tell chance from the change."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints, find_old_tree
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.change import Change
from wrought_tui.engine.grading.old_files import run_on_old_files
from wrought_tui.engine.grading.step import run_step
from wrought_tui.errors import UserError
from wrought_tui.evidence.selection import select_tests
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.guards import flaky
from wrought_tui.loop.guards.flaky import MAX_RERUNS, UNNAMED, Odds, Side, Tally
from wrought_tui.loop.guards.output import judge
from wrought_tui.loop.results import Run
from wrought_tui.store.run_log import RunLog
from wrought_tui.system import swap

_MAX_SELECTED = 50
_TIMEOUTS_IN_ALL = 4
_MAX_TRIES_FOR_GREEN = 5


class Reruns:
    """The reruns that one run has called for. They share a limit, and a log beside the run's."""

    def __init__(self, job: Job, folder: Path, run: Run, plan: swap.Plan) -> None:
        """`plan` made the files of the new side."""
        self._job = job._replace(bypass_caches=True)
        self._folder = folder
        self._run = run
        self._plan = plan
        self._left = MAX_RERUNS
        self._deadline = time.monotonic() + _TIMEOUTS_IN_ALL * job.loop.timeout
        self._green: Run | None = None

    def excuse_flaky(self, names: Sequence[str]) -> Run:
        """Return the run as a pass if all these failures were chance, and else as it was."""
        run, loop = self._run, self._job.loop
        alone = partial(self._rerun, self._select) if self._select(names) else None
        found = flaky.find_flaky(names, alone, partial(self._rerun, lambda _: ""))
        run = run.replace(flaky=found)
        if len(found) < len(names):
            return run
        if (excused := judge(loop, run.step, run.exit_code, run.report, found)).passed:
            return run.replace(outcome="pass", known_failures=excused.known_failures)
        # No failure is excused here, so the command itself has to pass.
        for _ in range(_MAX_TRIES_FOR_GREEN):
            if self._green or not {*(self._rerun(lambda _: "", "new", ()) or ())} <= {*found}:
                break
        return self._green.replace(flaky=found) if self._green else run

    def drop_flaky(self) -> Run:
        """Return a red baseline less the tests that failed by chance, which still count."""
        run, names = self._run, self._run.report.failing
        script = self._select(names)
        alone = (self._list_failing(script, self._plan, names) for _ in range(2 if script else 0))
        if all(failing is None or {*names} <= {*failing} for failing in alone):
            return run
        # It may fail only among the others.
        if (again := self._list_failing("", self._plan, names)) is None:
            return run
        steady = tuple(failure for failure in run.report.failures if failure.name in again)
        found = tuple(name for name in names if name not in again)
        report = run.report.replace(failures=steady, failed=len(steady))
        return run.replace(outcome="fail" if steady else "pass", report=report, flaky=found)

    def weigh(self, old: dict[str, Tally], plan: swap.Plan, known: Collection[str]) -> Odds | None:
        """Rerun the tests that should show the fix. Return None if one fails steadily without it.

        `old` is what has been seen of them on the files that `plan` makes, and `known` are flaky.
        """
        repeat, names = self._job.loop.repeat, list(old)
        self._left += 2 * (repeat - 1)  # The operator has asked for that many runs.
        spare = self._left // 2
        while True:
            if any(flaky.is_steady_failure(old[name]) for name in names if name not in known):
                return None
            name = max(names, key=lambda name: old[name].failed)
            needed = flaky.count_passes_needed(old[name])
            if needed <= max(old[name].runs, repeat) or self._left <= spare:
                break
            if (failing := self._list_failing(self._select(names), plan, names)) is None:
                break
            old = {name: old[name].add(failed=name in failing) for name in names}
        new = Tally(passed=1 + repeat)  # A repeat that fails refuses the pass anyway.
        while not new.failed and 0 < needed - new.passed <= self._left:
            if (failing := self._list_failing(self._select([name]), {}, [name])) is None:
                break
            new = new.add(failed=name in failing)
        return Odds(name, old[name], new)

    def _select(self, names: Sequence[str]) -> str:
        if UNNAMED in names or len(names) > _MAX_SELECTED:
            return ""
        return select_tests(
            self._job.loop.command_of(self._run.step), names, self._run.report.runner
        )

    def _rerun(
        self, select: Callable[[Sequence[str]], str], side: Side, names: Sequence[str]
    ) -> Collection[str] | None:
        plan = self._plan if side == "new" else self._old_plan
        return None if plan is None else self._list_failing(select(names), plan, names)

    def _list_failing(
        self, script: str, plan: swap.Plan, names: Sequence[str]
    ) -> Collection[str] | None:
        """With no script, run the step's whole command."""
        if not self._left or time.monotonic() > self._deadline:
            return None
        self._left -= 1
        try:
            run = self._run_once(script, plan)
        except UserError:  # The files can't be swapped.
            return None
        if run.passed and not script and plan == self._plan:
            self._green = run
        if run.passed or names_every_failure(run):
            return run.report.failing
        return (UNNAMED,) if UNNAMED in names and run.outcome == "fail" else None

    def _run_once(self, script: str, plan: swap.Plan) -> Run:
        job, step = self._job, self._run.step
        if script:
            key = f"{step}_command"
            loop = job.loop.replace(required_tests={}, ignore_known_failures=False, **{key: script})
            job = job._replace(loop=loop)

        def run() -> Run:
            with RunLog(self._folder / "reruns.log", append=True) as log:
                log.say(f"## A rerun, with{'' if plan == self._plan else 'out'} the change\n")
                return run_step(job, log, step, plan)

        return run_on_old_files(job.root, plan, run)

    @cached_property
    def _old_plan(self) -> swap.Plan | None:
        """Only a loop that proves may swap files."""
        root, loop = self._job.root, self._job.loop
        with suppress(UserError, OSError):
            if loop.can_prove:
                files = LoopCheckpoints(root, loop)
                change = Change(
                    root, files.checkpoints, find_old_tree(root, loop), files.take_snapshot()
                )
                return change.plan_start(loop)
        return None
