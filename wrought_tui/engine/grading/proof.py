"""The proof's checks. They run in place, since a copy imports the wrong tree."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.grading import FilesChanged, Job
from wrought_tui.engine.grading.change import Change
from wrought_tui.engine.grading.old_files import run_on_old_files
from wrought_tui.engine.grading.step import sign_cause
from wrought_tui.engine.grading.steps import run_check
from wrought_tui.errors import UserError
from wrought_tui.evidence.change.cosmetic import find_cosmetic_change
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.change.inline_tests import blank_tests
from wrought_tui.evidence.change.scan import FileEdit, ScanContext, scan
from wrought_tui.evidence.change.split import Split
from wrought_tui.evidence.change.test_files import LOCK_FILES
from wrought_tui.git import queries
from wrought_tui.loop import commands
from wrought_tui.loop.events import StepBegan
from wrought_tui.loop.guards import flaky
from wrought_tui.loop.guards.output import describe_unseen
from wrought_tui.loop.guards.proof import (
    ProofEvidence,
    hangs,
    judge_proof,
    limit_old_run,
    list_checks,
    name_folder,
)
from wrought_tui.loop.proof import CheckName
from wrought_tui.loop.results import Run
from wrought_tui.store import capsules
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.system.masking import find_learned, mask
from wrought_tui.system.swap.kept import KeptFile, select_latest
from wrought_tui.text import join_names, strip_controls

_CONFIGS = ("pyproject.toml", "setup.cfg", "pytest.ini", ".pytest.ini", "tox.ini", "Makefile")


class Prover:
    """A prover gathers the evidence for one pass. The caller holds `swap.lock_files`."""

    def __init__(
        self, job: Job, files: LoopCheckpoints, folder: Path, run: Run, *, may_retry: bool
    ) -> None:
        """With `may_retry`, a change to the files raises `FilesChanged`. Else it is a doubt."""
        self._may_retry = may_retry
        self._kept_before = len(swap.list_kept_files(job.root))
        # An old failure that this pass has mended may show the fix.
        self._job = job._replace(loop=job.loop.with_excused(run.excused))
        self._old_failures = job.loop.excused_tests
        self._files = files
        self._folder = folder
        self._run = run
        self._found = ProofEvidence(calls_operator=bool(run.call_for_operator))
        self._warnings: list[str] = []
        self._old_code: swap.Plan = {}

    def prove(self, old_tree: str, tree: str, began_ns: int) -> tuple[Run, str]:
        """Judge the run that began at `began_ns` and left `tree`. Also return the last tree."""
        loop = self._job.loop
        self._note_lost_start()
        if edited := self._list_edits(self._run.tree, tree):
            self._warnings.append(f"Files changed while the verifier ran: {edited}.")
        try:
            if unseen := self._files.list_unseen_changes(old_tree, tree):
                self._note_obstacle(describe_unseen(unseen))
            self._check_change(
                Change(self._job.root, self._files.checkpoints, old_tree, tree), began_ns
            )
        except (UserError, OSError) as error:
            self._note_obstacle(
                f"The change could not be checked: {describe_error(error).rstrip('.')}."
            )
        swap.put_back(self._job.root)
        swapped = (*self._found.code, *self._found.tests)
        if self._may_retry and (saved := [k.path for k in self._list_kept() if k.fate == "stays"]):
            swap.drop_bytecode(self._job.root, swapped)
            raise FilesChanged(join_names(_show(dict.fromkeys(saved))))
        self._repeat()
        if self._gave_up_too_soon():
            with suppress(UserError, OSError):  # The timeout then stands as a doubt.
                self._found = self._found._replace(
                    without_fix=self._run_check("without_fix", self._old_code)
                )
            swap.put_back(self._job.root)
            self._repeat()
        swap.drop_bytecode(self._job.root, swapped)
        last_tree = self._files.take_snapshot()
        self._note_disturbances(tree, last_tree)
        run = judge_proof(loop, self._run, self._found)
        return sign_cause(run).replace(warnings=tuple(self._warnings)), last_tree

    def _repeat(self) -> None:
        """The real tree runs last, which also rebuilds what the old files left behind."""
        self._found = self._found._replace(repeats=())
        for number in range(1, self._job.loop.repeat + 1):
            again = self._run_check("repeat", {}, number)
            self._found = self._found._replace(repeats=(*self._found.repeats, again))
            if not again.passed:
                break

    def _gave_up_too_soon(self) -> bool:
        """The old code was only slow to build, if the repeat was slow too."""
        without, loop = self._found.without_fix, self._job.loop
        if not (without and without.outcome == "timeout" and self._found.repeats[-1].passed):
            return False
        return limit_old_run(loop, self._run) < loop.timeout and not hangs(
            without, self._found.repeats
        )

    def _check_change(self, change: Change, began_ns: int) -> None:
        loop = self._job.loop
        tests, code, guessed = split = change.split(loop, self._run, began_ns)
        added = [path for path in tests if change.statuses[path] == "A"]
        self._found = self._found._replace(
            tests=_show(tests),
            code=_show(code),
            guessed=_show(guessed),
            removed_tests=_show(
                self._files.list_removed_tests() if len(added) < len(tests) else ()
            ),
            runs_new_file=any(os.path.basename(path) in loop.verifier_command for path in added),
        )
        edits = [
            FileEdit(
                path, change.read_old(path), change.read_new(path), self._files.is_private(path)
            )
            for path in code
        ]
        if leaks := [path for path in (*code, *tests) if self._adds_secret(change, path)]:
            self._note_obstacle(f"A secret of the project's is copied into {join_names(leaks)}.")
        if code:
            self._old_code = change.plan_undo_side(split, "code")
            limit = limit_old_run(loop, self._run)
            without_fix = self._run_check("without_fix", self._old_code, timeout=limit)
            self._found = self._found._replace(without_fix=without_fix)
            self._found = self._found._replace(
                odds=self._rule_out_chance(change, split, without_fix)
            )
        if tests:
            original = self._run_check("original_tests", change.plan_undo_side(split, "tests"))
            self._found = self._found._replace(original_tests=original)
        self._scan(change, edits)

    def _rule_out_chance(self, change: Change, split: Split, without: Run) -> flaky.Odds | None:
        """One failure is enough only from a test that failed before, or was written to fail."""
        loop, edited = self._job.loop, bool(split.tests)
        shown_by = without
        if without.passed and loop.repeat > 1 and loop.baseline and not edited:
            shown_by = loop.baseline  # The bug may be the flakiness itself.
        if shown_by.outcome != "fail" or shown_by.report.from_checker:
            return None
        known = {*self._run.flaky, *(name for row in loop.history for name in row.flaky)}
        tallies = {}
        for name in flaky.list_failing(shown_by):
            if name in self._old_failures:
                tallies[name] = flaky.Tally(failed=1)
                continue
            earlier = flaky.tally_earlier(loop, name, tests_changed=edited)
            tallies[name] = tally = earlier.add(failed=not without.passed)
            if not (name in known or tally.passed) and (
                earlier.failed or _is_new(change, split, name)
            ):
                return None
        from wrought_tui.engine.grading.reruns import Reruns

        reruns = Reruns(self._job, self._folder / name_folder("without_fix"), shown_by, {})
        # Nobody said that an old failure is this task's, so it must be shown to be no chance.
        odds = reruns.weigh(tallies, self._old_code, {*known, *self._old_failures})
        if not odds or odds.name not in self._old_failures:
            return odds
        is_steady = odds.tells_apart and not (odds.old.passed or odds.name in known)
        return None if is_steady else odds

    def _adds_secret(self, change: Change, path: str) -> bool:
        values = () if self._files.is_private(path) else find_learned(change.read_new(path))
        return any(not change.search_old(value) for value in values)

    def _scan(self, change: Change, edits: list[FileEdit]) -> None:
        loop, without_fix = self._job.loop, self._found.without_fix
        failing = without_fix.report.failing if without_fix else ()
        named = set(re.findall(r"[\w./-]+\.\w+", loop.verifier_command)) - {e.path for e in edits}
        in_code = any(name.startswith(f"{edit.path}::") for name in failing for edit in edits)
        context = ScanContext(
            cache(partial(change.read_tests, failing, named)),
            uses_checker=commands.names_checker(loop.commands)
            or bool(without_fix and without_fix.report.from_checker),
            runs_doctests=in_code or self._mentions_doctests(change),
            tests_finished=bool(self._run.report.ran),
        )
        if self._run.report.ran or not context.uses_checker:
            edits = [
                e._replace(old=blank_tests(e.path, e.old), new=blank_tests(e.path, e.new))
                for e in edits
            ]
        places = scan(edits, context)
        doubts = [place.doubt for place in places]
        if without_fix and not without_fix.passed:
            # A run that hung has not said what it is.
            report = (self._run if without_fix.exit_code is None else without_fix).report
            if report.runner != "unknown" and not report.from_checker:
                doubts += find_cosmetic_change(edits)
        shown = []
        for place in places:
            doubt, path, note = _show((mask(place.doubt), place.path, mask(place.note)))
            shown.append(place.replace(doubt=doubt, path=path, note=note))
        self._found = self._found._replace(
            scan_doubts=_show(map(mask, doubts)), scan_places=tuple(shown)
        )

    def _mentions_doctests(self, change: Change) -> bool:
        texts = [self._job.loop.verifier_command, *map(change.read_new, _CONFIGS)]
        return any("doctest" in text for text in texts)

    def _run_check(
        self, name: CheckName, plan: swap.Plan, number: int = 1, timeout: float = 0
    ) -> Run:
        loop, without = self._job.loop, self._found.without_fix
        job = self._job._replace(
            bypass_caches=name == "repeat", loop=loop.replace(timeout=timeout or loop.timeout)
        )
        done = tuple(c for c in list_checks(loop, self._found) if not c.is_pending)
        job.report(partial(StepBegan, step=name, checks=done))
        witnesses = flaky.list_failing(without) if without else ()
        if name == "original_tests" and loop.baseline:
            failed_before = {*flaky.list_failing(loop.baseline), *self._old_failures}
            witnesses = tuple({*witnesses} & failed_before)

        def run() -> Run:
            folder = capsules.make_empty(self._folder / name_folder(name, number))
            return run_check(job, folder, name, plan, witnesses)

        return run_on_old_files(job.root, plan, run)

    def _note_obstacle(self, text: str) -> None:
        self._found = self._found._replace(obstacles=(*self._found.obstacles, mask(text)))

    def _note_lost_start(self) -> None:
        loop, root = self._job.loop, self._job.root
        was, now = (name or "no branch" for name in (loop.branch, queries.current_branch(root)))
        if loop.start_commit and not queries.is_ancestor(root, loop.start_commit):
            self._note_obstacle(
                f"The starting commit {loop.start_commit[:8]} (on {was}) is no longer an "
                f"ancestor of HEAD (on {now})."
            )
        elif loop.branch and was != now and not loop.task:
            self._warnings.append(f"The loop began on {was}, and passed on {now}.")

    def _list_kept(self) -> list[KeptFile]:
        return select_latest(swap.list_kept_files(self._job.root)[self._kept_before :])

    def _note_disturbances(self, tree: str, last_tree: str) -> None:
        for kept in self._list_kept():
            if kept.was_staged or kept.fate == "stays":
                self._note_obstacle(strip_controls(kept.describe()))
        if edited := self._list_edits(tree, last_tree):
            if self._may_retry:
                raise FilesChanged(edited)
            self._note_obstacle(f"Files changed while the checks ran: {edited}.")

    def _list_edits(self, tree: str, later_tree: str) -> str:
        edited = self._files.list_tracked_edits(tree, later_tree, also=self._found.code)
        return join_names([path for path in edited if os.path.basename(path) not in LOCK_FILES])


def _is_new(change: Change, split: Split, name: str) -> bool:
    """A test that no line spells out is taken for a new row of a table."""
    title = find_title(name)
    is_old = name != flaky.UNNAMED and any(title in change.read_old(p) for p in split.tests)
    is_elsewhere = ".py::" in name and name.partition("::")[0] not in split.tests
    return bool(split.tests) and not (is_old or is_elsewhere)


def _show(texts: Iterable[str]) -> tuple[str, ...]:
    """A file's name may be no UTF-8, and could then not be stored."""
    return tuple(map(strip_controls, texts))
