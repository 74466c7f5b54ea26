"""The one way to run code that an agent wrote."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from wrought_tui import sandbox
from wrought_tui.config import read_config
from wrought_tui.errors import UserError
from wrought_tui.git.command import ask_git, repository_top
from wrought_tui.loop.state import Loop
from wrought_tui.process.supervisor import Command
from wrought_tui.sandbox import toolchains
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.sandbox.policy import Policy
from wrought_tui.store.environment import PORTS_PER_SLOT, put_own_code_first, split_secrets
from wrought_tui.system.files import read_foreign_text
from wrought_tui.system.paths import (
    CAPSULES,
    config_folder,
    project_state_folder,
    state_folder,
    worktrees_folder,
)
from wrought_tui.task.spec import Allow

if TYPE_CHECKING:
    from wrought_tui.store.tasks import TaskFiles
    from wrought_tui.task.state import Task

Role = Literal["tests", "setup", "teardown", "hooks"]
# A client runs what the first four name, outside its sandbox. We write into the first and last.
_PROTECTED = (".claude", ".mcp.json", ".codex", ".gemini", CAPSULES)
_SHARED_BY_WORKTREES = ("HEAD", "refs", "packed-refs", "shallow", "info", "worktrees")


def is_confined(task: "Task") -> bool:
    return task.launch.confine and read_config().confine


def confine_for_task(
    task: "Task",
    command: Command,
    *,
    role: Role,
    read: Sequence[Path] = (),
    write: Sequence[Path] = (),
) -> Command:
    """Confine a command to the task's worktree or to a landing's folder, whichever it runs in."""
    if task.python_folders:
        env = put_own_code_first(command.env, find_top(command.cwd), task.python_folders)
        command = command._replace(env=env)
    if not is_confined(task):
        return command
    if fault := sandbox.explain_fault():
        raise UserError(fault)
    project, top = Path(task.project), find_top(command.cwd)
    is_clone = os.path.isdir(top / ".git")
    policy = Policy(
        top,
        _locate_files(Path(task.worktree)).sandbox,
        read=(*_list_git_paths(project, is_clone=is_clone), *read),
        write=tuple(write),
        protected=(top / ".git",) * (role in ("tests", "teardown") or not is_clone),
        ports=_list_own_ports(command),
        network=role == "setup",
        keeps_services=role in ("setup", "teardown"),
    )
    if not task.spec.setup:
        policy = _lend_downloads(policy, task.spec.allow)
    # `land` may need more than the config had when the task was listed.
    allow = task.spec.allow.add(read_users_allow(read_config()))
    return _confine(command, policy, allow, repository_top(project) or project)


def confine_for_loop(loop: Loop, command: Command) -> Command:
    root = command.cwd
    if loop.task:
        return confine_for_task(_read_task(root, loop), command, role="tests")
    if (allow := find_allow(root, loop)) is None:
        return command
    checkout = repository_top(root) or root
    policy = Policy(
        root,
        project_state_folder(root) / "sandbox",
        read=(checkout, *_list_git_paths(root, is_clone=False)),
        protected=(root / ".git",) * os.path.lexists(root / ".git"),
    )
    return _confine(command, _lend_downloads(policy, allow), allow, checkout)


def find_allow(root: Path, loop: Loop) -> Allow | None:
    """Return what the loop's commands may reach, or None if they are unconfined."""
    if loop.task:
        return task.spec.allow if is_confined(task := _read_task(root, loop)) else None
    # `start` runs the baseline with its caller's own rights, where a sandbox may not nest.
    is_start = loop.activity and loop.activity.kind == "baseline"
    if is_start or not (loop.session.is_confined and (config := read_config()).confine):
        return None
    return read_users_allow(config)


def find_top(folder: Path) -> Path:
    """Go by the path, since an agent could move a `.git`."""
    return worktrees_folder().joinpath(*folder.relative_to(worktrees_folder()).parts[:2])


def _read_task(root: Path, loop: Loop) -> "Task":
    return _locate_files(find_top(root).with_name(loop.task)).read()


def _locate_files(worktree: Path) -> "TaskFiles":
    from wrought_tui.store.tasks import TaskFiles  # Not at the top: a hook loop has no task.

    return TaskFiles.of_worktree(worktree)


def _confine(command: Command, policy: Policy, allow: Allow, checkout: Path) -> Command:
    tools = toolchains.find_toolchains(command.env.get("PATH", ""), policy.top, checkout)
    private = (Path.home(), checkout, state_folder(), config_folder())
    protected = (folder / name for folder in {policy.top, command.cwd} for name in _PROTECTED)
    policy = policy._replace(
        read=(*policy.read, *tools, *map(Path, allow.read)),
        write=(*policy.write, *map(Path, allow.write)),
        hidden=(*private, *toolchains.find_credentials(tools)),
        protected=(*policy.protected, *protected),
        ports=tuple({*policy.ports, *allow.ports}),
        network=policy.network or allow.network,
    )
    plain, secrets = split_secrets(dict(command.env))
    env = plain | {name: command.env[name] for name in secrets if name in allow.secrets}
    return sandbox.confine(command._replace(env=env), policy)


def _lend_downloads(policy: Policy, allow: Allow) -> Policy:
    lent = () if allow.network else toolchains.find_downloads()
    return policy._replace(read=(*policy.read, *lent))


def _list_own_ports(command: Command) -> tuple[int, ...]:
    first = command.env.get("WROUGHT_PORT", "")
    return tuple(range(int(first), int(first) + PORTS_PER_SLOT)) if first.isdecimal() else ()


@cache
def _list_git_paths(project: Path, *, is_clone: bool) -> list[Path]:
    """Not the config, where a remote's address may hold a token."""
    common = project / ".git"
    if not os.path.isdir(common):
        question = ("rev-parse", "--path-format=absolute", "--git-common-dir")
        common = Path(ask_git(project, *question) or common)
    objects = common / "objects"
    alternates = read_foreign_text(objects / "info/alternates").splitlines()
    shared = () if is_clone else _SHARED_BY_WORKTREES
    borrowed = (Path(os.path.normpath(objects / line)) for line in alternates if line)
    return [objects, *borrowed, *(common / name for name in shared)]
