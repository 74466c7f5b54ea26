"""Which files are the user's, and which are ours or other tools' by-products."""

import os
import re
from collections import Counter
from collections.abc import Container
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.git.command import ask_git, run_git, split_records
from wrought_tui.system.paths import CAPSULES, PRIVATE_FOLDER, STATE_FILE, list_parents

MAX_WORK_FILE_BYTES = 5_000_000
MAX_FOLDER_FILES = 1000
MAX_FOLDER_BYTES = 25_000_000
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
_DRAFT = r"(?:^|/)\.(?:wrought-swap|[^/]+\.[0-9a-f]{8}\.tmp)$"
_SECRET_NAMES = (
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".git-credentials",
    ".envrc",
    ".dev.vars",
    ".my.cnf",
    "kubeconfig",
    "token.json",
    "credentials.json",
    "terraform.tfstate",
    "terraform.tfstate.backup",
)
_SECRET_FOLDERS = (".ssh", ".aws", ".gnupg", ".kube", ".secrets")
_SECRET_STARTS = (".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_SECRET_ENDS = (".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".kdbx", ".tfvars")
_SETTINGS_SUFFIXES = ("", ".json", ".yml", ".yaml", ".toml", ".ini", ".txt", ".cfg", ".conf")
_PUBLIC_ENDS = (".example", ".sample", ".template", ".dist", ".pub")


class IndexEntry(NamedTuple):
    """A file as git's index knows it. An untracked one has no mode and no blob."""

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
    is_draft = path.endswith((".tmp", "-swap")) and bool(re.search(_DRAFT, path))
    return is_ours(path) or "__pycache__/" in path or is_draft


def find_dependency_folder(path: str, files: Container[str]) -> str:
    """Return the cache, virtual environment or folder of packages that the path is in, or ""."""
    for place in (*list_parents(path), path):
        name = os.path.basename(place)
        if name in TOOL_CACHES or name.startswith(".coverage.") or f"{place}/pyvenv.cfg" in files:
            return place
    return ""


def leads_outside(top: Path, link: Path) -> bool:
    return os.path.islink(link) and not Path(os.path.realpath(link)).is_relative_to(top)


def is_named_like_a_secret(path: str) -> bool:
    name = os.path.basename(path).lower()
    is_settings = os.path.splitext(name)[1] in _SETTINGS_SUFFIXES
    return not name.endswith(_PUBLIC_ENDS) and (
        name in _SECRET_NAMES
        or name.startswith(_SECRET_STARTS)
        or name.endswith(_SECRET_ENDS)
        or any(folder in _SECRET_FOLDERS for folder in path.split("/")[:-1])
        or (is_settings and "secrets" in path.split("/")[:-1])
    )


def find_large_folders(root: Path, files: dict[str, IndexEntry]) -> list[str]:
    """Return the wholly untracked folders that are too large to be work, such as a build's."""
    untracked = [path for path, listed in files.items() if not listed.mode and "/" in path]
    tracked = {os.path.dirname(path) for path in files if untracked and files[path].mode}
    tracked |= {parent for folder in tracked for parent in list_parents(folder)}
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for path in untracked:
        folder = next((parent for parent in list_parents(path) if parent not in tracked), None)
        if folder and not is_never_work(path):
            counts[folder] += 1
            with suppress(OSError):
                sizes[folder] += min(os.lstat(f"{root}/{path}").st_size, MAX_WORK_FILE_BYTES)
    return [f for f in counts if counts[f] > MAX_FOLDER_FILES or sizes[f] > MAX_FOLDER_BYTES]


def is_ignored_folder(root: Path) -> bool:
    """Return whether a repository further up ignores the whole project."""
    return not os.path.lexists(root / ".git") and bool(ask_git(root, "check-ignore", "."))


def list_ignored(root: Path) -> list[str]:
    """List what git ignores. A folder that a rule names is one entry, with a final slash."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    paths = split_records(run_git(root, "ls-files", *options))
    # Git also lists a folder that merely has only ignored files in it.
    parents = {f"{parent}/" for path in paths for parent in list_parents(path.rstrip("/"))}
    return [path for path in paths if path not in parents]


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
