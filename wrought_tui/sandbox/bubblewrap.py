import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

from wrought_tui.process.supervisor import Command
from wrought_tui.sandbox import services
from wrought_tui.sandbox.policy import SYSTEM, Access, Policy, Rules, is_below
from wrought_tui.sandbox.ports import is_taken
from wrought_tui.sandbox.protection import plan_protection

NAME = "bubblewrap"
REMEDY = "Install the package `bubblewrap`, and let it make user namespaces."
ERROR_PREFIX = "bwrap: "

_TEMP = Path("/tmp")
_ALWAYS = ("--unshare-ipc", "--unshare-uts", "--new-session", "--cap-drop", "ALL")
_OWN_PROCESSES = ("--unshare-user-try", "--unshare-pid")
_DEVICES = {"/dev": ("--dev",), "/proc": ("--proc",)}
# These would load code into bwrap itself, before anything is confined.
_LOADERS = ("LD_", "GCONV_PATH", "GLIBC_TUNABLES")


@cache
def _find_program() -> str:
    """A project's own folder may be on PATH, and confined code can write there."""
    safe = os.pathsep.join(filter(_is_outside_projects, os.get_exec_path()))
    return shutil.which("bwrap", path=safe) or "/usr/bin/bwrap"


def _is_outside_projects(folder: str) -> bool:
    signs = ("../pyvenv.cfg", "../.git", "../../package.json")
    return os.path.isabs(folder) and not any(os.path.exists(f"{folder}/{sign}") for sign in signs)


def build_probe() -> list[str]:
    isolation = (*_OWN_PROCESSES, *_ALWAYS, "--unshare-net")
    mounts = ("--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
    return [_find_program(), *isolation, *mounts, "/bin/sh", "-c", ":"]


def wrap(command: Command, policy: Policy, rules: Rules) -> Command:
    argv = [_find_program(), *_OWN_PROCESSES, *_ALWAYS]
    argv += [] if policy.network else ["--unshare-net"]
    argv += [] if policy.keeps_services else ["--die-with-parent"]
    rules = _cover_temp(policy, rules) | rules | plan_protection(policy).mounts
    own = {"/tmp": ("--bind", str(policy.temp)), "/var/tmp": ("--tmpfs",)}
    mounts = own | {str(path): _choose_mount(path, rules[path]) for path in rules} | _DEVICES
    for path in sorted(mounts):
        argv += [*mounts[path], path]
    # A write to a hidden place should fail, and not seem to work.
    for path in ("/", *mounts):
        if path not in own and mounts.get(path, ("--tmpfs",)) == ("--tmpfs",):
            argv += ["--remount-ro", path]
    env = {**command.env, "TMPDIR": "/tmp"}
    for name in [name for name in env if name.startswith(_LOADERS)]:
        argv += ["--setenv", name, env.pop(name)]
    return command._replace(argv=[*argv, "--chdir", str(command.cwd), "--", *command.argv], env=env)


def _choose_mount(path: Path, access: Access) -> tuple[str, ...]:
    if path in SYSTEM and os.path.islink(path):
        return "--symlink", os.readlink(path)
    if access == "hidden":
        return ("--tmpfs",) if os.path.isdir(path) else ("--ro-bind", os.devnull)
    return "--bind" if access == "write" else "--ro-bind", str(path)


def _cover_temp(policy: Policy, rules: Rules) -> Rules:
    """bwrap follows links as it makes mount points, so it gets a /tmp/NAME with none in it."""
    names = {path.parts[2] for path in rules if is_below(path, _TEMP) and _TEMP not in rules}
    for name in names:
        if os.path.islink(policy.temp / name):
            os.unlink(policy.temp / name)
    return dict.fromkeys((_TEMP / name for name in names), "hidden")


def connect(command: Command, policy: Policy) -> Command:
    """Join it to its services. The supervisor calls this, and its end closes the descriptors."""
    program, *rest = command.argv
    options: dict[str, int] = {}
    if policy.keeps_services and (keeper := services.find_keeper(policy.top)):
        from wrought_tui.sandbox.namespaces import open_process_namespaces

        # In the same namespace, `teardown` can signal the pid that `setup` has noted.
        with suppress(OSError):
            options = open_process_namespaces(keeper)
            rest = rest[len(_OWN_PROCESSES) :]
    # A port with no server stays free for the tests' own.
    if not policy.network and (ports := list(filter(is_taken, policy.ports))):
        from wrought_tui.sandbox.relay import start_relay

        options |= start_relay(ports)
    words = [word for option, fd in options.items() for word in (option, str(fd))]
    return command._replace(argv=[program, *words, *rest], pass_fds=tuple(options.values()))
