"""This module tells the user's files from our own and from other tools' by-products."""

import os
from pathlib import Path
from typing import NamedTuple

from wrought_tui.git.command import ask_git, run_git, split_records
from wrought_tui.system.paths import CAPSULES, PRIVATE_FOLDER, STATE_FILE

MAX_WORK_FILE_BYTES = 5_000_000
GITLINK = "160000"
TOOL_CACHES = (
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".coverage",
    ".coverage.*",
    ".eslintcache",
    ".nyc_output",
    ".tox",
    ".nox",
    ".venv",
    "node_modules",
    ".DS_Store",
)
# The last two also cover the drafts that wrought and we rename over the state file.
_OURS = (
    f"{PRIVATE_FOLDER}/",
    f"{CAPSULES}/",
    str(STATE_FILE),
    f"{STATE_FILE.parent}/.{STATE_FILE.name}",
)


class IndexEntry(NamedTuple):
    """This is a file as git's index knows it. An untracked one has no mode and no blob."""

    mode: str = ""
    blob: str = ""
    differs: bool = True
    """The blob may not be what is on disk."""
    pinned: bool = False
    """Git skips the file: it is in conflict, assume-unchanged or skip-worktree."""


def is_ours(path: str) -> bool:
    return f"{path}/".startswith(_OURS)


def is_never_work(path: str) -> bool:
    # Bytecode is tracked only by accident, typically an agent's `git add -A`.
    return is_ours(path) or "__pycache__/" in path


def is_ignored_folder(root: Path) -> bool:
    """Return whether a repository further up ignores the whole project."""
    return not os.path.lexists(root / ".git") and bool(ask_git(root, "check-ignore", "."))


def list_files(root: Path, variables: dict[str, str] | None = None) -> dict[str, IndexEntry]:
    """List all tracked files, and the untracked ones that are neither ignored nor a cache."""
    output = run_git(
        root,
        *("ls-files", "-z", "-v", "--stage", "--modified", "--others", "--exclude-standard"),
        *(f"--exclude={name}" for name in TOOL_CACHES),
        variables=variables,
    )
    files: dict[str, IndexEntry] = {}
    untracked = []
    for record in split_records(output):
        if record[0] == "?":
            untracked.append(record[2:])
            continue
        facts, _, path = record.partition("\t")
        tag, mode, blob, stage = facts.split(" ")
        # A modified file is listed a second time, under the tag C.
        pinned = tag not in "HC" or stage != "0"
        outside_sparse_checkout = tag in "Ss" and not os.path.lexists(root / path)
        differs = (pinned or tag == "C") and not outside_sparse_checkout
        files[path] = IndexEntry(mode, blob, differs, pinned)
    virtualenvs = tuple(
        path.removesuffix("pyvenv.cfg") for path in untracked if path.endswith("/pyvenv.cfg")
    )
    for path in untracked:
        is_nested_repository = path.endswith("/")
        if not is_nested_repository and not path.startswith(virtualenvs):
            files[path] = IndexEntry()
    return files
