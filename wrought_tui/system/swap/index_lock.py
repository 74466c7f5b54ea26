"""While files hold their old text, git's index is locked, so that no commit or stash takes it.

After a crash the lock stays, as the old text does, until the files are put back.
The command under test finds a `git` on its PATH that uses a copy of the index instead.
"""

import os
import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system.files import read_limited, write_atomically
from wrought_tui.system.paths import find_git_folder

_PATIENCE = 20.0
_FOLDER = "wrought-swap"
_GIT = """\
#!/bin/sh
find_folder() {{
    while :; do
        case $1 in
        -C) cd -- "${{2:-.}}" && shift 2 || return ;;
        --git-dir) export GIT_DIR="$2" && shift 2 ;;
        --git-dir=*) export GIT_DIR="${{1#*=}}" && shift ;;
        -c | --work-tree | --namespace) shift 2 || return ;;
        -*) shift ;;
        clone | worktree) return ;; # These fill another index.
        *) {git} rev-parse --absolute-git-dir; return ;;
        esac
    done
}}
if [ -z "$GIT_INDEX_FILE" ] && [ "$(find_folder "$@" 2>/dev/null)" = {folder} ]; then
    export GIT_INDEX_FILE={index}
fi
exec {git} "$@"
"""


def find_lock(root: Path) -> Path | None:
    top = next((top for top in (root, *root.parents) if os.path.lexists(top / ".git")), None)
    folder = top and find_git_folder(top)
    return folder / "index.lock" if folder and os.access(folder, os.W_OK) else None


@contextmanager
def hold(root: Path, search_path: str) -> Iterator[str]:
    """Lock the index, and yield the PATH for the command under test."""
    if not (lock := find_lock(root)):
        yield search_path
        return
    try:
        _take(lock, _explain(root))
        yield os.pathsep.join([str(_write_git(lock.parent, search_path)), search_path])
    finally:
        release(root)


def release(root: Path) -> None:
    """Remove the lock if a swap in this project took it."""
    with suppress(UserError, OSError):
        if (lock := find_lock(root)) and (read_limited(lock) or b"").startswith(_explain(root)):
            shutil.rmtree(lock.parent / _FOLDER, ignore_errors=True)
            lock.unlink()


def is_blamed(root: Path, output: str) -> bool:
    """Return whether git or libgit2 complains of the lock. Such a failure shows nothing."""
    return f"'{find_lock(root)}'" in output or "the index is locked" in output


def _explain(root: Path) -> bytes:
    return os.fsencode(
        f"wrought-tui: {root}\nA proof has old text in some files, which no commit should take. "
        "If none is running, `wrought-tui status` says how to get yours back.\n"
    )


def _take(lock: Path, text: bytes) -> None:
    """The lock is linked into place whole, since no one would know an empty one for ours."""
    draft, deadline = lock.with_name(f"{_FOLDER}-{os.getpid()}"), time.monotonic() + _PATIENCE
    while time.monotonic() < deadline:
        write_atomically(draft, text, sync=False)
        try:
            os.link(draft, lock)
            return
        except FileExistsError:
            time.sleep(0.005)
        except OSError:  # This file system has no hard links.
            with suppress(FileExistsError), lock.open("xb") as file:
                file.write(text)
                return
        finally:
            draft.unlink()
    raise UserError(f"another git process holds {lock}")


def _write_git(git_folder: Path, search_path: str) -> Path:
    shutil.rmtree(folder := git_folder / _FOLDER, ignore_errors=True)
    folder.mkdir()
    with suppress(FileNotFoundError):  # In a task, an agent could have put a link there.
        shutil.copy2(git_folder / "index", folder / "index", follow_symlinks=False)
    if git := shutil.which("git", path=search_path):
        places = {"git": git, "folder": git_folder, "index": folder / "index"}
        script = _GIT.format_map({name: shlex.quote(str(path)) for name, path in places.items()})
        (folder / "git").write_bytes(os.fsencode(script))
        (folder / "git").chmod(0o755)
    return folder
