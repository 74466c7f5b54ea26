"""The three forms of a file in a merge, and git's merge of their lines."""

import re
import secrets
import tempfile
from pathlib import Path
from typing import NamedTuple

from wrought_tui.git.command import join_records, run_git, split_records

_MAX_CONFLICTS = 127  # Git's exit code counts them.


class Blob(NamedTuple):
    mode: str
    name: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")

    def read(self, top: Path) -> bytes:
        return run_git(top, "cat-file", "blob", self.name) if self.is_file else b""


def list_changes(top: Path, old: str, new: str) -> dict[str, tuple[Blob, Blob]]:
    """Map each changed path to its two forms. A missing one is no file."""
    records = split_records(run_git(top, "diff-tree", "-r", "-z", "--no-renames", old, new))
    rows = (facts[1:].split() for facts in records[::2])
    return {
        path: (Blob(row[0], row[2]), Blob(row[1], row[3]))
        for path, row in zip(records[1::2], rows, strict=True)
    }


def list_unmerged(top: Path) -> dict[str, list[Blob]]:
    """Map each path to its base, our form and theirs."""
    found: dict[str, list[Blob]] = {}
    for record in split_records(run_git(top, "ls-files", "-z", "--unmerged")):
        facts, _, path = record.partition("\t")
        mode, name, stage = facts.split()
        found.setdefault(path, [Blob("", "")] * 3)[int(stage) - 1] = Blob(mode, name)
    return found


def has_union_driver(top: Path, path: str) -> bool:
    answer = run_git(top, "check-attr", "-z", "--stdin", "merge", stdin=join_records([path]))
    return split_records(answer)[2] == "union"


def merge_lines(top: Path, base: bytes, ours: bytes, theirs: bytes) -> tuple[bytes, list[bytes]]:
    """Return the merge, and what the base holds at each conflict."""
    label = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for path, content in zip(paths, (ours, base, theirs), strict=True):
            path.write_bytes(content)
        options = ("--stdout", "--diff3", *("-L", label) * 3, *map(str, paths))
        merged = run_git(top, "merge-file", *options, accept=tuple(range(_MAX_CONFLICTS + 1)))
    return merged, re.findall(rb"(?ms)^\|{7} %b\r?\n(.*?)^={7}\r?$" % label.encode(), merged)


def stage(top: Path, path: str, mode: str, content: bytes) -> None:
    """Put what the repository is to store into the index, and check it out."""
    name = run_git(top, "hash-object", "-w", "--stdin", stdin=content).decode().strip()
    entry = join_records([f"{mode} {name}\t{path}"])
    run_git(top, "update-index", "-z", "--index-info", stdin=entry)
    run_git(top, "checkout-index", "--force", "--index", "--", path)
