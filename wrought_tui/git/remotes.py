"""Where a branch's work is pushed, and where it is meant to be merged."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git
from wrought_tui.git.queries import current_branch

_ADDRESS = (
    r"(?:(?P<scheme>[a-z+]+)://)?(?:[^/]*@)?(?P<host>\w[\w.-]*)(?(scheme)(?::\d+)?/|:/?)"
    r"(?P<owner>[\w.-]+)/(?P<name>[\w.-]+?)(?:\.git)?/?"
)


class Repository(NamedTuple):
    host: str
    owner: str
    name: str
    is_ssh: bool = False


class Route(NamedTuple):
    push_remote: str
    base_remote: str
    base: str


def parse_address(url: str) -> Repository | None:
    if not (found := re.fullmatch(_ADDRESS, url)):
        return None
    is_ssh = "ssh" in (found["scheme"] or "ssh")
    return Repository(found["host"], found["owner"], found["name"], is_ssh)


def find_repository(project: Path, remote: str, *, to_push: bool = False) -> Repository | None:
    """`insteadOf` may expand a short name, or may swap the real address for a mirror."""
    urls = (
        ask_git(project, "config", f"remote.{remote}.pushurl") if to_push else "",
        ask_git(project, "remote", "get-url", "--", remote),
        ask_git(project, "config", f"remote.{remote}.url"),
    )
    return next(filter(None, (parse_address(url or "") for url in urls)), None)


def name_for_gh(user: User, project: Path, repository: Repository) -> str:
    """People with two accounts name the host by an alias from their ssh config."""
    host = repository.host
    if repository.is_ssh and host != "github.com":
        with suppress(UserError):
            found = re.search(r"(?m)^hostname (\S+)", user.run(project, "ssh", "-G", host))
            host = found[1] if found else host
    host = "github.com" if host == "ssh.github.com" else host
    return f"{host}/{repository.owner}/{repository.name}"


def find_route(project: Path) -> Route | None:
    """Return None if there is no remote. On a detached HEAD, there is no base."""

    def read(key: str) -> str:
        return ask_git(project, "config", key) or ""

    def choose(*names: str) -> str:
        return next(name for name in names if name in remotes)

    if not (remotes := (ask_git(project, "remote") or "").split()):
        return None
    branch = current_branch(project)
    tracked = read(f"branch.{branch}.remote")
    # In a fork, a branch often tracks `upstream`, to which its owner can't push.
    own = "origin" if tracked == "upstream" else tracked
    settings = read(f"branch.{branch}.pushRemote"), read("remote.pushDefault")
    push_remote = choose(*settings, own, tracked, "origin", *remotes)
    defaults = [name for name in remotes if read(f"remote.{name}.gh-resolved") == "base"]
    base_remote = choose(*defaults, "upstream", tracked, push_remote)
    merges = read(f"branch.{branch}.merge") if tracked in remotes else ""
    return Route(push_remote, base_remote, merges.removeprefix("refs/heads/") or branch)
