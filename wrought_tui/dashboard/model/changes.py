"""What a loop has changed up to a run, and which of it is tests."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from wrought_tui.dashboard.model import proofs
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.errors import UserError
from wrought_tui.evidence.change.test_files import select_test_files
from wrought_tui.git.checkpoints import Checkpoints, FileChange
from wrought_tui.loop.proof import ProofReport


class ChangedFile(NamedTuple):
    path: str
    is_test: bool
    added: int
    removed: int


class TreePair(NamedTuple):
    project: Path
    old: str
    new: str


def find_tree(selection: Selection) -> str:
    """Return the files as the selected run found them, or "" if there is no such checkpoint."""
    items, item = selection.items, selection.item
    upto = items[: items.index(item) + 1] if item else ()
    return next((other.row.tree for other in reversed(upto) if other.row and other.row.tree), "")


def find_report(selection: Selection) -> ProofReport:
    """Return the selected run's proof, which is empty if it has none."""
    view, item = selection.view, selection.item
    run = proofs.find_run(view, item) if view and item else None
    return (run and run.proof) or ProofReport()


def select_tests(paths: Iterable[str], report: ProofReport) -> set[str]:
    """A proof has read the files, so its word counts for more than their names."""
    return {*select_test_files(paths), *report.tests} - set(report.code)


def name_whole_change(selection: Selection) -> TreePair | None:
    """Return what to compare, if the selected run is the last of an ended loop."""
    view, tree = selection.view, find_tree(selection)
    if not (view and view.loop.trees and tree) or view.loop.active:
        return None
    is_last = selection.item == selection.items[-1]
    return TreePair(view.project, view.loop.trees[0], tree) if is_last else None


@lru_cache(200)
def compare_trees(pair: TreePair) -> list[FileChange] | None:
    """Return None if git can't tell. It belongs in a thread."""
    with suppress(UserError, OSError):
        if checkpoints := Checkpoints.open(pair.project):
            return checkpoints.changes(pair.old, pair.new)
    return None


def mark_tests(changes: list[FileChange], report: ProofReport) -> list[ChangedFile]:
    tests = select_tests((change.path for change in changes), report)
    return [ChangedFile(c.path, c.path in tests, c.added, c.removed) for c in changes]
