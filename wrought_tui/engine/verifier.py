"""The gate: the verifier and then, if it passes, the regression check."""

import os
import time
from functools import partial
from pathlib import Path

from wrought_tui.evidence.oracle import refusal
from wrought_tui.evidence.output import read_output
from wrought_tui.loop.events import RegressionBegan
from wrought_tui.loop.findings import RequiredTests, TestReport
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Outcome, Run, Step
from wrought_tui.loop.words import sentence
from wrought_tui.process.run import ProcessKilled, bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.locks import RunLock
from wrought_tui.system.masking import mask_output

ENVIRONMENT_KEPT = ("PATH", "VIRTUAL_ENV")
_CANNOT_START = (126, 127)
_MAX_NAMES_KEPT = 500


def run_gate(loop_file: LoopFile, loop: Loop, lock: RunLock, folder: Path, summary: str) -> Run:
    """Writes `run.log` in an empty folder. Raises `ProcessKilled` if there is no result."""
    began = time.monotonic()
    with RunLog(folder / capsules.LOG) as log:
        log.say(f"## {loop.kind.log_heading}\n\n{summary or '(none)'}\n")
        run = _run_step(loop_file, loop, lock, log, "verifier")
        if run.passed and loop.regression_command:
            if loop.activity and loop.activity.kind == "iteration":
                loop_file.apply(loop.loop_id, RegressionBegan(loop.activity.serial))
            verifier_line = run.reading.result_line or "exit 0"
            run = _run_step(loop_file, loop, lock, log, "regression").replace(
                verifier_line=verifier_line
            )
    return run.replace(seconds=round(time.monotonic() - began, 2), summary=summary)


def _run_step(loop_file: LoopFile, loop: Loop, lock: RunLock, log: RunLog, step: Step) -> Run:
    script = loop.verifier_command if step == "verifier" else loop.regression_command
    log.say(f"\n## {step.capitalize()} result\n\n$ {script}\n")
    command = Command(bash_argv(script), loop_file.store.root, _environment(loop), loop.timeout)
    try:
        exit_code = run_command(command, lock, log.feed, loop_file.notice_edits)
    except (ProcessKilled, KeyboardInterrupt):
        log.flush()
        log.say("\nVerdict: none. The run was stopped.\n")
        raise
    log.flush()
    output = mask_output(log.output())
    reading = read_output(output, exit_code)
    if log.output_is_long:
        # Some runners' tests are counted line by line, and the middle was not read.
        reading = reading.replace(ran=None)
    if exit_code == 0 and "pytest" in reading.runner and (reading.skipped or "xfailed" in output):
        marked = _marked_as_skipped(loop_file.store.root, loop.bars.get(step, RequiredTests()))
        reading = reading.replace(skipped_names=(*marked, *reading.skipped_names))
    run = _judged(loop, step, reading, exit_code)
    log.say(f"\nVerdict: {sentence(run.verdict)}\n")
    return run


def _marked_as_skipped(root: Path, bar: RequiredTests) -> list[str]:
    from wrought_tui.evidence.skip_marks import find_marked_skips
    from wrought_tui.wrought.documents import read_project_file

    return list(find_marked_skips(bar.once_failing, partial(read_project_file, root)))


def _environment(loop: Loop) -> dict[str, str]:
    replaced = ENVIRONMENT_KEPT if loop.environment else ()
    return {k: v for k, v in os.environ.items() if k not in replaced} | loop.environment


def _judged(loop: Loop, step: Step, reading: TestReport, exit_code: int | None) -> Run:
    outcome: Outcome
    cause = ""
    if exit_code is None:
        # How far a run got before it was killed is chance, so it is no part of the signature.
        outcome, cause = "timeout", f"timed out after {loop.timeout:g} s"
        reading = reading.replace(signature=_signature_of(f"{step} timed out"))
    elif exit_code:
        outcome = "cannot_start" if exit_code in _CANNOT_START else "fail"
    elif cause := refusal(reading, loop.bars.get(step, RequiredTests())) or "":
        outcome = "refused"
        reading = reading.replace(signature=_signature_of(cause))
    else:
        outcome = "pass"
    reading = reading.replace(
        failures=reading.failures[:_MAX_NAMES_KEPT],
        skipped_names=reading.skipped_names[:_MAX_NAMES_KEPT],
    )
    return Run(outcome=outcome, step=step, exit_code=exit_code, reading=reading, cause=cause)


def _signature_of(cause: str) -> str:
    return read_output(f"error: {cause}", 1).signature
