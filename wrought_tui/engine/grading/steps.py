"""A loop's steps: the verifier and then, if it passes, the regression check."""

import time
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.step import NO_SWAP, run_step
from wrought_tui.loop.compare import names_every_failure
from wrought_tui.loop.events import BaselineFinished, StepBegan
from wrought_tui.loop.proof import CHECK_TITLES, CheckName
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.system import swap
from wrought_tui.text import join_names, strip_controls

Share = Callable[[Job, RunLog, Step, Callable[[], Run]], Run]
"""Makes a step's run, or takes over one that another task has made."""


def run_steps(job: Job, folder: Path, summary: str) -> Run:
    """Write `run.log` in an empty folder. Raise `ProcessKilled` if there is no result."""
    began = time.monotonic()
    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {job.loop.preset.log_heading}\n\n{summary or '(none)'}\n")
        run = run_step(job, log, "verifier")
        run = _excuse_flaky(job, log, run, NO_SWAP, job.loop.required_in("verifier").once_failing)
        if run.passed and job.loop.regression_command:
            job.report(partial(StepBegan, step="regression"))
            run = _run_regression(job, log, run)
    return run.replace(seconds=round(time.monotonic() - began, 2), summary=summary)


def run_check(
    job: Job,
    folder: Path,
    name: CheckName,
    plan: swap.Plan,
    witnesses: Collection[str] = (),
) -> Run:
    """Run one of the proof's checks. `witnesses` are the tests that failed without the fix."""
    job, began = job._replace(loop=job.loop.replace(required_tests={})), time.monotonic()
    with RunLog(folder / capsules.LOG) as log:
        swapped = "".join(f"Swapped: {strip_controls(path)}\n" for path in plan)
        log.say(f"## {CHECK_TITLES[name]}\n\n{swapped}")
        run = run_step(job, log, "verifier", plan)
        if name == "original_tests" or witnesses:
            run = _excuse_flaky(job, log, run, plan, witnesses)
        both = name == "original_tests" and job.loop.regression_command
        if both and (run.passed or run.found_no_tests):
            run = _run_regression(job, log, run, plan)
    return run.replace(seconds=round(time.monotonic() - began, 2))


def run_one_step(job: Job, folder: Path, step: Step) -> Run:
    """Run one of the loop's commands by itself, as `land` does on a merged commit."""
    with RunLog(folder / capsules.LOG) as log:
        return run_step(job._replace(loop=job.loop.replace(required_tests={})), log, step)


def excuse_flaky_step(job: Job, folder: Path, run: Run, must_pass: Collection[str]) -> Run:
    """Rerun what newly failed in `run_one_step`."""
    job = job._replace(loop=job.loop.replace(required_tests={}))
    with RunLog(folder / capsules.LOG, append=True) as log:
        return _excuse_flaky(job, log, run, NO_SWAP, must_pass)


def run_baseline_steps(
    job: Job, folder: Path, plan: swap.Plan = NO_SWAP, share: Share | None = None
) -> BaselineFinished:
    """Run both commands, each whatever the other does."""
    loop, began = job.loop, time.monotonic()

    def take(step: Step) -> Run:
        make = partial(_run_baseline_step, job, log, step, plan)
        return share(job, log, step, make) if share else make()

    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {loop.preset.log_heading}\n\n(the baseline, before any fix)\n")
        run = take("verifier")
        run = run.replace(tree=loop.start_tree, seconds=round(time.monotonic() - began, 2))
        regression = take("regression") if loop.regression_command else None
    capsules.write_result(folder, run)
    return BaselineFinished(loop.activities, run, regression)


def _run_baseline_step(job: Job, log: RunLog, step: Step, plan: swap.Plan) -> Run:
    run = run_step(job, log, step, plan)
    is_excused = step == "regression" and job.loop.ignore_known_failures
    if not (is_excused and names_every_failure(run)):
        return run
    from wrought_tui.engine.grading.reruns import Reruns

    job = job._replace(loop=job.loop.replace(regression_baseline=None))
    return Reruns(job, log.path.parent, run, plan).drop_flaky()


def _run_regression(job: Job, log: RunLog, verified: Run, plan: swap.Plan = NO_SWAP) -> Run:
    run = run_step(job, log, "regression", plan)
    earlier = job.unexplained
    if (
        run.passed
        and earlier
        and earlier.step == "regression"
        and not plan
        and _list_new_failures(job.loop, earlier)
    ):
        run = earlier  # A second try must not hide what the first one saw.
    run = _excuse_flaky(job, log, run, plan, ())
    return run.replace(
        verifier_line=verified.report.result_line or "exit 0",
        verifier_ran=verified.report.ran,
        verifier_seconds=verified.seconds,
        excused=verified.excused,
        flaky=tuple(dict.fromkeys(verified.flaky + run.flaky)),
    )


def _excuse_flaky(
    job: Job, log: RunLog, run: Run, plan: swap.Plan, must_pass: Collection[str]
) -> Run:
    """Rerun what newly fails, unless the run would fail whatever that shows."""
    names = _list_new_failures(job.loop, run)
    if not names or not {*names}.isdisjoint(must_pass):
        return run
    from wrought_tui.engine.grading.reruns import Reruns  # Most stops rerun nothing.

    run = Reruns(job, log.path.parent, run, plan).excuse_flaky(names)
    if run.flaky:
        passes = " So this step passes." if run.passed else ""
        log.say(f"Flaky, as reruns.log shows: {join_names(run.flaky)}.{passes}\n")
    return run


def _list_new_failures(loop: Loop, run: Run) -> list[str]:
    if not names_every_failure(run) or run.report.from_checker:
        return []
    if run.step == "verifier":
        # With `--repeat`, the operator has asked for a verifier that never fails.
        return list(run.report.failing) if loop.repeat == 1 and loop.baseline else []
    new = [name for name in run.report.failing if name not in loop.known_failures]
    may_pass = loop.ignore_known_failures or len(new) == len(run.report.failing)
    return new if loop.regression_baseline and may_pass else []
