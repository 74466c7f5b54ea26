"""What confinement adds to a command."""

import os
import time
from functools import partial

from tests.benchmarks import stops
from tests.benchmarks.measures import Row, interleaved
from wrought_tui.engine.confinement import confine_for_task
from wrought_tui.process.run import bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task.spec import Launch, TaskSpec
from wrought_tui.task.state import Task


def one_command(folder, peers):
    project = stops.shop(folder)
    files = TaskFiles.named(project.root, "task")
    files.folder.mkdir(parents=True)
    project.git("clone", "-q", "--shared", ".", str(files.worktree))
    place = {"project": str(project.root), "worktree": str(files.worktree), "branch": "task"}
    lock = files.process_lock

    def milliseconds(confine):
        task = Task(**place, spec=TaskSpec(name="task"), launch=Launch(confine=confine))
        command = Command(bash_argv("true"), files.worktree, dict(os.environ), 60)
        began = time.perf_counter()
        command = confine_for_task(task, command, role="tests")
        assert run_command(command, lock, print, lambda: None) == 0
        return (time.perf_counter() - began) * 1000

    lock.acquire()
    took = interleaved({on: partial(milliseconds, on) for on in (False, True)}, runs=40)
    lock.release()
    yield Row("What confinement adds to a command", took[True] - took[False], "ms", 40)
