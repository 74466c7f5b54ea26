"""Files that were untracked when a loop began. Others learn their names, and nothing more."""

import json
import os
from contextlib import suppress

from wrought_tui.git import queries
from wrought_tui.git.checkpoints import Checkpoints, raw, trees
from wrought_tui.git.work_files import list_ignored
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import list_parents


def list_untracked(checkpoints: Checkpoints, loop_id: str, tree: str, commit: str) -> set[str]:
    """Return what was untracked at the start. It is noted then, since an amend drops the commit."""
    root = checkpoints.root
    note = raw.find_folder(root, loop_id) / "untracked.json"
    with suppress(OSError, ValueError):
        return set(json.loads(note.read_bytes()))
    tracked = checkpoints.list_paths(commit and queries.find_tree(root, commit))
    held = checkpoints.list_paths(tree)
    ignored = {path.removesuffix("/") for path in list_ignored(root)}
    # A new file in an untracked folder is work, unless git ignored that folder.
    untracked = (held - tracked - {os.path.dirname(path) for path in held}) | (ignored - tracked)
    with suppress(OSError):  # A sandbox may forbid this. The first stop then does it.
        write_atomically(note, json.dumps(sorted(untracked)).encode(), mode=0o600, sync=False)
    return set(untracked)


def is_private(path: str, untracked: set[str]) -> bool:
    places = (path, *list_parents(path))
    return any(p in untracked or trees.name_placeholder(p) in untracked for p in places)


def format_stub(path: str) -> bytes:
    """Return what stands for a private file's change in a patch."""
    old, new = (f"{side}/{path}" for side in "ab")
    names = f"{old} {new}" if path.isprintable() else f"{json.dumps(old)} {json.dumps(new)}"
    return f"diff --git {names}\nUntracked at the start, so its text is left out.\n".encode()
