"""A run's rounds: the agents work, and a rehearsal may send some of them back."""

from collections.abc import Callable
from pathlib import Path

from wrought_tui.engine.tasks import wake
from wrought_tui.runner.landing.rehearsal import rehearse
from wrought_tui.runner.queue.scheduler import Scheduler
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task.spec import Launch
from wrought_tui.task.state import AT_WORK, TaskState
from wrought_tui.views.tasks import read_task

_MOST_REPEATS = 3


def work_through(
    project: Path, tasks: list[TaskFiles], launch: Launch, on_tick: Callable[[], None]
) -> None:
    tasks, has_news, repeats = list(tasks), True, 0
    while has_news:
        Scheduler(find_tasks_folder(project), tasks, launch).run(on_tick)
        if launch.dry_run:
            return
        sent_back = rehearse(project, on_tick)
        for files in sent_back:
            if files not in tasks:  # It is another list's, whose time may be up.
                wake(files)
                tasks.append(files)
        has_news = bool(sent_back) or any(map(_was_overlooked, tasks))
        # The user has committed during the rehearsal, and may go on doing so.
        if not has_news and repeats < _MOST_REPEATS:
            views = map(read_task, tasks)
            has_news = any(found.is_rehearsed and found.has_head_moved for found in views)
            repeats += 1


def _was_overlooked(files: TaskFiles) -> bool:
    """The operator has reopened or accepted it during the rehearsal."""
    found = read_task(files)
    if found.is_owned:
        return found.task.state in AT_WORK
    is_new_pass = found.may_land and not (
        found.is_rehearsed or found.task.reason or found.task.commit
    )
    return is_new_pass and found.task.state is TaskState.RESTING
