"""A confined command has a home and a temporary folder of its own, so its caches are private."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.sandbox.policy import Policy, Rules, is_below

_SESSION = (
    r"XDG_\w+_(?:HOME|DIR)|\w+_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_\w+|(?:WAYLAND_)?DISPLAY|TMUX"
)
_CACHES = r"(?i)\w*CACHE\w*|\w*TE?MP(?:DIR)?|CARGO_(?:HOME|TARGET_DIR)|GO(?:PATH|BIN)|\w+_USER_HOME"


def redirect_variables(env: Mapping[str, str], policy: Policy) -> dict[str, str]:
    """Without its variable, a tool looks under HOME."""

    def leads_outside(name: str, value: str) -> bool:
        if value.startswith("/"):
            if any(map(Path(value).is_relative_to, (policy.top, *policy.write))):
                return False
            if re.fullmatch(_CACHES, name):
                return True
        return bool(re.fullmatch(_SESSION, name))

    kept = {name: value for name, value in env.items() if not leads_outside(name, value)}
    return kept | {"HOME": str(policy.home), "TMPDIR": str(policy.temp)}


def link_home(policy: Policy, rules: Rules) -> None:
    """Link what it may reach of the user's home into its own, so that `~/.rustup` is found."""
    home, record = Path.home(), policy.private / "links"
    given = {*policy.read, *policy.write}
    wanted = [
        str(path.relative_to(home)) for path in rules if path in given and is_below(path, home)
    ]
    wanted = [name for name in wanted if not any(name.startswith(f"{up}/") for up in wanted)]
    made = os.fsdecode(record.read_bytes()).split("\0")[:-1] if record.exists() else []
    if made == wanted:
        return
    for name in (*(name for name in made if name not in wanted), *wanted):
        with suppress(OSError), _open_parent(policy.home, name) as folder:
            base = os.path.basename(name)
            shutil.rmtree(base, dir_fd=folder, ignore_errors=True)
            with suppress(FileNotFoundError):
                os.unlink(base, dir_fd=folder)
            if name in wanted:
                os.symlink(home / name, base, dir_fd=folder)
    record.write_bytes(b"".join(os.fsencode(name) + b"\0" for name in wanted))


@contextmanager
def _open_parent(top: Path, name: str) -> Iterator[int]:
    """Confined code writes here too, so no link is followed."""
    folder = os.open(top, os.O_RDONLY)
    try:
        for part in Path(name).parent.parts:
            with suppress(FileExistsError):
                os.mkdir(part, dir_fd=folder)
            inner = os.open(part, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=folder)
            os.close(folder)
            folder = inner
        yield folder
    finally:
        os.close(folder)
