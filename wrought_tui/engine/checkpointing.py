"""What git knows about a loop's work. A loop runs on without it, and says so."""

from functools import cached_property
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence import oracle
from wrought_tui.evidence.edits import oracle_edits
from wrought_tui.git import queries
from wrought_tui.git.checkpoints import Checkpoints, FileChange
from wrought_tui.loop.findings import RequiredTests
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Run
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.text import join_names

NO_GIT = "This is no git repository, so there are no diffs, and edits to tests go unseen."
_MAX_FILES_KEPT = 200
_TREES_SEARCHED = 20


class LoopCheckpoints:
    """The files as they are now, which is when they are first asked about."""

    def __init__(self, root: Path, loop: Loop) -> None:
        self._root = root
        self._loop = loop
        self._big_files: tuple[str, ...] = ()
        self.warnings: list[str] = []

    @cached_property
    def _checkpoints(self) -> Checkpoints | None:
        return Checkpoints.open(self._root)

    @cached_property
    def tree(self) -> str:
        return self.snapshot()

    def snapshot(self) -> str:
        if self._loop.kind.cites:
            return queries.fingerprint(self._root) or ""
        if self._checkpoints is None:
            self.warnings.append(NO_GIT)
            return ""
        try:
            tree, self._big_files = self._checkpoints.snapshot()
        except UserError as problem:
            self.warnings.append(f"A checkpoint is missing. {problem}")
            return ""
        if self._big_files:
            self.warnings.append(f"Over 5 MB, so in no checkpoint: {join_names(self._big_files)}.")
        return tree

    def keep(self, name: str, *, prune: bool = False) -> None:
        if self._loop.kind.cites or not (self._checkpoints and self.tree):
            return
        try:
            self._checkpoints.keep(self.tree, self._loop.loop_id, name)
            if prune:
                self._checkpoints.prune()
        except UserError as problem:
            self.warnings.append(f"Git may discard a checkpoint. {problem}")

    def _changes(self, since: str) -> list[FileChange] | None:
        if not (since and self.tree):
            return None
        if since == self.tree:
            return []
        if self._loop.kind.cites:
            return [FileChange("the working tree", "M", 0, 0)]
        assert self._checkpoints
        try:
            return self._checkpoints.changes(since, self.tree)
        except UserError as problem:
            self.warnings.append(f"A diff is missing. {problem}")
            return None

    def changed_since(self, tree: str) -> tuple[str, ...] | None:
        """None if that is not known."""
        changes = self._changes(tree)
        if changes is None:
            return None
        # The engine itself writes the tracker after a pass.
        paths = tuple(change.path for change in changes if change.path != self._loop.tracker_path)
        return None if self._big_files and not paths else paths

    def edited_until(self, later_tree: str) -> list[str]:
        """Files under git's care that differ in a later snapshot. Others may be the verifier's."""
        edited = {change.path for change in self._changes(later_tree) or ()}
        return sorted(edited & queries.tracked_files(self._root)) if edited else []

    def record(self, folder: Path, name: str) -> dict[str, object]:
        """Keeps a checkpoint and writes its diff. Returns the fields of a Run that describe it."""
        self.keep(name)
        previous = self._loop.trees[-1] if self._loop.trees else ""
        changes = self._changes(previous)
        if changes is None or self._checkpoints is None:
            return {"tree": self.tree}
        with RunLog(folder / capsules.DIFF) as diff:
            for chunk in self._checkpoints.diff(previous, self.tree) if changes else ():
                diff.feed(chunk)
            diff.flush()
        return {
            "tree": self.tree,
            "changed": tuple(change.path for change in changes[:_MAX_FILES_KEPT]),
            "edited_tests": tuple(self._oracle_edits(changes)[:_MAX_FILES_KEPT]),
            "added": sum(change.added for change in changes),
            "removed": sum(change.removed for change in changes),
        }

    def _oracle_edits(self, changes: list[FileChange]) -> list[str]:
        return oracle_edits(
            edited=[change.path for change in changes if change.status != "A"],
            added=[change.path for change in changes if change.status == "A"],
            command=f"{self._loop.verifier_command}\n{self._loop.regression_command}",
        )

    def doubts_about(self, passed: Run) -> list[str]:
        """Why a pass that stands deserves a second look."""
        loop, doubts = self._loop, []
        suspects = {*loop.edited_tests, *passed.edited_tests}
        if suspects and loop.trees:
            # An edit that was taken back is no reason for doubt.
            differing = self._changes(loop.trees[0])
            still = suspects if differing is None else suspects & {c.path for c in differing}
            if still:
                doubts.append(
                    f"Passed after edits to tests or config: {join_names(sorted(still))}."
                )
                doubts += _more_skips(passed, loop.bars.get(passed.step, RequiredTests()))
        if gone := self._gone_tests():
            doubts.append(f"Tests that once failed are gone from the tree: {join_names(gone)}.")
        if passed.reading.ran and passed.reading.failing:
            failing = join_names(passed.reading.failing)
            doubts.append(f"The command exited 0, but its output names failing tests: {failing}.")
        return doubts

    def _gone_tests(self) -> list[str]:
        terms = {
            name: term
            for bar in self._loop.bars.values()
            for name in bar.once_failing
            if (term := oracle.search_term(name, bar.runner))
        }
        if not (terms and self._checkpoints):
            return []
        missing = queries.find_absent_texts(self._root, sorted(set(terms.values())))
        # A name that is put together at run time was never in the tree.
        lost = self._checkpoints.held_texts(self._loop.trees[-_TREES_SEARCHED:], missing)
        return [name for name, term in terms.items() if term in lost]


def _more_skips(passed: Run, bar: RequiredTests) -> list[str]:
    """New tests may be skipped honestly, and few runners say which ones were."""
    now = passed.reading.skipped or 0
    if bar.skipped is None or now <= bar.skipped:
        return []
    return [f"Skipped tests rose from {bar.skipped} to {now}. Check that none of them once failed."]
