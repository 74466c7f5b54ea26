"""Makes the user's commit: with their identity, through their hooks, and signed by their key."""

import os
from functools import lru_cache
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git.as_user import User
from wrought_tui.git.command import run_git
from wrought_tui.git.commits import IDENTITY
from wrought_tui.git.queries import resolve_commit
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.runner.landing.hook_files import list_hooks
from wrought_tui.runner.landing.hooks import Hooks

_SIGNING_SECONDS = 120


def make_commit(user: User, place: LandingFolder, message: str, *, is_rehearsal: bool) -> str:
    """Commit what is staged. It is signed outside the sandbox, which has no keys."""
    project, top = Path(place.task.project), place.top
    hooks, wants_signing = _read_settings(user, project)
    identity = _read_identity(user, project, is_rehearsal)
    if names := list_hooks(hooks, is_rehearsal=is_rehearsal):
        message = Hooks(place, hooks, names, identity).apply(message)
    tree, head = run_git(top, "write-tree").decode().strip(), resolve_commit(top, "HEAD")
    signs = wants_signing and not is_rehearsal
    command = ("git", "commit-tree", tree, "-p", head, "-S" if signs else "--no-gpg-sign")
    text = f"{message.strip()}\n"
    try:
        said = user.run(project, *command, stdin=text, variables=identity, limit=_SIGNING_SECONDS)
    except UserError as problem:
        raise UserError(f"Git could not {'sign' if signs else 'make'} it: {problem}") from None
    return said.split()[-1]


# Each line of commits has a `User` of its own, and so asks once.
@lru_cache(maxsize=1)
def _read_settings(user: User, project: Path) -> tuple[Path, bool]:
    hooks = project / user.run(project, "git", "rev-parse", "--git-path", "hooks")
    question = ("config", "--type=bool", "--default=false", "commit.gpgSign")
    return Path(os.path.abspath(hooks)), user.run(project, "git", *question) == "true"


@lru_cache(maxsize=1)
def _read_identity(user: User, project: Path, is_rehearsal: bool) -> dict[str, str]:
    variables: dict[str, str] = {}
    for role in ("AUTHOR", "COMMITTER"):
        try:
            name, _, rest = user.run(project, "git", "var", f"GIT_{role}_IDENT").partition(" <")
        except UserError:
            if is_rehearsal:
                return IDENTITY
            way_out = "Set user.name and user.email with `git config`."
            raise UserError(f"Git doesn't know who you are. {way_out}") from None
        variables |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": rest.partition(">")[0]}
    return variables
