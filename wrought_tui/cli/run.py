"""The `run` command leaves a list of tasks to agents."""

import math
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from wrought_tui.cli import options, run_output, task_table
from wrought_tui.cli.options import example, project_option, say
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.config import Config, read_config
from wrought_tui.engine.controls import require_operator
from wrought_tui.engine.start import choose_limits, keep_out_of_git
from wrought_tui.errors import UserError
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner.night import work_through
from wrought_tui.runner.queue import launch as launching
from wrought_tui.runner.queue.default_verifier import list_test_commands
from wrought_tui.runner.queue.enqueue import (
    Enqueuer,
    needs_agent,
    refuse_namesakes,
    require_commit,
)
from wrought_tui.runner.queue.issues import Tracker, parse_issue
from wrought_tui.runner.queue.task_list import TaskList
from wrought_tui.runner.request import build_request
from wrought_tui.runner.worker.baselines import forget_baselines
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.store import caches
from wrought_tui.store.layout import digest
from wrought_tui.store.queue import Queue, QueueState
from wrought_tui.store.tasks import TaskFiles, find_run_lock
from wrought_tui.system.locks import is_locked, take_lock
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task.spec import Launch, TaskSpec
from wrought_tui.task.state import TaskState
from wrought_tui.text import join_names
from wrought_tui.views.tasks import find_checkout, read_task


def _parse_until(ctx: click.Context, _: click.Parameter, text: str) -> float:
    try:
        return launching.parse_until(text, datetime.now())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _parse_issues(ctx: click.Context, _: click.Parameter, given: tuple[str, ...]) -> list[str]:
    if not all(issues := [*map(parse_issue, given)]):
        raise click.BadParameter("give an issue's number, or its address on GitHub.")
    return issues


@click.command(
    epilog=example(
        "run --issue 123 --issue 124",
        "run night.toml --until 07:00 --max-cost 40",
        'run docs/RCAs/*.md --verifier "pytest -q" --client codex',
    )
)
@click.argument("paths", metavar="[FILE]...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--issue",
    "issues",
    metavar="N|URL",
    multiple=True,
    callback=_parse_issues,
    help="Make a task of this GitHub issue. May be repeated.",
)
@click.option("--only", metavar="NAME", multiple=True, help="Run this task alone. May be repeated.")
@click.option(
    "-j", "--jobs", metavar="N", type=click.IntRange(1, 64), default=3, help="Tasks at a time: 3."
)
@click.option("--client", type=click.Choice(list(CLIENTS)), help="The agent. Default: claude.")
@click.option(
    "--agent", metavar="CMD", help="Shell text for any other agent. The task is on stdin."
)
@click.option("--acp", metavar="CMD", help="An agent that speaks the Agent Client Protocol.")
@click.option("--model", metavar="NAME", default="", help="The agent's model.")
@click.option(
    "--agent-arg", "agent_args", metavar="ARG", multiple=True, help="Pass this to the agent."
)
@click.option(
    "--until",
    "seconds",
    metavar="07:00|6h",
    default="8h",
    callback=_parse_until,
    help="Pause then: 8h.",
)
@click.option(
    "--max-cost", metavar="USD", type=click.FloatRange(0, min_open=True), help="Pause at this cost."
)
@click.option("--dry-run", is_flag=True, help="Set up and take the baselines, but launch no agent.")
@click.option("--unconfined", is_flag=True, help="Run the agent's code with all your rights.")
@click.option("--detach", is_flag=True, help="Go on in the background.")
@click.option(
    "--verifier", metavar="CMD", help="For tasks that name none. Default: the project's tests."
)
@options.regression_option
@click.option(
    "--max-iterations", metavar="N", type=click.IntRange(1, MAX_ITERATIONS), help="The budget."
)
@options.timeout_option
@options.repeat_option
@options.tests_option
@options.junit_option
@options.no_proof_option
@click.option("--no-second-tests", is_flag=True, help="Save the turn that writes further tests.")
@click.option("--no-baseline", is_flag=True, help="Don't run the verifier before the agent.")
@project_option
def run(
    project: Path, paths: tuple[Path, ...], only: tuple[str, ...], detach: bool, **flags: Any
) -> None:
    """Leave tasks to agents, each in a worktree of its own.

    A FILE is a TOML list of tasks, or a Markdown report, which is one task. Run it again to resume.
    It exits 0 only if every task is ready, has landed or was discarded.
    """
    if not (paths or flags["issues"]):
        raise click.UsageError("Give a FILE with tasks, or --issue.")
    require_operator()
    project, config = find_checkout(project), read_config()
    launch = launching.complete_launch(_read_launch(paths, flags), config, project)
    listed = TaskList(project, paths, _read_defaults(flags, config), flags["issues"])
    specs = listed.select(only)
    require_commit(project)
    _check_folder(project, specs, takes_default=bool(listed.default))
    launching.require_sandbox(launch)
    _check_limits(project, specs)
    specs = list(map(Tracker(project, is_dry_run=launch.dry_run).add_text, specs))
    refuse_namesakes(project, specs)
    if default := listed.default:
        setup = default.setup and f", after `{default.setup}` unless there is a `setup`"
        say(f"With no verifier given, the project's tests decide: `{default.verifier}`{setup}.")
    folder = find_tasks_folder(project)
    if not is_locked(find_run_lock(folder), shared=True):
        Queue(folder).write(QueueState())  # Running again is the operator's answer to a hold.
        forget_baselines(folder)
    elif launch.dry_run:
        raise UserError("Another `wrought-tui run` is at work here. Make the dry run when it ends.")
    if (lock := take_lock(find_run_lock(folder), 5, shared=True)) is None:
        raise UserError(f"{find_run_lock(folder)} stays locked. End the process that holds it.")
    behind = _enqueue(project, specs, launch)
    tasks = [TaskFiles.named(project, spec.name) for spec in specs]
    if detach and _detach(folder / "run.log"):
        return
    interrupt_on_signals()
    try:
        with _stay_awake(), task_table.show_progress(task_table.TaskWatcher(tasks)) as tick:
            work_through(project, tasks, launch, tick)
    except KeyboardInterrupt:
        say("Interrupted. The same command goes on from here.", err=True)
        raise click.exceptions.Exit(1) from None
    os.close(lock)
    is_well = run_output.sum_up(project, list(map(read_task, tasks)), launch, listed)
    if behind:
        raise UserError(f"The edits to {join_names(behind)} were not applied. Run this again.")
    if not is_well:
        raise click.exceptions.Exit(1)


