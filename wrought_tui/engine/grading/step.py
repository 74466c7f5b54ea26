"""Runs one of a loop's commands, reads its output, and judges it."""

import re
import time
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.ports import run_undisturbed
from wrought_tui.errors import UserError
from wrought_tui.evidence.output import blame_ending, read_output
from wrought_tui.evidence.output.missing_runner import find_missing_runner
from wrought_tui.loop import chains, commands
from wrought_tui.loop.guards.output import judge
from wrought_tui.loop.results import Run, Step, TestReport
from wrought_tui.process.run import ProcessKilled, bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.store.environment import build_environment, bypass_caches
from wrought_tui.store.run_log import RunLog
from wrought_tui.system import swap
from wrought_tui.system.masking import mask_output
from wrought_tui.text import join_names, to_sentence

if TYPE_CHECKING:
    from wrought_tui.engine.grading.junit_files import JunitFiles

_MAX_NAMES_KEPT = 500
NO_SWAP: swap.Plan = {}


def run_step(job: Job, log: RunLog, step: Step, plan: swap.Plan = NO_SWAP) -> Run:
    loop, began = job.loop, time.monotonic()
    script = loop.command_of(step)
    log.open_step(step, script)
    variables, missing = build_environment(job.root, loop)
    if job.bypass_caches:
        script, variables = commands.force_rerun(script), bypass_caches(variables)
    excuses = step == "regression" and bool(loop.ignore_known_failures or loop.task)
    argv = bash_argv(chains.run_every_step(script) if excuses else script)
    command = bare = Command(argv, job.root, variables, loop.timeout)
    if loop.task or loop.session.is_confined:
        try:
            command, missing = _confine(job, command, missing)
        except UserError as error:
            log.close_step(f"none. {error}")
            return Run(outcome="cannot_start", step=step, cause=str(error).rstrip("."))
    if missing := tuple(name for name in missing if name not in loop.waived_variables):
        cause = f"the baseline had {join_names(missing)}, which the agent's client lacks"
        log.close_step(f"none, since {cause}.")
        return Run(outcome="cannot_start", step=step, cause=cause, missing_variables=missing)
    junit = _watch_junit(job)
    try:
        exit_code = run_undisturbed(job, log, partial(_run_swapped, job, command, log, plan))
    except (ProcessKilled, KeyboardInterrupt):
        log.flush()
        log.close_step("none. The run was stopped.")
        raise
    log.flush()
    once_failing = loop.required_in(step).once_failing
    report = _read_report(job.root, log, exit_code, once_failing)
    if junit and exit_code is not None:
        report = junit.read_results(report, exit_code, required=step == "verifier")
    if exit_code and report.passed is None and report.runner == "unknown":
        report = report.replace(missing_runner=find_missing_runner(log.output(), script))
    if exit_code and command is not bare:
        from wrought_tui.sandbox import find_start_error

        report = report.replace(
            missing_runner=find_start_error(exit_code, log.output()) or report.missing_runner
        )
    if exit_code and excuses:
        report = _count_other_steps(job, report, log, exit_code)
    if exit_code and commands.fails_fast(script):
        report = report.replace(stopped_early=True)
    run = judge(loop, step, exit_code, report)
    report = run.report
    if report.junit_fault:
        run = run.replace(warnings=(to_sentence(report.junit_fault),))
    if report.lists_every_test:
        listed = {*report.passed_names, *report.skipped_names, *report.failing}
        run = run.replace(missing_tests=tuple(name for name in once_failing if name not in listed))
    log.close_step(to_sentence(run.verdict))
    report = report.replace(
        excerpt=_shorten_paths(report.excerpt, job.root),
        failures=report.failures[:_MAX_NAMES_KEPT],
        skipped_names=report.skipped_names[:_MAX_NAMES_KEPT],
        passed_names=tuple(sorted({*report.passed_names} & {*once_failing}))[:_MAX_NAMES_KEPT],
    )
    return sign_cause(run.replace(report=report, seconds=round(time.monotonic() - began, 2)))


def _count_other_steps(job: Job, report: TestReport, log: RunLog, exit_code: int) -> TestReport:
    """Keep the known failures from excusing another command of the regression check."""
    if exit_code == chains.OTHER_FAILURE:
        if {*report.failing} <= {*job.loop.known_failures}:
            report = blame_ending(report, log.output(), exit_code)
    elif not chains.may_hide_a_step(job.loop.regression_command):
        return report
    return report.replace(unnamed_failures=report.unnamed_failures + 1)


def _confine(
    job: Job, command: Command, missing: tuple[str, ...]
) -> tuple[Command, tuple[str, ...]]:
    """A secret that the command would not get is not missing."""
    # Not at the top: most stops confine nothing.
    from wrought_tui.engine.confinement import confine_for_loop, find_allow

    if allow := find_allow(job.root, job.loop):
        missing = tuple(name for name in missing if name in allow.secrets)
    return (job.confine or partial(confine_for_loop, job.loop))(command), missing


def _shorten_paths(text: str, root: Path) -> str:
    """Make the project's paths relative. In a test's `[id]`, a path is part of the name."""
    return re.sub(rf"(?<![\w./~\[-])(?:file://)?{re.escape(str(root))}/(?=[\w.])", "", text)


def _watch_junit(job: Job) -> "JunitFiles | None":
    if not job.loop.junit:
        return None
    from wrought_tui.engine.grading.junit_files import JunitFiles

    return JunitFiles(job.root, job.loop.junit)


def _run_swapped(job: Job, command: Command, log: RunLog, plan: swap.Plan) -> int | None:
    if not plan:
        return run_command(command, job.lock, log.feed, job.tick)
    try:
        # The journal comes first, so that whoever recovers it also frees the index.
        setting = partial(swap.stage, job.root, swap.write_journal(job.root, plan))
        with swap.hold_index(job.root, command.env["PATH"]) as path:
            command = command._replace(setting=setting, env={**command.env, "PATH": path})
            exit_code = run_command(command, job.lock, log.feed, job.tick)
    finally:
        swap.put_back(job.root)  # The supervisor has done so, unless it was killed.
    log.flush()
    if exit_code and swap.index_lock.is_blamed(job.root, log.output()):
        raise UserError("the verifier needs git's index, and runs a git that is not on its PATH")
    return exit_code


def _read_report(
    root: Path, log: RunLog, exit_code: int | None, once_failing: tuple[str, ...]
) -> TestReport:
    output = mask_output(log.output())
    report = read_output(output, exit_code, str(root.resolve()))
    if log.output_is_long:
        # Some runners' tests are counted line by line, and the middle was not read.
        report = report.replace(ran=None, stopped_early=exit_code != 0)
    may_hide_skips = (
        report.skipped != 0 or "xfailed" in output or not report.result_line[:1].isdigit()
    )
    if may_hide_skips and any(".py::" in name for name in once_failing):
        from wrought_tui.evidence.change.skip_marks import find_marked_skips
        from wrought_tui.interop.documents import read_project_file

        marked = find_marked_skips(once_failing, partial(read_project_file, root))
        report = report.replace(skipped_names=(*marked, *report.skipped_names))
    return report


def sign_cause(run: Run) -> Run:
    """Sign a refusal by its cause. So is a timeout, since how far it got is chance."""
    if run.outcome not in ("refused", "timeout"):
        return run
    cause = f"{run.step} timed out" if run.exit_code is None else run.cause
    signature = read_output(f"error: {cause}", 1).signature
    return run.replace(report=run.report.replace(signature=signature))
