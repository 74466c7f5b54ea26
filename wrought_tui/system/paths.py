"""`hooks/gate.sh` spells the same paths in sh."""

import hashlib
import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path

STATE_FILE = Path(".claude/wrought-loop-state.json")
PRIVATE_FOLDER = Path(".claude/wrought")
WAKE_FILE = PRIVATE_FOLDER / "wake"
HANDOFF_FILE = PRIVATE_FOLDER / "handoff.json"
CAPSULES = Path("docs/capsules")
PROJECT_SIGNS = (STATE_FILE, PRIVATE_FOLDER, ".wrought", ".git")


def _locate_user_folder(variable: str, default: str) -> Path:
    # XDG on macOS too, because the gate must find these folders without Python.
    return _join_user_folder(os.environ.get(variable), os.environ.get("HOME"), default)


# One stop asks for these folders hundreds of times, and pathlib is slow.
@cache
def _join_user_folder(chosen: str | None, home: str | None, default: str) -> Path:
    return Path(chosen or Path(home or Path.home(), default)) / "wrought-tui"


def config_folder() -> Path:
    return _locate_user_folder("XDG_CONFIG_HOME", ".config")


def state_folder() -> Path:
    return _locate_user_folder("XDG_STATE_HOME", ".local/state")


def project_state_folder(root: Path) -> Path:
    """Return the folder for what must lie outside a project's working tree."""
    return _join_checkout_folder(state_folder(), root)


@cache
def _join_checkout_folder(state: Path, root: Path) -> Path:
    return state / "checkouts" / _hash_path(root)[:16]


def find_tasks_folder(project: Path) -> Path:
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", project.name)[:30]
    return state_folder() / "tasks" / f"{name}-{_hash_path(project)[:8]}"


def _hash_path(path: Path) -> str:
    return hashlib.sha256(bytes(path)).hexdigest()


def worktrees_folder() -> Path:
    """Return the folder that holds the tasks' worktrees, as PROJECT/TASK."""
    return _resolve_worktrees_folder(state_folder())


@cache
def _resolve_worktrees_folder(state: Path) -> Path:
    return state.resolve() / "worktrees"


def shipped_folder(name: str) -> Path:
    """Return `hooks` or `themes`: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "_data" / name
    return installed if installed.is_dir() else package.parent / name


def gate_path() -> Path:
    return shipped_folder("hooks") / "gate.sh"


def find_project(start: Path) -> Path:
    """Return the nearest folder at or above `start` with a loop, a `.wrought` or a `.git`."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if any(os.path.exists(folder / sign) for sign in PROJECT_SIGNS):
            return folder
    return start


def find_git_folder(top: Path) -> Path | None:
    """Return the folder that a plain `git` uses in this working tree, without running it."""
    folder = top / ".git"
    if os.path.isfile(folder):
        with suppress(OSError), folder.open("rb") as file:
            folder = top / os.fsdecode(file.readline(4096).removeprefix(b"gitdir:").strip())
    return folder.resolve() if os.path.isfile(folder / "HEAD") else None


def list_parents(path: str) -> list[str]:
    """Return a relative path's folders, outermost first."""
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]
