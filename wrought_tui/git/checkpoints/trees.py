"""The project's files as a git tree, and the comparison of two such trees.

A tree holds the project folder only. It also has two kinds of entry that are no files:

- A placeholder stands for what is left out, so that it never reads as added or deleted.
- A digest watches what no tree can hold, such as a submodule, so that a change there is seen.
"""

import hashlib
import os
import shutil
import stat
import tempfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import quote, unquote

from wrought_tui.errors import UserError
from wrought_tui.git import queries, work_files
from wrought_tui.git.command import join_records, run_git, split_records
from wrought_tui.git.work_files import GITLINK, MAX_WORK_FILE_BYTES, IndexEntry
from wrought_tui.system.paths import list_parents

_PLACEHOLDER = ".wrought-left-out-"
_DIGEST = ".wrought-digest-"
_OUTSIDE = "../"
_Treatment = Literal["as indexed", "from disk", "absent", "too big", "left out", "stray"]


class ProjectLocation(NamedTuple):
    """Where a project lies in its repository."""

    root: Path
    top: Path
    prefix: str
    """The path from `top` to `root` with a final slash, or empty."""
    index_file: Path
    objects: Path
    id_length: int
    variables: dict[str, str]
    """These make git read the checkpoints' objects, and write none into the repository."""


class Snapshot(NamedTuple):
    tree: str
    left_out: tuple[str, ...]
    """Files over the size limit."""
    large_folders: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    strays: tuple[str, ...] = ()
    """New since the base, but never part of a change, whatever was staged or committed."""


class FileChange(NamedTuple):
    path: str
    status: Literal["A", "M", "D"]
    added: int
    removed: int


class TreeDiff(NamedTuple):
    changes: list[FileChange]
    hidden: list[str]
    """Different, but no changes: submodules, left-out files and placeholders."""
    unseen: list[str]
    """Changed, but the trees don't hold how."""


@contextmanager
def scratch_index(seed: Path | None = None) -> Iterator[dict[str, str]]:
    """Yield the variables that point git at a temporary index."""
    try:
        with tempfile.TemporaryDirectory(prefix="wrought-index-") as folder:
            index = os.path.join(folder, "index")
            if seed:
                # copy2 keeps the mtime, by which git notices an edit in the second of an add.
                with suppress(FileNotFoundError):
                    shutil.copy2(seed, index)
            yield {"GIT_INDEX_FILE": index}
    except OSError as error:
        raise UserError(
            f"A checkpoint failed at {error.filename or 'the temporary folder'}: "
            f"{error.strerror}. Check the permissions and the free space there."
        ) from None


def write_tree(place: ProjectLocation, base: Collection[str]) -> Snapshot:
    """`base` holds the paths that count as tracked. An agent can put anything in the index."""
    dependencies = set()
    with scratch_index(place.index_file) as variables:
        variables |= place.variables
        paths_by: dict[_Treatment, list[str]] = defaultdict(list)
        dropped = _find_outside_conflicts(place, variables)
        files = work_files.list_files(place.root, variables)
        large = work_files.find_large_folders(place.root, files)
        inside_large = tuple(f"{folder}/" for folder in large)
        for path, listed in files.items():
            if path.startswith(inside_large):
                continue
            treatment = _choose_treatment(place.root, path, listed)
            if path not in base and treatment != "absent":
                if folder := work_files.find_dependency_folder(path, files):
                    treatment = "absent"
                    dependencies.add(folder)
                elif treatment != "too big" and _is_stray(place, path):
                    treatment = "stray"
            paths_by[treatment].append(path)
            # A pinned entry is dropped and added again, since git would not look at its file.
            if (
                listed.mode
                and treatment != "as indexed"
                and (treatment != "from disk" or listed.pinned)
            ):
                dropped.append(place.prefix + path)

        left_out = paths_by["too big"] + paths_by["left out"] + paths_by["stray"] + large
        entries = [f"0 {'0' * place.id_length}\t{path}" for path in dropped] + [
            f"{GITLINK} {'1' * place.id_length}\t{place.prefix}{name_placeholder(path)}"
            for path in left_out
        ]
        entries += [
            f"{GITLINK} {digest[: place.id_length]}\t{place.prefix}{_name_digest(path)}"
            for path, digest in _digest_the_rest(place, files, paths_by["too big"])
        ]
        fresh = [place.prefix + path for path in paths_by["from disk"]]
        _update_index(place, variables, entries, "--index-info")
        _update_index(place, variables, fresh, "--add", "--remove", "--replace", "--stdin")

        command = ["write-tree", "--missing-ok", f"--prefix={place.prefix}"]
        tree = run_git(place.top, *command, variables=variables)
    held = (*paths_by["as indexed"], *paths_by["from disk"])
    strays = [path for path in paths_by["stray"] if name_placeholder(path) not in base]
    big = tuple(sorted(paths_by["too big"]))
    return Snapshot(
        tree.decode().strip(), big, tuple(large), held, (*strays, *sorted(dependencies))
    )


def _is_stray(place: ProjectLocation, path: str) -> bool:
    is_secret = work_files.is_named_like_a_secret(path)
    return is_secret or work_files.leads_outside(place.top, place.root / path)


