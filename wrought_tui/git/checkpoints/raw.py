"""What git drops from a checkpoint: modes, and the bytes before a filter.

They go to a private folder of the user's, since a filter may be there to keep them out of git.
"""

import hashlib
import json
import os
import shutil
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

from wrought_tui.git.checkpoints.trees import ProjectLocation, Snapshot
from wrought_tui.git.command import ask_git, join_records, run_git, split_records
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import config_folder, list_parents, project_state_folder
from wrought_tui.system.swap import read_state

MAX_RAW_BYTES = 100_000_000
_USUAL_MODES = (0o644, 0o755)
_CONVERSIONS = (b"filter=", b"text", b"eol=", b"crlf", b"ident", b"working-tree-encoding")
EXACT_BLOBS = ""
"""This entry says that git's blob holds the very line endings of each file with no bytes here."""

Unusual = dict[str, tuple[int, bytes | None]]
"""Maps a path to its mode, and to its bytes if git holds others."""


def find_folder(root: Path, loop_id: str) -> Path:
    return project_state_folder(root) / "checkpoints" / loop_id


def save(place: ProjectLocation, snapshot: Snapshot, loop_id: str, name: str) -> None:
    folder = find_folder(place.root, loop_id)
    folders = {
        p for path in set(map(os.path.dirname, snapshot.files)) for p in list_parents(f"{path}/")
    }
    statuses = {}
    for path in (*snapshot.files, *filter(None, folders)):
        with suppress(OSError):
            statuses[path] = os.lstat(f"{place.root}/{path}")
    entries: dict[str, tuple[int, str]] = {
        path: (status.st_mode, "")
        for path, status in statuses.items()
        if stat.S_IMODE(status.st_mode) not in _USUAL_MODES and not stat.S_ISLNK(status.st_mode)
    }
    sizes = {path: s.st_size for path, s in statuses.items() if stat.S_ISREG(s.st_mode)}
    room, rules = MAX_RAW_BYTES, _read_rules(place, sizes)
    for path in _find_converted(place, snapshot.tree, sizes, rules):
        if (room := room - sizes[path]) >= 0 and (state := read_state(place.root, path)):
            digest = hashlib.sha256(state.data).hexdigest()
            if not (folder / digest).exists():
                write_atomically(folder / digest, state.data, mode=0o600)
            entries[path] = (state.mode, digest)
    if room >= 0 and any(word in rules for word in _CONVERSIONS):
        entries[EXACT_BLOBS] = (0, "")
    if entries:
        write_atomically(folder / f"{name}.json", json.dumps(entries).encode(), mode=0o600)
    else:
        (folder / f"{name}.json").unlink(missing_ok=True)


def load(root: Path, loop_id: str, name: str) -> Unusual:
    folder = find_folder(root, loop_id)
    try:
        entries = json.loads((folder / f"{name}.json").read_bytes())
        return {
            path: (mode, (folder / digest).read_bytes() if digest else None)
            for path, (mode, digest) in entries.items()
        }
    except (OSError, ValueError):
        return {}


def forget(root: Path, loop_ids: Iterable[str]) -> None:
    for loop_id in loop_ids:
        shutil.rmtree(find_folder(root, loop_id), ignore_errors=True)


@cache
def _read_settings(root: Path) -> dict[str, str]:
    """A worker asks git once, not at every stop."""
    answer = ask_git(root, "config", "--get-regexp", r"^core\.(autocrlf|attributesfile)$")
    return dict(line.partition(" ")[::2] for line in (answer or "").splitlines())


def _read_rules(place: ProjectLocation, paths: Iterable[str]) -> bytes:
    """Return all of git's attributes and settings that can convert a file."""
    settings = _read_settings(place.root)
    rules = b"" if settings.get("core.autocrlf", "false") == "false" else b"autocrlf\n"
    users_file = os.path.expanduser(settings.get("core.attributesfile", ""))
    for path in (
        place.objects.parent / "info/attributes",
        place.top / users_file if users_file else config_folder().parent / "git/attributes",
        *(place.top / folder / ".gitattributes" for folder in ("", *list_parents(place.prefix))),
        *(place.root / path for path in paths if path.endswith("/.gitattributes")),
    ):
        with suppress(OSError):
            rules += path.read_bytes()
    return rules


def _find_converted(
    place: ProjectLocation, tree: str, sizes: dict[str, int], rules: bytes
) -> list[str]:
    """Return the files that git has filtered, or whose size it has changed."""
    if not any(word in rules for word in _CONVERSIONS):
        return []
    listing = run_git(place.top, "ls-tree", "-rlz", tree, variables=place.variables)
    blobs = (record.partition("\t") for record in split_records(listing))
    found = {
        path for facts, _, path in blobs if path in sizes and facts.split()[3] != str(sizes[path])
    }
    if b"filter=" in rules:
        stdin = join_records(list(sizes))
        answers = split_records(
            run_git(place.root, "check-attr", "-z", "--stdin", "filter", stdin=stdin)
        )
        filters = dict(zip(answers[::3], answers[2::3], strict=True))
        found |= {path for path, name in filters.items() if name not in ("unspecified", "unset")}
        found -= {path for path, name in filters.items() if name == "lfs"}  # LFS loses nothing.
    return sorted(found)
