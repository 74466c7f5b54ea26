"""Runs a task's `setup` and `teardown`, in the environment of its launch."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Literal

from wrought_tui.clients.registry import VERIFIER_VARIABLE
from wrought_tui.engine.confinement import confine_for_task, find_top, is_confined
from wrought_tui.errors import UserError
from wrought_tui.git.command import ask_git
from wrought_tui.process.run import ProcessKilled, bash_argv, run_command
from wrought_tui.process.supervisor import Command
from wrought_tui.runner import by_products
from wrought_tui.runner.setup_edits import undo_edits
from wrought_tui.runner.temp_folder import provide_temp_folder
from wrought_tui.sandbox.services import end_services
from wrought_tui.store.environment import PORTS_PER_SLOT
from wrought_tui.store.run_log import RunLog
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system.environment import replace_environment
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import state_folder
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import one_line

Script = Literal["setup", "teardown"]
NAME_VARIABLE = "WROUGHT_TASK"
FIRST_PORT = 21000
_ACTIVE_ENVIRONMENT = (
    *("VIRTUAL_ENV", "CONDA_PREFIX"),
    *("POETRY_ACTIVE", "PIPENV_ACTIVE", "HATCH_ENV_ACTIVE"),
)
_TIMEOUTS = {"setup": 3600, "teardown": 300}


@contextmanager
def enter_task(files: TaskFiles) -> Iterator[None]:
    """Take a slot, and give this process the task's variables. Secrets stay as they are."""
    task = files.read()
    slot, lock = _take_slot(task.slot)
    files.update(slot=slot)
    secrets = {name: os.environ[name] for name in task.launch.secrets if name in os.environ}
    own = {
        NAME_VARIABLE: task.name,
        "WROUGHT_SLOT": str(slot),
        "WROUGHT_PORT": str(FIRST_PORT + slot * PORTS_PER_SLOT),
    }
    variables = task.launch.variables | secrets | own
    if re.search(r"\b(?:poetry|pdm|pipenv|hatch)\b", task.spec.setup):
        # These would install the worktree into the active environment, which is the user's.
        variables = {k: v for k, v in variables.items() if k not in _ACTIVE_ENVIRONMENT}
    try:
        with (
            provide_temp_folder(files) as temp,
            replace_environment(variables | {"TMPDIR": str(temp)}),
        ):
            yield
    finally:
        os.close(lock)


def reads_its_name(task: Task) -> bool:
    """With the task's name, one command can run other tests for each task."""
    texts = task.spec.model_dump_json(include={"setup", "verifier", "regression"})
    return NAME_VARIABLE in texts or _is_name_in_files(task.project, task.base)


@cache
def _is_name_in_files(project: str, commit: str) -> bool:
    return bool(ask_git(Path(project), "grep", "-IlF", NAME_VARIABLE, commit, "--", ":/", ":!*.md"))


def _take_slot(last: int) -> tuple[int, int]:
    """Slots are shared by all of the user's projects, as ports are."""
    slot, others = last, count()
    while (lock := take_lock(state_folder() / "slots" / f"{slot}.lock", 0)) is None:
        slot = next(others)
    return slot, lock


def needs_setup(files: TaskFiles) -> bool:
    """A `setup` that ran unconfined, as under 0.2, has filled none of the private caches."""
    task = files.read()
    is_cold = task.spec.setup and is_confined(task) and not files.sandbox.exists()
    return not task.is_set_up or bool(is_cold)


def set_up(files: TaskFiles) -> None:
    task = files.read()
    if fault := _run(files, task, "setup"):
        _run(files, task, "teardown")
        files.update(is_set_up=False)
        raise UserError(fault)
    files.update(is_set_up=True)


def tear_down(files: TaskFiles) -> str:
    """Return what went wrong, or "". A failed teardown holds nothing up."""
    task = files.read()
    if not (task.is_set_up and task.spec.teardown):
        if task.spec.setup and end_services(Path(task.worktree)):
            files.update(is_set_up=False)
        return ""
    fault = _run(files, task, "teardown")
    files.update(is_set_up=False)
    return fault


def _run(files: TaskFiles, task: Task, name: Script) -> str:
    root = locate_project(task)
    if not (getattr(task.spec, name) and os.path.isdir(root)):
        return run_script(files, task, name, root)
    with (
        by_products.watch_script(files, task),
        undo_edits(files, task) if name == "setup" else nullcontext(),
    ):
        return run_script(files, task, name, root)


def run_script(files: TaskFiles, task: Task, name: Script, root: Path) -> str:
    """Run it in `root`, which may be a landing's folder. Return what went wrong, or ""."""
    script = task.spec.setup if name == "setup" else task.spec.teardown
    try:
        return _run_logged(files, task, name, script, root) if script and root.is_dir() else ""
    finally:
        if name == "teardown" and task.spec.setup:
            end_services(find_top(root))


def _run_logged(files: TaskFiles, task: Task, name: Script, script: str, root: Path) -> str:
    path, lock = files.folder / f"{name}.log", files.process_lock
    path.unlink(missing_ok=True)

    def notice_cancel() -> None:
        with suppress(UserError):
            if name == "setup" and files.read().state is TaskState.CANCELLED:
                lock.path.unlink(missing_ok=True)

    environ = {**os.environ, VERIFIER_VARIABLE: "1"}
    command = Command(bash_argv(script), root, environ, _TIMEOUTS[name])
    try:
        command = confine_for_task(task, command, role=name)
    except UserError as error:
        return f"`{name}` can't run. {error}"
    lock.acquire()
    try:
        with RunLog(path) as log:
            log.say(f"$ {script}\n")
            exit_code = run_command(command, lock, log.feed, notice_cancel)
            log.flush()
            return "" if exit_code == 0 else _describe_failure(name, exit_code, log.output(), path)
    except ProcessKilled:
        return f"`{name}` was stopped."
    finally:
        lock.release()


def _describe_failure(name: str, exit_code: int | None, output: str, log: Path) -> str:
    how = "timed out" if exit_code is None else f"failed (exit {exit_code})"
    last = one_line("".join(output.strip().splitlines()[-1:]), 160).rstrip(".")
    return f"`{name}` {how}{last and f': {last}'}. Its log is {log}."
