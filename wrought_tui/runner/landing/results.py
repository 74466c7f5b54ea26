"""Remembers which commands have passed on which tree, so that none is run there twice."""

import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from wrought_tui.loop.results import Run, Step, TestReport
from wrought_tui.loop.state import Loop
from wrought_tui.store.layout import digest
from wrought_tui.store.tasks import find_tasks_folder
from wrought_tui.system.files import write_atomically
from wrought_tui.task.state import Task


def forget_results(project: Path) -> None:
    shutil.rmtree(_locate(project), ignore_errors=True)


def _locate(project: Path) -> Path:
    return find_tasks_folder(project) / ".passed"


class Result:
    """Losing one costs only a run, so a damaged one reads as none."""

    def __init__(self, task: Task, loop: Loop, step: Step, tree: str, name: str) -> None:
        """`name` is that of the task, if its commands go by it."""
        key = "\0".join((tree, step, loop.command_of(step), loop.junit, task.spec.setup, name))
        self._path = _locate(Path(task.project)) / digest(key.encode(errors="replace"))

    def read(self) -> Run | None:
        """Return it as a baseline, which fails if known failures were set aside."""
        with suppress(OSError, ValidationError):
            return Run.model_validate_json(self._path.read_bytes())
        return None

    def write(self, run: Run) -> None:
        known = tuple(f.replace(reason="") for f in run.report.failures if f.name not in run.flaky)
        report = TestReport(failures=known, ran=run.report.ran)
        kept = Run(outcome="fail" if known else "pass", step=run.step, report=report)
        write_atomically(self._path, kept.model_dump_json().encode(), sync=False)