def _read_launch(paths: tuple[Path, ...], flags: dict[str, Any]) -> Launch:
    agents = [name for name in ("client", "agent", "acp") if flags[name] is not None]
    if len(agents) > 1:
        raise click.UsageError(f"Give either --{agents[0]} or --{agents[1]}.")
    if agents and not flags[agents[0]].strip():
        raise click.UsageError(f"--{agents[0]} is empty. Give the command that runs the agent.")
    if flags["model"].startswith("-") or not math.isfinite(flags["max_cost"] or 0):
        raise click.UsageError("--model takes a name, and --max-cost a number.")
    given = {name: flags[name] for name in Launch.model_fields if flags.get(name) is not None}
    sources = [str(path.resolve()) for path in paths] or flags["issues"]
    batch = digest(os.fsencode("\0".join(sorted(sources))))
    deadline = time.time() + flags["seconds"]
    return Launch(**given, deadline=deadline, batch=batch, confine=not flags["unconfined"])


def _read_defaults(flags: dict[str, Any], config: Config) -> dict[str, Any]:
    names = ("verifier", "max_iterations", "timeout", "repeat", "junit")
    given = {name: flags[name] for name in names if flags[name]}
    if flags["regression"] is not None:
        given["regression"] = flags["regression"].strip()
    return given | {
        "tests": flags["test_globs"],
        "allow": read_users_allow(config),
        "proof": config.proof and not flags["no_proof"],
        "second_tests": not flags["no_second_tests"],
        "baseline": not flags["no_baseline"],
    }


def _check_folder(project: Path, specs: list[TaskSpec], *, takes_default: bool) -> None:
    """Commands run in the project's folder, which may not be the one that the user stands in."""
    here, context = Path.cwd().resolve(), click.get_current_context()
    is_given = context.obj or context.get_parameter_source("project") is not ParameterSource.DEFAULT
    if is_given or project not in here.parents:
        return
    words = {word for spec in specs for word in re.findall(r"[^\s'\"=:;&|]+", spec.verifier)}
    only_here = [w for w in words if os.path.exists(here / w) and not os.path.exists(project / w)]
    advice = f"Tasks run in {project}, not in this folder. To run them here, add `--project .`."
    if only_here or (takes_default and list_test_commands(here)):
        raise UserError(f"{advice} To run them there, add `--project {project}`.")
    say(advice)


def _check_limits(project: Path, specs: list[TaskSpec]) -> None:
    for spec in specs:
        try:
            choose_limits(project, build_request(spec))
        except UserError as problem:
            raise UserError(f"Task {spec.name}: {problem}") from None


def _enqueue(project: Path, specs: list[TaskSpec], launch: Launch) -> list[str]:
    """Return the names of the tasks that could not take their edits."""
    if any(needs_agent(project, spec) for spec in specs):
        launching.require_client(launch)
    keep_out_of_git(project)
    caches.remember_project(project)
    enqueuer, coming, behind = Enqueuer(project, launch), [], []
    for position, spec in enumerate(specs):
        task, remark, _, is_behind = enqueuer.enqueue(spec, position)
        say(remark and f"{spec.name}: {remark}")
        coming += [task] * (task.state is TaskState.QUEUED)
        behind += [spec.name] * is_behind
    if coming:
        run_output.announce(project, coming, launch)
    return behind


def _detach(log: Path) -> bool:
    """Go on in a child with no terminal. Return True in the parent."""
    sys.stdout.flush()
    if pid := os.fork():
        say(f"Running in the background as process {pid}, with its log in {log}.")
        return True
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    output = os.open(log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    for fd in (1, 2):
        os.dup2(output, fd)
    return False


@contextmanager
def _stay_awake() -> Iterator[None]:
    from wakepy import keep

    with keep.running(on_fail="pass") as mode:
        if not mode.active:
            say("Note: nothing here can keep the machine awake, so see that it doesn't sleep.")
        yield
