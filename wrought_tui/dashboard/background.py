"""Long controls run as separate commands, so that closing the dashboard doesn't end them."""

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


def run_in_background(view: LoopView, event: Approve | Rerun) -> None:
    """Start the escalation or the reruns, and return once they are under way."""
    check(view, event)
    arguments = ["rerun"]
    if isinstance(event, Approve):
        arguments = ["approve", "--oracle-checked", f"--model={event.model}"]
    target = (f"--project={view.project}", f"--loop={view.loop.loop_id}")
    with tempfile.TemporaryFile() as messages:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "wrought_tui", *arguments, *target],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            start_new_session=True,
        )
        threading.Thread(target=child.wait, daemon=True).start()
        while child.poll() is None:
            loop = LoopFile(view.store).read()
            if loop and loop.activities > view.loop.activities:
                return
            time.sleep(0.03)
        if child.returncode:
            messages.seek(0)
            message = messages.read().decode(errors="replace")
            raise UserError(one_line(message.removeprefix("Error: "), 500) or "It failed.")
