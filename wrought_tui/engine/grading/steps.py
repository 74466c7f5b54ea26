"""This module runs a loop's steps: the verifier and then, if it passes, the regression check."""

import re
import time
from functools import partial
from pathlib import Path

from wrought_tui.engine.grading import Job
from wrought_tui.evidence.output import read_output
from wrought_tui.loop import guards
from wrought_tui.loop.events import RegressionBegan
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.results import Run, Step, TestReport
from wrought_tui.loop.state import ENVIRONMENT_KEPT, Loop
from wrought_tui.process.run import ProcessKilled, bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.environment import read_users_environment
from wrought_tui.system.masking import mask_output
from wrought_tui.text import to_sentence

_MAX_NAMES_KEPT = 500
# Most runners don't say that such a flag has cut the run short.
_FAIL_FAST = r"\s--?(?:bail|fail-?fast)\b|unittest\b.*\s-f\b"


def run_steps(job: Job, folder: Path, summary: str) -> Run:
    """Write `run.log` in an empty folder. Raise `ProcessKilled` if there is no result."""
    loop, began = job.loop, time.monotonic()
    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {loop.preset.log_heading}\n\n{summary or '(none)'}\n")
        run = _run_step(job, log, "verifier")
        if run.passed and loop.regression_command:
            if loop.phase is Phase.VERIFYING:
                job.report(RegressionBegan)
            verifier_line = run.report.result_line or "exit 0"
            run = _run_step(job, log, "regression").replace(verifier_line=verifier_line)
    return run.replace(seconds=round(time.monotonic() - began, 2), summary=summary)


def _run_step(job: Job, log: RunLog, step: Step) -> Run:
    loop = job.loop
    script = loop.verifier_command if step == "verifier" else loop.regression_command
    log.say(f"\n## {step.capitalize()} result\n\n$ {script}\n")
    command = Command(bash_argv(script), job.root, _build_environment(loop), loop.timeout)
    try:
        exit_code = run_command(command, job.lock, log.feed, job.loop_file.notice_edits)
    except (ProcessKilled, KeyboardInterrupt):
        log.flush()
        log.say("\nVerdict: none. The run was stopped.\n")
        raise
    log.flush()
    once_failing = loop.required_in(step).once_failing
    report = _read_report(job.root, log, exit_code, once_failing)
    if exit_code and re.search(_FAIL_FAST, script):
        report = report.replace(stopped_early=True)
    run = guards.judge(loop, step, exit_code, report)
    log.say(f"\nVerdict: {to_sentence(run.verdict)}\n")
    if run.cause:
        # How far a run got before it was killed is chance, so only the cause is signed.
        cause = f"{step} timed out" if exit_code is None else run.cause
        report = report.replace(signature=read_output(f"error: {cause}", 1).signature)
    report = report.replace(
        failures=report.failures[:_MAX_NAMES_KEPT],
        skipped_names=report.skipped_names[:_MAX_NAMES_KEPT],
        passed_names=tuple(sorted({*report.passed_names} & {*once_failing}))[:_MAX_NAMES_KEPT],
    )
    return run.replace(report=report)


def _read_report(
    root: Path, log: RunLog, exit_code: int | None, once_failing: tuple[str, ...]
) -> TestReport:
    output = mask_output(log.output())
    report = read_output(output, exit_code)
    if log.output_is_long:
        # Some runners' tests are counted line by line, and the middle was not read.
        report = report.replace(ran=None)
    may_hide_skips = (
        report.skipped != 0 or "xfailed" in output or not report.result_line[:1].isdigit()
    )
    if may_hide_skips and any(".py::" in name for name in once_failing):
        from wrought_tui.evidence.skip_marks import find_marked_skips
        from wrought_tui.wrought.documents import read_project_file

        marked = find_marked_skips(once_failing, partial(read_project_file, root))
        report = report.replace(skipped_names=(*marked, *report.skipped_names))
    return report


def _build_environment(loop: Loop) -> dict[str, str]:
    replaced = ENVIRONMENT_KEPT if loop.environment else ()
    return {
        k: v for k, v in read_users_environment().items() if k not in replaced
    } | loop.environment
