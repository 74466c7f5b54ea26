"""A loop's checkpoints. Without git a loop runs on, and says so."""

import glob
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence.change.definitions import find_missing_tests, find_removed_tests
from wrought_tui.evidence.change.test_files import find_test_edits
from wrought_tui.git import queries
from wrought_tui.git.checkpoints import Checkpoints, FileChange, Snapshot, private
from wrought_tui.git.checkpoints.spool import SPOOL
from wrought_tui.loop.guards.output import FileFacts
from wrought_tui.loop.state import Loop
from wrought_tui.store import capsules
from wrought_tui.store.run_log import RunLog
from wrought_tui.system.files import open_without_waiting
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, one_line

_MAX_FILES_KEPT = 200
_MAX_DIFF_READ = 20_000_000


def explain_no_git(root: Path) -> str:
    if refusal := queries.explain_refusal(root):
        return f"Git refuses this repository, so there are no diffs and no proof: {refusal}"
    return "This is no git repository, so there are no diffs, and edits to tests go unseen."


def find_old_tree(root: Path, loop: Loop) -> str:
    """Return checkpoint 0. A loop that has none uses the commit at which it was adopted."""
    return loop.start_tree or (loop.start_commit and queries.find_tree(root, loop.start_commit))


def list_reports(root: Path, loop: Loop) -> set[str]:
    """Return the verifier's JUnit files, which are no edits. A wide glob also matches others."""
    reports = set()
    for name in glob.glob(loop.junit, root_dir=root, recursive=True) if loop.junit else ():
        with suppress(UserError, OSError, ValueError), open_without_waiting(root / name) as file:
            if b"<testsuite" in file.read(1000):
                reports.add(str((root / name).resolve().relative_to(root.resolve())))
    return reports


