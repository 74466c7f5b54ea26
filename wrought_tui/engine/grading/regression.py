"""The regression check that a verifier gives by default, and its baseline."""

import os
from collections.abc import Callable
from pathlib import Path

from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import Share, run_baseline_steps
from wrought_tui.evidence import selection
from wrought_tui.loop.compare import explain_unknown_failures
from wrought_tui.loop.events import BaselineFinished
from wrought_tui.loop.results import Run, Step
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.system import swap
from wrought_tui.system.files import read_foreign_text


def derive_regression(root: Path, verifier: str) -> str:
    return selection.widen(
        verifier, lambda path: os.path.isdir(root / path), lambda path: os.path.isfile(root / path)
    )


def set_regression(root: Path, loop: Loop, given: str | None) -> Loop:
    """None stands for the default."""
    command = derive_regression(root, loop.verifier_command) if given is None else given
    return loop.replace(
        regression_command=command,
        regression_derived=given is None,
        ignore_known_failures=loop.ignore_known_failures or bool(command and given is None),
        verifier_is_suite=selection.runs_whole_suite(loop.verifier_command),
    )


def take_baseline(
    job: Job, folder: Path, plan: swap.Plan, share: Share | None = None
) -> BaselineFinished:
    """A derived check goes on without the files that don't load, which would hide the rest."""
    first = run_baseline_steps(job, folder, plan, share)
    run = first.regression
    if not (job.loop.regression_derived and run and explain_unknown_failures(run)):
        return first
    output = f"{read_foreign_text(folder / capsules.LOG)}\n{run.report.excerpt}"
    command = selection.skip_unloaded(job.loop.regression_command, run.report.runner, output)
    if not command:
        return first

    def reuse_verifier(job: Job, log: RunLog, step: Step, make: Callable[[], Run]) -> Run:
        if step == "verifier":
            return first.run
        return share(job, log, step, make) if share else make()

    job = job._replace(loop=job.loop.replace(regression_command=command))
    again = run_baseline_steps(job, capsules.make_empty(folder / "again"), plan, reuse_verifier)
    return first._replace(regression=again.regression, regression_command=command)
