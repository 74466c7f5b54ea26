"""Runs the second tests on the old and the new code. They lie in the worktree only meanwhile."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from wrought_tui.engine.checkpointing import LoopCheckpoints, find_old_tree, list_reports
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.change import Change
from wrought_tui.engine.grading.old_files import run_on_old_files
from wrought_tui.engine.grading.step import run_step
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.change.second_tests import Definition, choose_path, find_test, list_tests
from wrought_tui.evidence.selection import name_runner, select_files, select_tests
from wrought_tui.loop.proof import SecondTests
from wrought_tui.loop.results import Run
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.second_tests import FILES, Failure
from wrought_tui.system import swap
from wrought_tui.system.files import write_atomically
from wrought_tui.system.masking import sanitize

_RERUNS = 3
_MIN_SECONDS = 30
_PATIENCE = 10
_MAX_SOURCE = 2000
# A runner's cache would keep their names or their source where the fixer can read them.
_OWN_CACHE = """second_cache=$(mktemp -d); trap 'rm -rf "$second_cache"' EXIT\n"""
_CACHE_SETTINGS = {
    "pytest": 'export PYTEST_ADDOPTS="$PYTEST_ADDOPTS -o cache_dir=$second_cache"\n',
    **dict.fromkeys(("jest", "vitest", "npm test"), 'export TMPDIR="$second_cache"\n'),
}


class Findings(NamedTuple):
    counts: SecondTests
    failures: list[Failure]


class Trial:
    def __init__(self, job: Job, passed: Run, folder: Path) -> None:
        seconds = passed.verifier_seconds or passed.seconds or 0
        limit = min(job.loop.timeout, max(_MIN_SECONDS, round(_PATIENCE * seconds)))
        self._job = job._replace(
            loop=job.loop.replace(required_tests={}, timeout=limit), bypass_caches=True
        )
        self._folder = folder
        self._files = LoopCheckpoints(job.root, job.loop)
        self._change = self._compare(find_old_tree(job.root, job.loop), self._files.tree)

    def run(self, paths: tuple[str, ...]) -> Findings:
        (self._folder / capsules.LOG).unlink(missing_ok=True)
        with RunLog(self._folder / capsules.LOG) as log:
            found = [self._try_file(path, log) for path in paths]
            if first := self._clear_away():
                # What they don't write a second time was the operator's edit.
                try:
                    for path in paths:
                        self._try_file(path, log)
                finally:
                    again = self._clear_away()
                    self._replace({path: first[path] for path in first.keys() - again.keys()})
        keys = ("passed", "failed", "failed_before", "set_aside")
        totals = {key: sum(getattr(one.counts, key) for one in found) for key in keys}
        failures = [failure for one in found for failure in one.failures]
        return Findings(SecondTests.model_validate(totals), failures)

    def _try_file(self, path: str, log: RunLog) -> Findings:
        data = (self._folder / FILES / path).read_bytes()
        tests = list_tests(path, data.decode(errors="replace"))
        place = choose_path(
            path, lambda p: p in self._change.statuses or os.path.lexists(self._job.root / p)
        )
        job = self._select(place, tests)
        plan = {place: swap.FileState(stat.S_IFREG | 0o644, data)}
        old = self._run(job, log, "without", {**self._change.plan_start(job.loop), **plan})
        new = self._run(job, log, "with", plan)
        total = new.report.ran or len(tests) or 1
        if new.outcome == "timeout" and old.outcome != "timeout":
            return Findings(
                SecondTests(failed=1), [Failure(name=path, reason="It hangs.", path=path)]
            )
        if not _is_collected(new):
            return Findings(SecondTests(set_aside=len(tests) or 1), [])
        steady = failing = _name_failing(new)
        for _ in range(_RERUNS):
            if steady and _is_collected(again := self._run(job, log, "with", plan)):
                steady = steady & _name_failing(again)
        passed = max(0, total - len(failing))
        before = len(_name_failing(old) - failing) if _is_collected(old) else passed
        counts = SecondTests(
            passed=passed,
            failed=len(steady),
            failed_before=min(before, passed),
            set_aside=len(failing - steady),
        )
        first = {_fold(failure.name): failure for failure in reversed(new.report.failures)}
        failures = [
            f for f in new.report.failures if f is first[n := _fold(f.name)] and n in steady
        ]
        return Findings(counts, [_describe(f.name, f.reason, path, tests) for f in failures])

    def _select(self, place: str, tests: list[Definition]) -> Job:
        loop = self._job.loop
        script = select_files(loop.verifier_command, [place]) or "exit 127"
        if name_runner(script) == "go test":  # It runs whole packages.
            script = select_tests(script, [test.title for test in tests]) or script
        if setting := _CACHE_SETTINGS.get(name_runner(script)):
            script = _OWN_CACHE + setting + script
        return self._job._replace(loop=loop.replace(verifier_command=script))

    def _run(self, job: Job, log: RunLog, side: str, plan: swap.Plan) -> Run:
        log.say(f"## Second tests, {side} the fix\n")
        try:
            return run_on_old_files(job.root, lambda: run_step(job, log, "verifier", plan))
        finally:
            swap.drop_bytecode(job.root, plan)

    def _compare(self, old: str, new: str) -> Change:
        return Change(self._job.root, self._files.checkpoints, old, new)

    def _clear_away(self) -> swap.Plan:
        """Undo and return what was written meanwhile. A snapshot or report would give them away."""
        root, tree = self._job.root, self._files.take_snapshot()
        for report in list_reports(root, self._job.loop) - self._change.statuses.keys():
            (root / report).unlink(missing_ok=True)
        if tree == self._files.tree:
            return {}
        written = self._compare(self._files.tree, tree)
        states = {path: swap.read_state(root, path) for path in written.statuses}
        for path, state in states.items():
            if state:  # A kill must not lose an edit of the operator's.
                write_atomically(self._folder / "left" / path, state.data, mode=0o600)
        self._replace(written.plan_undo(states))
        return states

    def _replace(self, plan: swap.Plan) -> None:
        if plan:
            with swap.replace_files(self._job.root, plan, self._folder / "undo.json"):
                pass


def _is_collected(run: Run) -> bool:
    report = run.report
    return run.passed or (
        run.outcome == "fail" and bool(report.failing) and not report.unnamed_failures
    )


def _name_failing(run: Run) -> set[str]:
    return set(map(_fold, run.report.failing))


def _fold(name: str) -> str:
    """Go gives no totals, so its tests are counted by their definitions, without subtests."""
    title = find_title(name)
    return (
        name[: name.index(f"{title}/") + len(title)]
        if title.startswith("Test") and f"{title}/" in name
        else name
    )


def _describe(name: str, reason: str, path: str, tests: list[Definition]) -> Failure:
    test = find_test(name, tests) or Definition("", 0, "")
    source = sanitize(test.source, _MAX_SOURCE)
    return Failure(name=name, reason=reason, path=path, line=test.line, source=source)
