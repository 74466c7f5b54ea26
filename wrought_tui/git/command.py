"""git, run so that the caller's environment and hooks can't change the answer."""

import os
import subprocess
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system.paths import state_folder, worktrees_folder
from wrought_tui.text import one_line

TIMEOUT_SECONDS = 120
PREFIX_FILE = "wrought-prefix"
GIT = (
    "git",
    *("-c", "core.hooksPath=/dev/null"),  # a reference-transaction hook could veto our refs
    *("-c", "core.fsmonitor=false"),  # names a program to run, and writes inside .git
    *("-c", "core.splitIndex=false"),  # would put parts of a scratch index into .git
    *("-c", "core.safecrlf=false"),  # would refuse files with mixed line endings
    *("-c", "core.quotePath=false"),
    *("-c", "diff.ignoreSubmodules=dirty"),  # would run git with a submodule's own config
)
# These say how git is installed. The rest may point at another repository or index.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_CEILING_", "GIT_DISCOVERY_")


def git_environment(folder: Path) -> dict[str, str]:
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES)
    }
    return inherited | {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"} | _redirect(folder)


def locate_own_git(top: Path) -> Path:
    """Return the git folder that we use for a worktree of ours. Its agent can't reach that."""
    return state_folder() / "tasks" / top.parent.name / top.name / "git"


def _redirect(folder: Path) -> dict[str, str]:
    """In a task's worktree, `.git` is the agent's, and its config may name any program."""
    if not str(folder).startswith(f"{worktrees_folder()}/"):
        return {}
    top = worktrees_folder().joinpath(*folder.relative_to(worktrees_folder()).parts[:2])
    try:
        project = top / (locate_own_git(top) / PREFIX_FILE).read_text(errors="surrogateescape")
    except OSError:
        return {}
    is_submodule = not project.is_relative_to(repository_top(folder) or top)
    if is_submodule:
        return {}
    own = locate_own_git(top)
    return {"GIT_DIR": str(own), "GIT_WORK_TREE": str(top)} | _override_settings(own)


def _override_settings(own: Path) -> dict[str, str]:
    """Some of the checkout's settings don't suit a folder of ours."""
    settings = {
        # The checkout's disk may have no modes. Ours has, unless a plain file looks executable.
        "core.fileMode": str(not os.access(own / PREFIX_FILE, os.X_OK)),
        # We add single files to a cone, which only plain patterns can say.
        "core.sparseCheckoutCone": "false",
        "index.sparse": "false",
        # The checkout may hold only pointers too.
        "lfs.skipDownloadErrors": "true",
    }
    count = os.environ.get("GIT_CONFIG_COUNT", "")
    first = int(count) if count.isdecimal() else 0
    variables = {"GIT_CONFIG_COUNT": str(first + len(settings))}
    for index, (key, value) in enumerate(settings.items(), first):
        variables |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return variables


def repository_top(folder: Path) -> Path | None:
    """Return the nearest folder with a `.git`, without starting git."""
    folder = Path(os.path.realpath(folder))
    return next((top for top in (folder, *folder.parents) if os.path.lexists(top / ".git")), None)


def run_git(
    folder: Path,
    *arguments: str,
    stdin: bytes = b"",
    variables: dict[str, str] | None = None,
    accept: tuple[int, ...] = (0,),
) -> bytes:
    """Return the command's output. An exit code outside `accept` raises `UserError`."""
    name = next((word for word in arguments if not word.startswith("-") and "=" not in word), "")
    try:
        finished = subprocess.run(
            (*GIT, *arguments),
            cwd=folder,
            env=git_environment(folder) | (variables or {}),
            input=stdin,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except OSError as error:
        raise git_error(folder, name, str(error)) from None
    except subprocess.TimeoutExpired:
        raise git_error(folder, name, f"no answer in {TIMEOUT_SECONDS} s") from None
    if finished.returncode not in accept:
        cause = finished.stderr.decode(errors="replace") or f"exit code {finished.returncode}"
        raise git_error(folder, name, cause)
    return finished.stdout


def ask_git(folder: Path, *arguments: str) -> str | None:
    """Return the output as text, or None if there is no repository or git fails."""
    if repository_top(folder) is None and not _redirect(folder):
        return None
    try:
        return os.fsdecode(run_git(folder, *arguments)).removesuffix("\n")
    except UserError:
        return None


def git_error(folder: Path, command: str, cause: str) -> UserError:
    return UserError(
        f"git {command} failed in {folder}: {one_line(cause, 300).rstrip('.')}. "
        "Check that `git status` works there and that the repository can be written."
    )


def split_records(output: bytes) -> list[str]:
    """Split what git printed under `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def join_records(items: list[str]) -> bytes:
    return os.fsencode("".join(f"{item}\0" for item in items))
