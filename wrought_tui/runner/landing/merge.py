"""Merges a task's change into a landing's folder."""

from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence.change.test_files import select_test_files
from wrought_tui.git.command import run_git, split_records
from wrought_tui.git.commits import IDENTITY
from wrought_tui.runner.landing.refusals import Rejected
from wrought_tui.system import swap
from wrought_tui.task import reasons
from wrought_tui.text import one_line


def merge_change(top: Path, change: str) -> bool:
    """Stage the change, three-way. Return whether that changes anything."""
    try:
        # A resolution that git has recorded was never verified.
        options = ("-c", "rerere.enabled=false", "cherry-pick", "--no-commit")
        run_git(top, *options, change, variables=IDENTITY)
    except UserError:
        paths = split_records(run_git(top, "diff", "--name-only", "-z", "--diff-filter=U"))
        if paths:
            raise Rejected(reasons.Conflict(paths=tuple(map(one_line, paths)))) from None
        raise
    staged = split_records(run_git(top, "diff", "--cached", "--name-only", "-z", "--no-renames"))
    swap.drop_bytecode(top, staged)
    return bool(staged)


def list_altered_tests(top: Path, head: str, before: str, after: str) -> list[str]:
    """Return the test files that changed from `head` to `before`, and lose lines in `after`."""
    options = ("--name-only", "-z", "--no-renames")
    earlier = select_test_files(split_records(run_git(top, "diff", *options, head, before)))
    rows = split_records(run_git(top, "diff", "--numstat", "-z", "--no-renames", before, after))
    counts = (row.split("\t", 2) for row in rows)
    return [one_line(path) for _, removed, path in counts if path in earlier and removed != "0"]
