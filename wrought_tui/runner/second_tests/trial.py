"""Runs the second tests on the old and the new code, in their own folder."""

import os
import stat
from typing import NamedTuple

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.grading import Job
from wrought_tui.engine.grading.change import Change
from wrought_tui.engine.grading.step import run_step
from wrought_tui.errors import UserError
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.change.second_tests import Definition, choose_path, find_test, list_tests
from wrought_tui.evidence.selection import name_runner, select_files, select_tests
from wrought_tui.loop.proof import SecondTests
from wrought_tui.loop.results import Run
from wrought_tui.runner.branch import split_work
from wrought_tui.runner.second_tests.folder import WritersFolder
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.second_tests import FILES, Failure
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system import swap
from wrought_tui.system.masking import sanitize

_RERUNS = 3
_MIN_SECONDS = 30
_PATIENCE = 10
_MAX_SOURCE = 2000
# A runner would keep their names or their source in the temporary folder, which the fixer shares.
_OWN_CACHE = """second_cache=$(mktemp -d); trap 'rm -rf "$second_cache"' EXIT\n"""
_CACHE_SETTINGS = {
    "pytest": 'export PYTEST_DEBUG_TEMPROOT="$second_cache"\n',
    **dict.fromkeys(("jest", "vitest", "npm test"), 'export TMPDIR="$second_cache"\n'),
}


class Findings(NamedTuple):
    counts: SecondTests
    failures: list[Failure]


class Trial:
    def __init__(self, files: TaskFiles, place: WritersFolder, job: Job, passed: Run) -> None:
        """`place` holds the starting code. The worktree is not touched."""
        loop = job.loop
        self._job = job._replace(
            root=place.root, loop=loop.replace(required_tests={}), bypass_caches=True
        )
        self._place, self._folder = place, files.second_tests
        work, _ = split_work(files, files.read(), loop, passed.tree)
        checkpoints = LoopCheckpoints(job.root, loop).checkpoints
        self._fix = Change(job.root, checkpoints, passed.tree, loop.start_tree).plan_undo(work)

    def run(self, paths: tuple[str, ...]) -> Findings:
        before = swap.overwrite(self._place.root, self._fix)
        # A new script that a command names stays.
        start = {p: old for p, old in before.items() if old or p not in self._job.loop.commands}
        if fault := self._place.set_up():
            raise UserError(fault)
        (self._folder / capsules.LOG).unlink(missing_ok=True)
        with RunLog(self._folder / capsules.LOG) as log:
            found = [self._try_file(path, start, log) for path in paths]
        keys = ("passed", "failed", "failed_before", "set_aside")
        totals = {key: sum(getattr(one.counts, key) for one in found) for key in keys}
        failures = [failure for one in found for failure in one.failures]
        return Findings(SecondTests.model_validate(totals), failures)

    def _try_file(self, path: str, start: swap.Plan, log: RunLog) -> Findings:
        data = (self._folder / FILES / path).read_bytes()
        tests = list_tests(path, data.decode(errors="replace"))
        place = choose_path(path, lambda p: p in self._fix or os.path.lexists(self._job.root / p))
        job = self._select(place, tests)
        plan = {place: swap.FileState(stat.S_IFREG | 0o644, data)}
        new = self._run(job, log, "with", plan)  # It may have to build everything first.
        seconds = 0 if new.outcome == "timeout" else new.seconds or 0
        limit = min(job.loop.timeout, max(_MIN_SECONDS, round(_PATIENCE * seconds)))
        job = job._replace(loop=job.loop.replace(timeout=limit))
        old = self._run(job, log, "without", {**start, **plan})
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
        before = swap.overwrite(job.root, plan)
        run = run_step(job, log, "verifier")
        swap.overwrite(job.root, before)
        return run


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
