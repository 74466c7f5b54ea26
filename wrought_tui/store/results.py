"""The run behind a row of the history."""

from pathlib import Path

from wrought_tui.evidence.output import read_output
from wrought_tui.loop.runs import Iteration, Run
from wrought_tui.store import capsules
from wrought_tui.system.masking import mask_output

_LOG_BYTES_READ = 1_000_000


def run_in(loops_capsules: Path, row: Iteration) -> Run | None:
    """None for a cancel, or if the capsule is gone. wrought kept only a log, which is read anew."""
    if row.result == "cancelled":
        return None
    folder = loops_capsules / f"iter_{row.iteration}"
    if run := capsules.read_result(folder):
        return run
    if not (output := capsules.read_tail(folder / capsules.LOG, _LOG_BYTES_READ)):
        return None
    reading = read_output(mask_output(output), row.exit_code)
    return Run(outcome=row.result, exit_code=row.exit_code, reading=reading)