def list_entries(place: ProjectLocation, tree: str) -> dict[str, str]:
    """Map each path in the tree to its mode, type and id."""
    listing = run_git(place.top, "ls-tree", "-rz", tree, variables=place.variables)
    records = (record.partition("\t") for record in split_records(listing))
    return {path: facts for facts, _, path in records}


def list_edits(place: ProjectLocation, tree: str, paths: Collection[str]) -> list[str]:
    entries = list_entries(place, tree)
    held = {path: f"{entries[path]}\t{place.prefix}{path}" for path in paths if path in entries}
    with scratch_index() as variables:
        variables |= place.variables
        _update_index(place, variables, list(held.values()), "--index-info")
        edited = run_git(place.root, "ls-files", "-z", "--modified", variables=variables)
    others = work_files.list_files(place.root).keys() & (set(paths) - held.keys())
    return sorted([*split_records(edited), *(p for p in others if os.path.lexists(place.root / p))])


def _digest_the_rest(
    place: ProjectLocation, files: dict[str, IndexEntry], big: list[str]
) -> Iterator[tuple[str, str]]:
    if place.prefix:
        yield _OUTSIDE, queries.fingerprint(place.top, without=place.prefix) or os.urandom(32).hex()
    for path, listed in files.items():
        if listed.mode == GITLINK and os.path.exists(place.root / path / ".git"):
            digest = queries.fingerprint_submodule(place.root, place.root / path)
            yield path, digest or os.urandom(32).hex()
    for path in (path for path in big if files[path].mode):
        state = str(os.lstat(place.root / path).st_mtime_ns) if files[path].differs else ""
        yield path, hashlib.sha256(f"{files[path].blob} {state}".encode()).hexdigest()


def _choose_treatment(root: Path, path: str, listed: IndexEntry) -> _Treatment:
    if work_files.is_never_work(path):
        return "absent"
    size = file_size(root, path)
    if size is not None and size > MAX_WORK_FILE_BYTES:
        return "too big"
    if not listed.differs:
        return "as indexed"
    if size is None or not is_in_real_folder(root, path):
        return "absent"
    readable = os.access(root / path, os.R_OK) or os.path.islink(root / path)
    return "from disk" if readable else "left out"


def _update_index(
    place: ProjectLocation, variables: dict[str, str], items: list[str], *options: str
) -> None:
    if items:
        stdin = join_records(items)
        run_git(place.top, "update-index", "-z", *options, stdin=stdin, variables=variables)


def _find_outside_conflicts(place: ProjectLocation, variables: dict[str, str]) -> list[str]:
    """Return the merge conflicts outside the project, which would stop write-tree."""
    if not place.prefix:
        return []
    outside = f":(exclude,literal){place.prefix}"
    output = run_git(
        place.top, "ls-files", "-z", "--unmerged", "--", ".", outside, variables=variables
    )
    return [record.partition("\t")[2] for record in split_records(output)]


def file_size(root: Path, path: str) -> int | None:
    """Return the size of a file or symbolic link, or None if neither is there."""
    try:
        status = os.lstat(f"{root}/{path}")
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode) else None


def is_in_real_folder(root: Path, path: str) -> bool:
    """Return whether no file or symbolic link stands in place of one of the path's folders."""
    while path := os.path.dirname(path):
        if file_size(root, path) is not None:
            return False
    return True


def _name_digest(path: str) -> str:
    return _DIGEST + quote(os.fsencode(path), safe="")


def name_placeholder(path: str) -> str:
    return _PLACEHOLDER + hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def compare(place: ProjectLocation, old_tree: str, new_tree: str) -> TreeDiff:
    options = ("-r", "-z", "--raw", "--numstat", "--no-renames", "--no-textconv")
    trees = ("--end-of-options", old_tree, new_tree, "--")
    output = split_records(
        run_git(place.top, "diff-tree", *options, *trees, variables=place.variables)
    )
    # First two records for each path, its modes and its name; then one each with line counts.
    count = len(output) // 3
    summaries, paths = output[: 2 * count : 2], output[1 : 2 * count : 2]
    placeholders = {path for path in paths if path.startswith(_PLACEHOLDER)}
    comparison = TreeDiff([], [], [])
    for summary, path, counts in zip(summaries, paths, output[2 * count :], strict=True):
        old_mode, new_mode, _, _, letter = summary[1:].split(" ")
        places = (path, *list_parents(path)) if placeholders else ()
        is_left_out = any(name_placeholder(where) in placeholders for where in places)
        if is_left_out or GITLINK in (old_mode, new_mode):
            comparison.hidden.append(path)
            # A commit, or an older release's tree, has no digests. So a new one says nothing.
            if path.startswith(_DIGEST) and letter == "M":
                comparison.unseen.append(unquote(path.removeprefix(_DIGEST)))
            elif not (is_left_out or path.startswith((_DIGEST, _PLACEHOLDER))):
                comparison.unseen.append(path)
            continue
        added, removed = (int(n) if n.isdigit() else 0 for n in counts.split("\t")[:2])
        status: Literal["A", "M", "D"] = "A" if letter == "A" else "D" if letter == "D" else "M"
        comparison.changes.append(FileChange(path, status, added, removed))
    return comparison
