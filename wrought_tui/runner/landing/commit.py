"""Makes the user's commit. Their hooks run confined, since they run the agent's code."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from wrought_tui.config import config_path
from wrought_tui.engine.confinement import confine_for_task, is_confined
from wrought_tui.errors import UserError
from wrought_tui.git import clones
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, join_records, repository_top, run_git, split_records
from wrought_tui.git.queries import resolve_commit
from wrought_tui.process.run import ProcessKilled, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import read_foreign_text
from wrought_tui.task.state import Task
from wrought_tui.text import one_line

_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_HOOKS_TIMEOUT = 1800


def make_commit(user: User, place: LandingFolder, message: str, *, is_rehearsal: bool) -> str:
    """Commit what is staged. It is signed outside the sandbox, which has no keys."""
    files, task = place.files, place.task
    project, top = Path(task.project), place.top
    try:
        identity = _read_identity(user, project)
        hooks = project / user.run(project, "git", "rev-parse", "--git-path", "hooks")
        if any(os.access(hooks / name, os.X_OK) for name in _HOOKS):
            place.set_up()
            run_git(
                top, "checkout-index", "--all", "--force", "-u"
            )  # `setup` may have edited some.
            _run_hooks(files, task, top, Path(os.path.abspath(hooks)), message, identity)
            message = _take_what_hooks_made(top, place.branch)
        wants_signing = ask_git(project, "config", "--type=bool", "commit.gpgSign") == "true"
        signs = wants_signing and not is_rehearsal
        tree, head = run_git(top, "write-tree").decode().strip(), resolve_commit(top, "HEAD")
        command = ("git", "commit-tree", tree, "-p", head, *["-S"] * signs)
        return user.run(project, *command, stdin=f"{message.strip()}\n").split()[-1]
    except UserError as problem:
        raise UserError(f"Git refused the commit: {problem}") from None


def _read_identity(user: User, project: Path) -> dict[str, str]:
    variables: dict[str, str] = {}
    for role in ("AUTHOR", "COMMITTER"):
        name, _, rest = user.run(project, "git", "var", f"GIT_{role}_IDENT").partition(" <")
        variables |= {f"GIT_{role}_NAME": name, f"GIT_{role}_EMAIL": rest.partition(">")[0]}
    return variables


def _run_hooks(
    files: TaskFiles, task: Task, top: Path, hooks: Path, message: str, identity: dict[str, str]
) -> None:
    needs, variables = _find_environments(hooks)
    checkout = repository_top(Path(task.project)) or Path(task.project)
    clones.share_settings(top, checkout)
    if ".git" in hooks.parts:
        hooks = _copy_hooks(hooks, checkout, top, top / ".git/hooks")
    elif hooks.is_relative_to(checkout):
        hooks = _copy_hooks(hooks, checkout, top, top / hooks.relative_to(checkout))
    needs += [path.resolve() for path in hooks.glob("*") if not hooks.is_relative_to(top)]
    settings = ("-c", f"core.hooksPath={hooks}", "-c", "commit.gpgSign=false", "-c", "gc.auto=0")
    argv = ["git", *settings, "commit", "--quiet", "--cleanup=whitespace", "--file=-"]
    path, lock = files.folder / "hooks.log", files.process_lock
    path.unlink(missing_ok=True)
    with tempfile.TemporaryFile() as stdin, RunLog(path) as log:
        stdin.write(message.encode(errors="replace"))
        stdin.seek(0)
        environ = {**os.environ, **identity, **variables}
        command = Command(argv, top, environ, _HOOKS_TIMEOUT, stdin.fileno())
        command = confine_for_task(task, command, role="hooks", read=[hooks, *needs])
        lock.acquire()
        try:
            exit_code = run_command(command, lock, log.feed, lambda: None)
        except ProcessKilled:
            raise UserError("its hooks were stopped.") from None
        finally:
            lock.release()
        log.flush()
        if exit_code != 0:
            said = "a hook timed out." if exit_code is None else one_line(log.output()[-600:], 600)
            if is_confined(task):
                said += f" Hooks run confined: `allow` in {config_path()} gives them more."
            raise UserError(f"{said} Their log is {path}.")


def _copy_hooks(hooks: Path, checkout: Path, top: Path, into: Path) -> Path:
    """Bring what no commit does: `.git/hooks`, Husky's ignored folder, and what hooks link to."""
    for path in filter(Path.is_file, hooks.rglob("*")):
        place, real = into / path.relative_to(hooks), path.resolve()
        is_script = path.is_symlink() and real.is_relative_to(checkout) and ".git" not in real.parts
        copy = top / real.relative_to(checkout) if is_script else place
        for target in dict.fromkeys((copy, place)):
            if not os.path.lexists(target) and target.resolve().is_relative_to(top):
                target.parent.mkdir(parents=True, exist_ok=True)
                if target == copy:
                    shutil.copy2(real, target)
                else:
                    target.symlink_to(copy)
    return into


def _find_environments(hooks: Path) -> tuple[list[Path], dict[str, str]]:
    """pre-commit names its own interpreter, and can run its hooks from a read-only cache."""
    scripts = (hooks / name for name in _HOOKS if (hooks / name).is_file())
    text = "".join(script.read_text(errors="replace") for script in scripts)
    if not (found := re.search(r"(?m)^INSTALL_PYTHON='?(/.*/bin/[^/'\n]*)", text)):
        return [], {}
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("PRE_COMMIT_HOME") or caches / "pre-commit")
    prefixes = {python.parents[1] for python in (Path(found[1]), Path(found[1]).resolve())}
    # An interpreter in ~/.local/bin must not bring the rest of that folder.
    own = [p for p in prefixes if (p / "pyvenv.cfg").exists() or any(p.glob("lib/python*/os.py"))]
    return [cache, *own], {"PRE_COMMIT_HOME": str(cache)}


def _take_what_hooks_made(top: Path, branch: str) -> str:
    """Stage the files that the hooks rewrote, and return the message as they left it."""
    clone = top / ".git"
    commit = read_foreign_text(clone / "refs/heads" / branch).strip()
    if not re.fullmatch("[0-9a-f]{40,64}", commit):
        raise UserError(f"a hook has left no commit on {branch}.")
    borrowed = {"GIT_ALTERNATE_OBJECT_DIRECTORIES": str(clone / "objects")}
    options = ("--cached", "--name-only", "-z", "--end-of-options", commit)
    rewritten = split_records(run_git(top, "diff-index", *options, variables=borrowed))
    run_git(
        top, "update-index", "--add", "--remove", "-z", "--stdin", stdin=join_records(rewritten)
    )
    text = run_git(top, "cat-file", "commit", commit, variables=borrowed)
    return text.partition(b"\n\n")[2].decode(errors="replace")
