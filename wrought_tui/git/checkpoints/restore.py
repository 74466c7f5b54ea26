"""A return to a checkpoint, planned to harm no file that checkpoints don't hold."""

import os
import stat
from pathlib import Path
from typing import NamedTuple

from wrought_tui.git.checkpoints import Checkpoints, raw
from wrought_tui.git.checkpoints.trees import file_size
from wrought_tui.git.command import join_records, run_git, split_records
from wrought_tui.git.work_files import MAX_WORK_FILE_BYTES, TOOL_CACHES
from wrought_tui.system import swap
from wrought_tui.system.paths import list_parents
from wrought_tui.system.swap import FileState


class RestorePlan(NamedTuple):
    files: swap.Plan
    stuck: list[str]
    """Not restorable, because something that no checkpoint holds is in the way."""


def plan_restore(
    checkpoints: Checkpoints, tree: str, present_tree: str, unusual: raw.Unusual
) -> RestorePlan:
    """The caller holds `swap.lock_files`."""
    root = checkpoints.root
    statuses = checkpoints.list_changed_paths(tree, present_tree)
    old = checkpoints.read_files(tree, [path for path, status in statuses.items() if status != "A"])
    unusual = dict(unusual)
    if unusual.pop(raw.EXACT_BLOBS, None):
        converted = [p for p in old if b"\r\n" in old[p].data and not unusual.get(p, (0, None))[1]]
        old |= {path: _undo_line_endings(checkpoints, tree, path, old[path]) for path in converted}
    for path, (mode, data) in unusual.items():
        # Git may see no change in a file whose mode or filtered part has changed.
        known = FileState(mode) if stat.S_ISDIR(mode) else old.get(path)
        known = known or (None if path in statuses else swap.read_state(root, path))
        if known and stat.S_IFMT(known.mode) == stat.S_IFMT(mode):
            old[path] = FileState(mode, known.data if data is None else data)
    added = [path for path, status in statuses.items() if status == "A"]
    plan: dict[str, FileState | None] = dict.fromkeys(_drop_ignored(root, added, old))
    stuck = checkpoints.list_unseen_changes(tree, present_tree)
    for path, state in old.items():
        if _is_blocked(root, path, state, plan, is_held=statuses.get(path) != "D"):
            stuck += [] if stat.S_ISDIR(state.mode) else [path]
        elif swap.read_state(root, path) != state:
            plan[path] = state
    return RestorePlan(plan, stuck)


def _undo_line_endings(
    checkpoints: Checkpoints, tree: str, path: str, written: FileState
) -> FileState:
    """A checkout may give CRLF to a file that had none."""
    blob = checkpoints.read_blob(tree, path)
    is_same_text = blob.replace(b"\r\n", b"\n") == written.data.replace(b"\r\n", b"\n")
    return written._replace(data=blob) if is_same_text else written


def _is_blocked(
    root: Path, path: str, wanted: FileState, plan: swap.Plan, *, is_held: bool
) -> bool:
    """`is_held` says that the present checkpoint holds whatever file is at this path."""
    for parent in list_parents(path):
        if file_size(root, parent) is not None:
            return parent not in plan
    if (size := file_size(root, path)) is not None:
        return (
            not (path in plan if stat.S_ISDIR(wanted.mode) else is_held)
            or size > MAX_WORK_FILE_BYTES
        )
    inside = (f"{folder}/{name}" for folder, _, names in os.walk(root / path) for name in names)
    left = (file for file in inside if os.path.relpath(file, root) not in plan)
    return not stat.S_ISDIR(wanted.mode) and any("/__pycache__/" not in file for file in left)


def _drop_ignored(root: Path, added: list[str], old: dict[str, FileState]) -> list[str]:
    """A file that the old ignore rules hid only seems to be new, and must stay."""
    if not added:
        return []
    rules = {
        path: old.get(path) for path in (*old, *added) if os.path.basename(path) == ".gitignore"
    }
    # The dot keeps a name that starts with a colon from being read as pathspec magic.
    stdin = join_records([f"./{path}" for path in added])
    with swap.stage(root, swap.write_journal(root, rules)):
        output = run_git(
            root, "check-ignore", "--no-index", "-z", "--stdin", stdin=stdin, accept=(0, 1)
        )
    ignored = set(split_records(output))
    return [
        path
        for path in added
        if f"./{path}" not in ignored and not any(part in TOOL_CACHES for part in path.split("/"))
    ]
