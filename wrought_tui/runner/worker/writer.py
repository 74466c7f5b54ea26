"""Takes the turn of the agent that writes a task's second tests."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from wrought_tui.clients.agent_events import AgentEvent
from wrought_tui.clients.driver import Outcome
from wrought_tui.loop.state import Loop
from wrought_tui.runner.second_tests.prompt import write_prompt
from wrought_tui.runner.worker.launcher import POLL, Launcher, is_conversation_lost
from wrought_tui.runner.worker.turn import Turn
from wrought_tui.store import capsules
from wrought_tui.store.agent_log import AgentLog
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task.spec import Usage
from wrought_tui.task.state import Task


def take_writers_turn(
    files: TaskFiles,
    launcher: Launcher,
    loop: Loop,
    root: Path,
    prompt: str,
    is_halted: Callable[[], bool],
) -> Outcome | None:
    """Wait out a usage limit, as the fixer does. A crash is not tried again.

    Return None if a control or a cap has halted it.
    """
    log = AgentLog(files.second_tests / capsules.AGENT_LOG)
    while not (is_halted() or launcher.find_cap()):
        if launcher.must_wait():
            time.sleep(POLL)
            continue
        launcher.hold(None)
        with suppress(OSError):
            log.add([AgentEvent("prompt", prompt)])
        task = files.read()
        driver = launcher.build_driver(loop, task.writer.conversation)
        driver.remove_litter(root)  # Its last launch may have been killed with the worker.
        turn = Turn(files, task, driver, log, root)
        outcome = turn.run(prompt, lambda: is_halted() or turn.is_silent)  # noqa: B023
        launcher.task = files.read()
        if outcome is None:
            return None if is_halted() else Outcome("crash", "it sent nothing for 30 minutes")
        # A client names a conversation before it saves any of it.
        is_lost = not turn.has_answered and is_conversation_lost(outcome)
        if task.writer.conversation and (is_lost or outcome.ending == "full"):
            launcher.task, prompt = files.change(_forget_conversation), write_prompt(task, loop)
        elif outcome.ending == "full" and turn.has_answered:
            return Outcome("done")  # Another conversation would fill up the same way.
        elif not launcher.note_cap(outcome):
            return outcome
    return None


def _forget_conversation(task: Task) -> Task:
    return task.replace(
        writer=task.writer.replace(conversation="", usage=Usage()),
        earlier_usage=task.earlier_usage.add(task.writer.usage),
    )
