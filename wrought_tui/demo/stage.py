"""This module sets the demo up in a scratch folder, and removes it afterwards."""

import json
import os
import shlex
import shutil
import signal
import site
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.config import config_path
from wrought_tui.demo import shop
from wrought_tui.demo.scenarios import CANDIDATE
from wrought_tui.engine import controls
from wrought_tui.errors import UserError
from wrought_tui.process.supervisor import kill_group
from wrought_tui.system.files import write_atomically
from wrought_tui.views.status import read_project

BANNER = "DEMO · The agent and the Redline model are scripted. The rest is real."
# The terminal's and the user's tools. Nothing of an agent, and no key, gets through.
_KEPT = ("TERM", "COLOR", "NO_COLOR", "LANG", "LC_", "TMUX", "TMPDIR", "EDITOR", "VISUAL", "PYTHON")


@contextmanager
def stage_demo(preset: str, *, pace: float = 1.0) -> Iterator[Path]:
    """Yield a project in which the scripted agent is at work. `pace` scales its pauses."""
    if shutil.which("git") is None:
        raise UserError("The demo needs git. Install it.")
    with tempfile.TemporaryDirectory(prefix="wrought-demo-", ignore_cleanup_errors=True) as scratch:
        home = Path(scratch).resolve()
        with _isolate_environment(home):
            root = _create_project(home / "shop", pace)
            model = f"cat >/dev/null; sleep {2 * pace:g}; echo {shlex.quote(CANDIDATE)}"
            write_atomically(config_path(), f"escalation_command = {json.dumps(model)}\n".encode())
            with _run_agent(root, preset, pace):
                yield root


@contextmanager
def _isolate_environment(home: Path) -> Iterator[None]:
    before = dict(os.environ)
    os.environ.clear()
    os.environ.update(
        {name: value for name, value in before.items() if name.startswith(_KEPT)},
        HOME=str(home),
        PATH=os.pathsep.join((str(Path(sys.executable).parent), before.get("PATH", os.defpath))),
        # A package that `pip install --user` put under the real home must still be found.
        PYTHONUSERBASE=site.getuserbase(),
    )
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def _create_project(root: Path, pace: float) -> Path:
    for name, text in shop.render_files(pace).items():
        write_atomically(root / name, text.encode())
    git = ("git", "-c", "user.name=demo", "-c", "user.email=demo@example.invalid")
    for command in ("init -b main", "add -A", "commit --no-gpg-sign --no-verify -m Start"):
        subprocess.run([*git, *command.split()], cwd=root, capture_output=True, check=True)
    return root


@contextmanager
def _run_agent(root: Path, preset: str, pace: float) -> Iterator[None]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "wrought_tui.demo.agent", preset, str(pace)],
        cwd=root,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as agent:
        try:
            yield
        finally:
            kill_group(agent.pid, signal.SIGKILL)
            # This ends an escalation too, which is no child of the agent.
            for view in read_project(root).loops:
                with suppress(UserError):
                    controls.cancel(view)
