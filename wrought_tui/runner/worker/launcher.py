"""When and how a task's agent may be launched, to fix or to write second tests."""

import re
import time
from pathlib import Path

from wrought_tui.clients.driver import Driver, Outcome, TurnRequest
from wrought_tui.clients.registry import choose_driver
from wrought_tui.engine.tasks import send
from wrought_tui.loop.state import Loop
from wrought_tui.runner.queue import caps
from wrought_tui.store.queue import Queue
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.masking import sanitize
from wrought_tui.task import reasons
from wrought_tui.task.events import Held
from wrought_tui.text import one_line

POLL = 0.1
_NO_CONVERSATION = (
    r"(?i)no (?:conversation|rollout|previous session)|invalid session"
    r"|(?:conversation|session|thread)\b.* not found"
)


class Launcher:
    def __init__(self, files: TaskFiles) -> None:
        self._files = files
        self._queue_folder = files.folder.parent
        self.task = files.read()
        self.retry_at = 0.0

    def find_cap(self) -> reasons.Cap | None:
        return caps.find_cap(self._queue_folder, self.task.launch)

    def must_wait(self) -> bool:
        launch = self.task.launch
        if hold := caps.find_hold(self._queue_folder):
            self.hold(hold)
        if hold or time.monotonic() < self.retry_at:
            return True
        if launch.client and not caps.claim_start(self._queue_folder):
            return True
        if launch.max_cost is not None:
            self.task = self.task.replace(reserved_usd=caps.reserve_budget(self._files, launch))
            return not self.task.reserved_usd
        return False

    def hold(self, reason: reasons.UsageLimit | reasons.AgentCrashed | None) -> None:
        if reason != self.task.reason:
            self.task = send(self._files, Held(reason))

    def build_driver(self, loop: Loop, conversation: str) -> Driver:
        task, scripts = self.task, (loop.verifier_command, loop.regression_command)
        budget = None if task.launch.max_cost is None else task.reserved_usd
        project = Path(task.project)
        request = TurnRequest(
            task.launch, scripts, self._files.folder, conversation, budget, project
        )
        return choose_driver(task.launch)(request)

    def note_cap(self, outcome: Outcome) -> bool:
        """Return whether a limit ended the turn. If so, the next round waits or pauses."""
        queue, cause = Queue(self._queue_folder), one_line(sanitize(outcome.text), 160).rstrip(".")
        if outcome.ending == "limit":
            caps.hold_for_limit(self._queue_folder, outcome.resets_at)
        elif outcome.ending == "login":
            queue.update(login_error=cause or "it gave no reason")
        elif outcome.ending == "billing":
            queue.update(billing_error=cause or "it gave no reason")
        else:  # If it has spent its share, the next round finds what is left.
            return outcome.ending == "budget" and self.task.launch.max_cost is not None
        return True


def is_conversation_lost(outcome: Outcome) -> bool:
    is_said = outcome.ending == "crash" and bool(re.search(_NO_CONVERSATION, outcome.text))
    return is_said or outcome.ending == "lost"
