"""A demo lives in a scratch home, apart from the user's files, settings and keys."""

import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrought_tui.config import config_path
from wrought_tui.errors import UserError
from wrought_tui.process.strays import kill_strays
from wrought_tui.system.environment import replace_environment
from wrought_tui.system.files import write_atomically

PYTHON = (sys.executable, "-P", "-m")
LOG = "run.log"
# The terminal's and the user's tools. Nothing of an agent, and no key, gets through.
_KEPT = ("TERM", "COLOR", "NO_COLOR", "LANG", "LC_", "TMUX", "EDITOR", "VISUAL", "PYTHON")
_GIT_CONFIG = "[user]\nname = demo\nemail = demo@example.invalid\n"
_SWEEP_SECONDS = 0.02
_MOST_SWEEPS = 250


@contextmanager
def enter_scratch_shop(files: dict[str, str], candidate: str, pace: float) -> Iterator[Path]:
    """Yield a project in a new HOME, whose `bin` leads the PATH. Its processes and files then go.

    The Redline model answers with `candidate`.
    """
    if shutil.which("git") is None:
        raise UserError("The demo needs git. Install it.")
    with tempfile.TemporaryDirectory(prefix="wrought-demo-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        (home / "tmp").mkdir()
        (home / ".gitconfig").write_text(_GIT_CONFIG)
        try:
            with replace_environment(_choose_variables(home)):
                model = f"cat >/dev/null; sleep {2 * pace:g}; echo {shlex.quote(candidate)}"
                config = f"escalation_command = {json.dumps(model)}\n"
                config += "confine = false\n"  # Only our own scripts run.
                write_atomically(config_path(), config.encode())
                yield _create_project(home / "shop", files)
        finally:
            _end_processes(home)


@contextmanager
def run_module(root: Path, *arguments: str) -> Iterator[subprocess.Popen[bytes]]:
    """Run `python -m` in the project until the block ends. Its output goes to a log in HOME."""
    with (
        root.with_name(LOG).open("wb") as log,
        subprocess.Popen(
            [*PYTHON, *arguments],
            cwd=root,
            stdin=subprocess.PIPE,  # Its end tells that the demo has died.
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def _create_project(root: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        write_atomically(root / name, text.encode())
    for command in ("init -b main", "add -A", "commit -m Start"):
        subprocess.run(["git", *command.split()], cwd=root, capture_output=True, check=True)
    return root


def _choose_variables(home: Path) -> dict[str, str]:
    folders = (home / "bin", Path(sys.executable).parent, os.environ.get("PATH", os.defpath))
    return {name: value for name, value in os.environ.items() if name.startswith(_KEPT)} | {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),
        "PATH": os.pathsep.join(map(str, folders)),
        "GIT_CONFIG_NOSYSTEM": "1",  # It may ask for signing or hooks.
        # A package that `pip install --user` put under the real home must still be found.
        "PYTHONUSERBASE": site.getuserbase(),
    }


def _end_processes(home: Path) -> None:
    """Workers have sessions of their own and outlive their parents, so their HOME marks them."""
    was_clear = False
    for _ in range(_MOST_SWEEPS):
        found = kill_strays("HOME", str(home))
        # A process that is just starting shows no variables, so one clear sweep is not enough.
        if was_clear and not found:
            return
        was_clear = not found
        time.sleep(_SWEEP_SECONDS)
