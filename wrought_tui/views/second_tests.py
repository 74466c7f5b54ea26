"""Finds a task's second tests for the operator. A loop itself stores only their counts."""

import os
from pathlib import Path

from wrought_tui.store.second_tests import SECOND_TESTS, Failure, read_failures
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.views.status import LoopView


def find_folder(view: LoopView) -> Path | None:
    if not (task := view.task):
        return None
    if task.finished:
        return view.capsules / SECOND_TESTS
    return TaskFiles.named(Path(task.project), task.name).second_tests


def are_expected(view: LoopView) -> bool:
    if not (view.task and view.task.spec.second_tests and view.task.launched):
        return False
    from wrought_tui.evidence.selection import name_runner  # Few first frames need it.

    return bool(name_runner(view.loop.verifier_command))


def are_running(view: LoopView) -> bool:
    return bool(view.loop.activity and view.loop.activity.step == "second_tests")


def list_failures(view: LoopView) -> tuple[Failure, ...]:
    """Return those of the loop's last run, unless it is a task's agent that asks."""
    counts, folder = view.loop.second_tests, find_folder(view)
    if not (counts and counts.failed and folder):
        return ()
    from wrought_tui.clients.registry import AGENT_VARIABLE  # Few first frames need the clients.

    return () if AGENT_VARIABLE in os.environ else read_failures(folder)
