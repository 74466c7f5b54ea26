"""The demo of a night: the real `run`, with a stand-in for `claude`."""

import shlex
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomlkit

from wrought_tui.demo.night.shop import FILES
from wrought_tui.demo.night.tasks import CANDIDATE, PRESETS, SCRIPTS
from wrought_tui.demo.scratch import LOG, PYTHON, enter_scratch_shop, run_module
from wrought_tui.demo.shop import SUITE
from wrought_tui.errors import UserError
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import find_tasks_folder

BANNER = "DEMO · The agent, costs and Redline model are scripted. The rest is real."
CLOSING = "For a night of your own: wrought-tui run --help"
_RUN = ("wrought_tui", "run", "night.toml", "--client=claude", "--model=scripted-agent")
_POLL_SECONDS = 0.02


@contextmanager
def stage_night(*, pace: float = 1.0, until_morning: bool = False) -> Iterator[Path]:
    """Yield the project once its tasks are listed, or `until_morning`, once they all rest.

    `pace` scales the agent's pauses.
    """
    with enter_scratch_shop(FILES | {"night.toml": _render_list()}, CANDIDATE, pace) as root:
        _install_agent(root.parent / "bin/claude", pace)
        with run_module(root, *_RUN) as run:
            while run.poll() is None and (until_morning or not _has_all_tasks(root)):
                time.sleep(_POLL_SECONDS)
            if not _has_all_tasks(root):
                raise UserError(f"The night didn't begin. {root.with_name(LOG).read_text()}")
            yield root


def _render_list() -> str:
    tasks = {
        name: {"prompt": s.subject, "preset": PRESETS.get(name, "test-fix"), "verifier": s.verifier}
        for name, s in SCRIPTS.items()
    }
    return tomlkit.dumps({"regression": SUITE, "max_iterations": 3, "tasks": tasks})


def _install_agent(path: Path, pace: float) -> None:
    command = shlex.join([*PYTHON, "wrought_tui.demo.night.agent", str(pace)])
    write_atomically(path, f'#!/bin/sh\nexec {command} "$@"\n'.encode(), mode=0o700)
    # Where it can't run, the search would go on to the user's real client.
    if shutil.which(path.name) != str(path):
        raise UserError(
            f"The demo's agent can't run from {path.parents[2]}. Set TMPDIR to another folder."
        )


def _has_all_tasks(root: Path) -> bool:
    return len(TaskFiles.list_in(find_tasks_folder(root))) == len(SCRIPTS)
