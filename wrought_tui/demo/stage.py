"""This module stages the demo of a single loop."""

import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wrought_tui.demo import shop
from wrought_tui.demo.scenarios import CANDIDATE
from wrought_tui.demo.scratch import create_project, enter_scratch_home, script_redline_model
from wrought_tui.process.supervisor import kill_group

BANNER = "DEMO · The agent and the Redline model are scripted. The rest is real."
CLOSING = "That was one loop. For a night of six tasks: wrought-tui demo night"


@contextmanager
def stage_demo(preset: str, *, pace: float = 1.0) -> Iterator[Path]:
    """Yield a project in which the scripted agent is at work. `pace` scales its pauses."""
    with enter_scratch_home() as home:
        root = create_project(home / "shop", shop.render_files(pace))
        script_redline_model(CANDIDATE, pace)
        with subprocess.Popen(
            [sys.executable, "-P", "-m", "wrought_tui.demo.agent", preset, str(pace)],
            cwd=root,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as agent:
            try:
                yield root
            finally:
                kill_group(agent.pid, signal.SIGKILL)
