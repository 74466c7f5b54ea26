"""Takes a task's verified change out of its worktree, and merges it into a landing's folder."""

import os
import re
import shlex
from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.errors import UserError
from wrought_tui.evidence.change.altered import find_altered_tests
from wrought_tui.evidence.change.neighbours import keeps_tests, merge_neighbours
from wrought_tui.evidence.change.outline import is_changelog
from wrought_tui.evidence.change.test_files import select_test_files
from wrought_tui.git import likeness, merging, task_trees
from wrought_tui.git.command import run_git, split_records
from wrought_tui.git.commits import IDENTITY, commit_tree
from wrought_tui.git.merging import Blob
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch
from wrought_tui.runner.landing.refusals import Rejected
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system import swap
from wrought_tui.task import reasons
from wrought_tui.task.state import Task
from wrought_tui.text import join_names, one_line

_ONLY_IMPORTS = rb"(?:[ \t]*(?:(?:import|from|use) [^\n]*)?\r?\n)*"


def isolate_change(files: TaskFiles, task: Task, loop: Loop) -> str:
    """Return a commit with the change from checkpoint 0 to the verified tree."""
    top, root = Path(task.worktree), locate_project(task)
    swap.recover(root)
    work, written = branch.split_work(files, task, loop, loop.settled_tree)
    if edited := branch.list_edits(task, loop, written):
        raise UserError(
            f"Its worktree has changed since the pass: {join_names(edited)}. To prove it as it "
            f"stands, run `wrought-tui rerun --loop {task.name}`."
        )
    if unseen := LoopCheckpoints(root, loop).list_unseen_changes(
        loop.start_tree, loop.settled_tree
    ):
        raise UserError(
            f"No checkpoint holds its change to {join_names(unseen)}. Commit all in its worktree, "
            f"and run `git pull {shlex.quote(str(top))}`."
        )
    if task.launched and not task.rehearsal:  # Its worker may have been killed before it did so.
        branch.commit_work(files, task, loop)
    old, new = (
        task_trees.overlay(top, task.base, task.prefix, tree, work)
        for tree in (loop.start_tree, loop.settled_tree)
    )
    return commit_tree(top, new, task.name, commit_tree(top, old, "Checkpoint 0", task.base))


def merge_change(top: Path, change: str) -> bool:
    """Stage the change, three-way. Return whether that changes anything."""
    changed, unmerged = merging.list_changes(top, f"{change}^", change), {}
    if likeness.is_sparse(top):
        likeness.widen_cone(top, changed)
        run_git(top, "read-tree", "-mu", "HEAD")
    strategy = ["-Xrenormalize"] * likeness.settle_line_ends(top, changed)
    try:
        # A resolution that git has recorded was never verified.
        options = ("-c", "rerere.enabled=false", "cherry-pick", "--no-commit", *strategy)
        run_git(top, *options, change, variables=IDENTITY)
    except UserError:
        if not (unmerged := merging.list_unmerged(top)):
            raise
    conflicts = [path for path, forms in unmerged.items() if not _resolve(top, path, forms)]
    earlier = merging.list_changes(top, f"{change}^", "HEAD")
    for path, (base, later) in changed.items():
        is_merged = path in earlier and path not in unmerged
        if is_merged and not _review(top, path, [base, earlier[path][1], later]):
            conflicts.append(path)
    if conflicts:
        raise Rejected(reasons.Conflict(paths=tuple(map(one_line, sorted(conflicts)))))
    staged = split_records(run_git(top, "diff", "--cached", "--name-only", "-z", "--no-renames"))
    swap.drop_bytecode(top, staged)
    return bool(staged)


def list_altered_tests(top: Path, head: str, before: str, after: str) -> list[str]:
    """Return the tests that `before` adds to `head` or changes, and that `after` doesn't keep."""
    earlier, altered = merging.list_changes(top, head, before), []
    for path, (_, later) in merging.list_changes(top, before, after).items():
        if path in earlier and _may_hold_tests(path):
            texts, _ = _decode([blob.read(top) for blob in (*earlier[path], later)])
            altered += find_altered_tests(path, *texts)
    return list(map(one_line, altered))


def _may_hold_tests(path: str) -> bool:
    return path.endswith(".rs") or bool(select_test_files([path]))


def _decode(contents: list[bytes]) -> tuple[list[str], str]:
    """Also return the encoding that gives the same bytes back."""
    try:
        return [content.decode() for content in contents], "utf-8"
    except UnicodeDecodeError:
        return [content.decode("latin-1") for content in contents], "latin-1"


def _review(top: Path, path: str, forms: list[Blob]) -> bool:
    """Git sees no conflict in two tests of one name, or in what its union driver makes of two."""
    if not (forms[1].is_file and forms[2].is_file) or forms[1] == forms[2]:
        return True
    if not (_may_hold_tests(path) or is_changelog(path)):
        return True
    if merging.has_union_driver(top, path):
        return _resolve(top, path, forms) or not _may_hold_tests(path)
    merged = run_git(top, "cat-file", "blob", f":0:{path}")
    texts, _ = _decode([*(blob.read(top) for blob in forms), merged])
    return keeps_tests(path, *texts) or _resolve(top, path, forms)


def _resolve(top: Path, path: str, forms: list[Blob]) -> bool:
    """Stage the file with the additions of both sides, if those are all that is in dispute."""
    base, earlier, later = forms
    if not (earlier.is_file and later.is_file) or not os.path.isfile(top / path):
        return False
    contents = [blob.read(top) for blob in forms]
    if any(b"\0" in content for content in contents):
        return False
    (old, ours, theirs), encoding = _decode(contents)

    def merge_lines(*sides: str) -> str | None:
        merged, disputed = merging.merge_lines(top, *(side.encode(encoding) for side in sides))
        return None if disputed else merged.decode(encoding)

    plain, disputed = merging.merge_lines(top, *contents)
    is_code = not (is_changelog(path) or select_test_files([path]))
    if is_code and not all(re.fullmatch(_ONLY_IMPORTS, lines) for lines in disputed):
        return False
    text: str | None = plain.decode(encoding)
    if disputed or not keeps_tests(path, old, ours, theirs, text or ""):
        text = merge_neighbours(path, old, ours, theirs, merge_lines)
    if text is not None:
        mode = later.mode if earlier.mode == base.mode else earlier.mode
        merging.stage(top, path, mode, text.encode(encoding))
    return text is not None