class LoopCheckpoints:
    """`tree` is a snapshot of the working tree, taken on first use."""

    def __init__(self, root: Path, loop: Loop) -> None:
        self._root = root
        self._loop = loop
        self._first = self._latest = Snapshot("", ())
        self.warnings: list[str] = []

    @cached_property
    def checkpoints(self) -> Checkpoints | None:
        return Checkpoints.open(self._root)

    @cached_property
    def tree(self) -> str:
        tree = self.take_snapshot()
        self._first = self._latest
        return tree

    def take_snapshot(self) -> str:
        if self.checkpoints is None:
            self.warnings.append(explain_no_git(self._root))
            return ""
        was_spooled = (self._root / SPOOL).exists()
        try:
            self._latest = self.checkpoints.snapshot(find_old_tree(self._root, self._loop))
        except UserError as problem:
            self.warnings.append(f"A checkpoint is missing. {problem}")
            return ""
        tree, big_files, large_folders, *_ = self._latest
        if was_spooled and self._loop.loop_id:  # `start` could keep nothing in its sandbox.
            self.keep_tree(self._loop.start_tree, "start")
        if big_files:
            self.warnings.append(f"Over 5 MB, so in no checkpoint: {join_names(big_files)}.")
        if large_folders:
            self.warnings.append(
                f"Large and untracked, so in no checkpoint: {join_names(large_folders)}. "
                "Have git ignore it, or add it."
            )
        return tree

    def describe_strays(self) -> list[str]:
        if not (strays := self._latest.strays):
            return []
        return [
            f"Left out of the change, as a secret, a dependency or a link that leads outside: "
            f"{join_names(strays)}."
        ]

    @cached_property
    def untracked_at_start(self) -> set[str]:
        assert self.checkpoints
        loop = self._loop
        tree = find_old_tree(self._root, loop)
        return private.list_untracked(self.checkpoints, loop.loop_id, tree, loop.start_commit)

    def is_private(self, path: str) -> bool:
        """Return whether others may learn only the file's name. `prove` writes no capsules."""
        return bool(self._loop.loop_id) and private.is_private(path, self.untracked_at_start)

    def keep(self, name: str, *, prune: bool = False) -> None:
        """Keep `tree`, with all that a rewind to it needs."""
        if not (self.checkpoints and self.tree):
            return
        with self._warn_of_loss():
            self.checkpoints.keep(self.tree, self._loop.loop_id, name)
            self.checkpoints.keep_unusual(self._first, self._loop.loop_id, name)
            if prune:
                self.checkpoints.prune()

    def keep_tree(self, tree: str, name: str = "") -> None:
        """By default it is named after the tree, so that no later run takes it over."""
        if self.checkpoints and tree:
            with self._warn_of_loss():
                self.checkpoints.keep(tree, self._loop.loop_id, name or f"tree-{tree[:12]}")

    @contextmanager
    def _warn_of_loss(self) -> Iterator[None]:
        try:
            yield
        except UserError as problem:
            self.warnings.append(f"A checkpoint may not last. {problem}")

    def _compare_with(self, since: str) -> list[FileChange] | None:
        if not (since and self.tree):
            return None
        if since == self.tree:
            return []
        assert self.checkpoints
        try:
            reports = list_reports(self._root, self._loop)
            return [c for c in self.checkpoints.changes(since, self.tree) if c.path not in reports]
        except UserError as problem:
            self.warnings.append(f"A diff is missing. {problem}")
            return None

    def changed_since(self, tree: str) -> tuple[str, ...] | None:
        """Return the files that differ from a tree, or None if that is not known."""
        changes = self._compare_with(tree)
        if changes is None:
            return None
        # The engine itself writes the tracker after a pass.
        paths = tuple(change.path for change in changes if change.path != self._loop.tracker_path)
        paths += self.list_unseen_changes(tree, self.tree)
        return (
            None if (self._latest.left_out or self._latest.large_folders) and not paths else paths
        )

    def list_unseen_changes(self, tree: str, later_tree: str) -> tuple[str, ...]:
        if not (self.checkpoints and tree and later_tree):
            return ()
        return tuple(self.checkpoints.list_unseen_changes(tree, later_tree))

    def gather_facts(self, later_tree: str) -> FileFacts:
        """Tell the guards about the files. `later_tree` was taken after the run."""
        trees = self._loop.trees
        since_start = self._compare_with(trees[0]) if trees else None
        return FileFacts(
            None if since_start is None else frozenset(change.path for change in since_start),
            tuple(self.list_tracked_edits(self.tree, later_tree)),
            () if since_start is None else self.list_unseen_changes(trees[0], self.tree),
        )

    def count_whole_change(self) -> tuple[int, int] | None:
        changes = self._compare_with(self._loop.trees[0]) if self._loop.trees else None
        if changes is None:
            return None
        return sum(change.added for change in changes), sum(change.removed for change in changes)

    def list_removed_tests(self) -> list[str]:
        """Return the titles of the tests whose definitions have gone since the start."""
        since = find_old_tree(self._root, self._loop)
        if not (self.checkpoints and self._compare_with(since)):
            return []
        patch = self._read_patch(since).decode(errors="replace")
        return [one_line(mask(title), 200) for title in find_removed_tests(patch)]

    def _read_patch(self, since: str) -> bytearray:
        assert self.checkpoints
        patch = bytearray()
        with suppress(UserError):
            for chunk in self.checkpoints.diff(since, self.tree):
                patch += chunk[: _MAX_DIFF_READ - len(patch)]
        return patch

    def list_tracked_edits(self, tree: str, later_tree: str, also: Iterable[str] = ()) -> list[str]:
        """Return the tracked files that differ. Other files may be the verifier's own."""
        if not (self.checkpoints and tree and later_tree):
            return []
        edited = {change.path for change in self.checkpoints.changes(tree, later_tree)}
        edited -= list_reports(self._root, self._loop)
        return sorted(edited and edited & queries.tracked_files(self._root).union(also))

    def record(self, folder: Path, name: str) -> dict[str, object]:
        """Keep a checkpoint and write its diff. Return the fields of a Run that describe it."""
        keeping = threading.Thread(target=self.keep, args=(name,))
        _ = self.tree  # Taken before two threads ask for it.
        keeping.start()
        try:
            return self._describe_changes(folder)
        finally:
            keeping.join()

    def _describe_changes(self, folder: Path) -> dict[str, object]:
        loop = self._loop
        previous = loop.trees[-1] if loop.trees else ""
        changes = self._compare_with(previous)
        if changes is None or self.checkpoints is None:
            return {"tree": self.tree}
        patch = bytearray()
        unshown = {change.path for change in changes if self.is_private(change.path)}
        with RunLog(folder / capsules.DIFF, is_diff=True) as diff:
            for chunk in self.checkpoints.diff(previous, self.tree, unshown) if changes else ():
                diff.feed(chunk)
                patch += chunk[: _MAX_DIFF_READ - len(patch)]
            diff.feed(b"".join(map(private.format_stub, sorted(unshown))))
            diff.flush()
        if unshown:
            patch = self._read_patch(previous)
        edited_tests = find_test_edits(
            edited=[change.path for change in changes if change.status != "A"],
            added=[change.path for change in changes if change.status == "A"],
            command=loop.commands,
        )
        paths = (
            *(change.path for change in changes),
            *self.list_unseen_changes(previous, self.tree),
        )
        return {
            "tree": self.tree,
            "branch": self.checkpoints.read_branch(),
            "changed": paths[:_MAX_FILES_KEPT],
            "edited_tests": tuple(edited_tests[:_MAX_FILES_KEPT]),
            "missing_tests": self._find_missing_tests(patch.decode(errors="replace")),
            "added": sum(change.added for change in changes),
            "removed": sum(change.removed for change in changes),
        }

    def _find_missing_tests(self, diff: str) -> tuple[str, ...]:
        loop = self._loop
        names = [name for tests in loop.required_tests.values() for name in tests.once_failing]
        missing_before = loop.last_run.missing_tests if loop.last_run else ()
        return find_missing_tests(diff, names, missing_before) if names else ()


def find_edits_to_fix(root: Path, loop: Loop) -> list[str]:
    """Return the files of a passed loop's fix that have changed since it was verified."""
    fix, checkpoints = list_fix(root, loop), Checkpoints.open(root)
    assert checkpoints
    return checkpoints.list_edits(loop.settled_tree, fix)


def list_fix(root: Path, loop: Loop) -> set[str]:
    checkpoints = Checkpoints.open(root)
    if not (checkpoints and loop.settled_tree):
        raise UserError(
            "The verified files were not recorded." if checkpoints else explain_no_git(root)
        )
    fix = checkpoints.list_changed_paths(find_old_tree(root, loop), loop.settled_tree).keys()
    # The engine itself writes the tracker after a pass.
    return fix - {loop.tracker_path, *list_reports(root, loop)}
