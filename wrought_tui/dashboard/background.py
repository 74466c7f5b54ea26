"""Long controls for the dashboard. They run as commands of their own, so closing it ends none."""

import subprocess
import sys
import tempfile
import threading
import time

from wrought_tui.engine.controls import check
from wrought_tui.errors import UserError
from wrought_tui.loop.events import Approve, Rerun
from wrought_tui.store.transaction import LoopFile
from wrought_tui.text import one_line
from wrought_tui.views.status import LoopView


def approve(view: LoopView, model: str) -> None:
    """Returns once the pass is under way."""
    check(view, Approve(model))
    _launch(view, "approve", "--oracle-checked", f"--model={model}")


def rerun(view: LoopView) -> None:
    check(view, Rerun())
    _launch(view, "rerun")


def _launch(view: LoopView, *arguments: str) -> None:
    target = (f"--project={view.project}", f"--loop={view.loop.loop_id}")
    with tempfile.TemporaryFile() as complaints:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "wrought_tui", *arguments, *target],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=complaints,
            start_new_session=True,
        )
        threading.Thread(target=child.wait, daemon=True).start()
        while child.poll() is None:
            loop = LoopFile(view.store).read()
            if loop and loop.activities > view.loop.activities:
                return
            time.sleep(0.03)
        if child.returncode:
            complaints.seek(0)
            complaint = complaints.read().decode(errors="replace")
            raise UserError(one_line(complaint.removeprefix("Error: "), 500) or "It failed.")
