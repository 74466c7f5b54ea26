"""Compares a red baseline with an unconfined run, so that no agent fights the sandbox all night."""

import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial, reduce
from pathlib import Path

from wrought_tui.engine.confinement import confine_for_task, is_confined
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.steps import run_one_step
from wrought_tui.errors import UserError
from wrought_tui.git.command import repository_top
from wrought_tui.loop.results import Run, Step, TestResult
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled
from wrought_tui.runner.worker.baselines import SharedBaselines
from wrought_tui.sandbox.allow import needs_config
from wrought_tui.sandbox.ports import list_listening_ports
from wrought_tui.sandbox.toolchains import is_too_wide
from wrought_tui.store import capsules
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system.files import read_foreign_text, write_atomically
from wrought_tui.task.reasons import NeedsAllow
from wrought_tui.task.spec import Allow
from wrought_tui.task.state import Task

_WHOLE_COMMAND = ""
_MOST_PATHS = 30
_CONFIRMATIONS = 3


def compare_baselines(
    files: TaskFiles, task: Task, loop: Loop, shared: SharedBaselines
) -> NeedsAllow | None:
    """Return what it needs if a test keeps failing only when it is confined."""
    # Ignored files outlast a fresh checkout, so a worktree that has held others' code stays so.
    mark = files.sandbox / "held-imported-code"
    if task.imported:
        write_atomically(mark, b"")
    if task.launched or mark.exists() or not is_confined(task):
        return None
    baselines: dict[Step, Run | None] = {
        "verifier": loop.baseline and _restore_excused(loop.baseline),
        "regression": loop.regression_baseline,
    }
    for step, baseline in baselines.items():
        if not baseline or baseline.passed:
            continue
        if reason := _Comparison(files, task, loop, step).find_need(baseline, shared):
            return reason
    return None


def _restore_excused(run: Run) -> Run:
    """A test that only the sandbox breaks would check nothing all night."""
    if not run.excused:
        return run
    failures = tuple(TestResult(name=name) for name in run.excused)
    return run.replace(outcome="fail", report=run.report.replace(failures=failures))


def find_losses(confined: Run, free: Run) -> set[str]:
    """Return the tests that fail only when confined."""
    if confined.passed or free.outcome in ("timeout", "cannot_start"):
        return set()
    if names := {*confined.report.failing} - {*free.report.failing}:
        return names if free.passed or free.report.failures else set()
    got_less_far = confined.outcome in ("timeout", "cannot_start") or (
        free.report.failures and not confined.report.failures
    )
    return {_WHOLE_COMMAND} if free.passed or got_less_far else set()


def narrow(
    suffices: Callable[[tuple[Allow, ...]], bool],
    suspects: Sequence[Allow],
    kept: tuple[Allow, ...] = (),
) -> tuple[Allow, ...]:
    """Bisect suspects that suffice together down to those that are needed. Earlier ones win."""
    if suffices(kept):
        return ()
    if len(suspects) == 1:
        return tuple(suspects)
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    needed = narrow(suffices, second, (*kept, *first))
    return (*narrow(suffices, first, (*kept, *needed)), *needed)


class _Comparison:
    def __init__(self, files: TaskFiles, task: Task, loop: Loop, step: Step) -> None:
        self._files, self._task, self._step = files, task, step
        self._folder = files.folder / "comparison"
        loop = loop.replace(baseline=None, regression_baseline=None)
        self._job = Job(
            locate_project(task), loop, files.process_lock, self._folder, lambda _: None
        )
        self._checkout = repository_top(Path(task.project)) or Path(task.project)

    def find_need(self, baseline: Run, shared: SharedBaselines) -> NeedsAllow | None:
        self._job.lock.acquire()
        try:
            return self._compare(baseline, shared)
        except ProcessKilled:
            raise UserError("The baseline was stopped.") from None
        finally:
            self._job.lock.release()

    def _compare(self, baseline: Run, shared: SharedBaselines) -> NeedsAllow | None:
        free = shared.take_unconfined(self._job, self._step, partial(self._run, None))
        lost = find_losses(baseline, free)
        suspects: tuple[Allow, ...] = ()
        for _ in range(_CONFIRMATIONS):  # A flaky test is not the sandbox's fault.
            if not (lost := lost and lost & find_losses(self._run(Allow()), free)):
                return None
            suspects = tuple(self._list_suspects(read_foreign_text(self._folder / capsules.LOG)))
            if not (lost := lost & find_losses(baseline, self._run(None))):
                return None

        @cache
        def suffices(extra: tuple[Allow, ...]) -> bool:
            return bool(extra) and not lost & find_losses(self._run(_join(extra)), free)

        reason = NeedsAllow(step=self._step, tests=tuple(sorted(lost - {_WHOLE_COMMAND})))
        if not suffices(suspects):
            return reason
        needed, had = _join(narrow(suffices, suspects)), self._task.spec.allow
        if self._keep_listable(needed) != needed:
            return reason.replace(allow=had.add(needed), is_for_config=True)
        return reason.replace(allow=self._keep_listable(had).add(needed))

    def _keep_listable(self, allow: Allow) -> Allow:
        def keep(paths: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(path for path in paths if not needs_config(path, self._checkout))

        return allow.replace(read=keep(allow.read), write=keep(allow.write))

    def _run(self, extra: Allow | None) -> Run:
        """None runs it unconfined."""
        task = self._task
        if extra is None:
            task = task.replace(launch=task.launch.replace(confine=False))
        else:
            task = task.replace(spec=task.spec.replace(allow=task.spec.allow.add(extra)))
        confine = partial(confine_for_task, task, role="tests")
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        return run_one_step(self._job._replace(confine=confine), self._folder, self._step)

    def _list_suspects(self, output: str) -> Iterator[Allow]:
        """List what confinement withholds, the narrowest first."""
        ports = sorted(list_listening_ports(), key=lambda port: (str(port) not in output, port))
        yield from (Allow(ports=(port,)) for port in ports)
        yield from (Allow(secrets=(name,)) for name in self._task.launch.secrets)
        output = output.replace(str(self._files.sandbox / "home"), str(Path.home()))
        named = dict.fromkeys(map(os.path.normpath, re.findall(r"(?<![\w./])/[\w.+@/-]+", output)))
        nearest = (path if os.path.exists(path) else os.path.dirname(path) for path in named)
        paths = [path for path in dict.fromkeys(nearest) if self._may_suggest(path)][-_MOST_PATHS:]
        yield from (Allow(read=(path,)) for path in paths)
        yield from (Allow(write=(path,)) for path in paths)
        yield Allow(network=True)

    def _may_suggest(self, path: str) -> bool:
        is_its_own = path.startswith(
            (self._task.worktree, "/dev", "/proc", "/usr/", "/bin", "/lib")
        )
        return os.path.exists(path) and not (is_its_own or is_too_wide(Path(path), self._checkout))


def _join(parts: Sequence[Allow]) -> Allow:
    return reduce(Allow.add, parts, Allow())
