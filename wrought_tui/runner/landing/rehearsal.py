"""Lands the passed tasks for practice, so that a task that is called ready does land."""

from collections.abc import Callable
from pathlib import Path

from wrought_tui.engine import tasks
from wrought_tui.runner.landing.finish import is_on_head
from wrought_tui.runner.landing.line import Line, Refusal, take_turn
from wrought_tui.runner.landing.refusals import to_event
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task import events, reasons
from wrought_tui.task.rules import is_landable, may_send_back
from wrought_tui.task.state import Rehearsal, TaskState
from wrought_tui.views.tasks import TaskView, read_tasks


def rehearse(
    project: Path, on_tick: Callable[[], None] = lambda: None, *, sends_back: bool = True
) -> list[TaskFiles]:
    """Return the tasks that have gone back to their agents. They are queued, with no worker."""
    with take_turn(project):
        candidates = [found for found in read_tasks(project, []) if _is_candidate(found)]
        line = Line(project, "rehearsal", lambda _: on_tick())
        try:
            refusals = line.build(candidates)
            for found, loop, parent, commit in line.entries:
                rehearsal = Rehearsal(
                    loop_id=loop.loop_id,
                    tree=loop.settled_tree,
                    parent=parent,
                    commit=commit,
                    head=line.head,
                )
                tasks.send(found.files, events.Rehearsed(rehearsal))
            return _settle(refusals, sends_back=sends_back)
        except BaseException as error:
            for found in candidates:
                if found.files.read().state is TaskState.REHEARSING:
                    tasks.send(found.files, to_event(found.files, error))
            raise


def _is_candidate(found: TaskView) -> bool:
    return bool(found.may_land and found.loop and found.loop.has_verifier) and not is_on_head(
        found.task
    )


def _settle(refusals: list[tuple[TaskView, Refusal]], *, sends_back: bool) -> list[TaskFiles]:
    sent: list[TaskFiles] = []
    contested: dict[str, str] = {}
    for found, refusal in refusals:
        event: events.Event = refusal
        reason, loop = refusal.reason, found.loop
        if not (loop and is_landable(loop)):
            event = events.Outdated()
        elif (
            sends_back
            and isinstance(reason, reasons.Rejection)
            and may_send_back(found.task, loop, reason)
        ):
            paths = reason.paths if isinstance(reason, reasons.Conflict) else ()
            # Two redos of the same lines at once would only conflict again.
            if rival := next(filter(None, map(contested.get, paths)), ""):
                event = events.Obstructed(reasons.WaitsFor(task=rival, why="redo"))
            else:
                event = events.SentBack(loop, reason)
                contested |= dict.fromkeys(paths, found.name)
        if tasks.send(found.files, event).state is TaskState.QUEUED and event is not refusal:
            sent.append(found.files)
    return sent
