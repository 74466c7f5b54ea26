"""The `run` command leaves a list of tasks to agents."""

import math
import os
import shlex
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from wrought_tui.cli import options, task_table
from wrought_tui.cli.options import example, project_option, say
from wrought_tui.clients.registry import CLIENTS
from wrought_tui.config import Config, read_config
from wrought_tui.engine.controls import require_operator
from wrought_tui.engine.start import choose_limits, keep_out_of_git
from wrought_tui.errors import UserError
from wrought_tui.git import worktrees
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner.night import work_through
from wrought_tui.runner.queue import launch as launching
from wrought_tui.runner.queue.enqueue import (
    Enqueuer,
    is_for_other_work,
    refuse_namesakes,
    require_commit,
)
from wrought_tui.runner.queue.task_list import read_task_files, select_tasks
from wrought_tui.runner.worker.baselines import forget_baselines
from wrought_tui.runner.worker.prepare import build_request
from wrought_tui.sandbox.allow import read_users_allow
from wrought_tui.store import caches, notify
from wrought_tui.store.layout import digest
from wrought_tui.store.queue import Queue, QueueState
from wrought_tui.store.tasks import TaskFiles, find_run_lock, find_tasks_folder
from wrought_tui.system.locks import is_locked, take_lock
from wrought_tui.system.masking import mask
from wrought_tui.task.messages import describe_baseline
from wrought_tui.task.spec import Launch, TaskSpec
from wrought_tui.task.state import BRANCH_PREFIX, Task, TaskState
from wrought_tui.text import join_names, one_line, pluralize, to_sentence
from wrought_tui.times import format_clock
from wrought_tui.views.overview import Group, Row, summarize_task
from wrought_tui.views.tasks import TaskView, find_checkout, read_task


def _parse_until(ctx: click.Context, _: click.Parameter, text: str) -> float:
    try:
        return launching.parse_until(text, datetime.now())
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command(
    epilog=example(
        "run night.toml --until 07:00 --max-cost 40",
        'run docs/RCAs/*.md --verifier "pytest -q" --client codex',
    )
)
@click.argument(
    "paths", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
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
@click.option("--verifier", metavar="CMD", help="The verifier of a task that names none.")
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
    require_operator()
    project, config = find_checkout(project), read_config()
    launch = launching.complete_launch(_read_launch(paths, flags), config, project)
    specs = select_tasks(read_task_files(project, paths, _read_defaults(flags, config)), only)
    require_commit(project)
    launching.require_sandbox(launch)
    _check_limits(project, specs)
    refuse_namesakes(project, specs)
    folder = find_tasks_folder(project)
    if not is_locked(find_run_lock(folder), shared=True):
        Queue(folder).write(QueueState())  # Running again is the operator's answer to a hold.
        forget_baselines(folder)
    elif launch.dry_run:
        raise UserError("Another `wrought-tui run` is at work here. Make the dry run when it ends.")
    if (lock := take_lock(find_run_lock(folder), 5, shared=True)) is None:
        raise UserError(f"{find_run_lock(folder)} stays locked. End the process that holds it.")
    tasks = _enqueue(project, specs, launch)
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
    found = list(map(read_task, tasks))
    is_well = _sum_up(project, found, launch)
    pairs = zip(found, specs, strict=True)
    if undone := [task.name for task, spec in pairs if is_for_other_work(task, spec)]:
        raise UserError(f"No agent has done what the list now asks of {join_names(undone)}.")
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
    batch = digest(b"\0".join(sorted(bytes(path.resolve()) for path in paths)))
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


def _check_limits(project: Path, specs: list[TaskSpec]) -> None:
    for spec in specs:
        try:
            choose_limits(project, build_request(spec))
        except UserError as problem:
            raise UserError(f"Task {spec.name}: {problem}") from None


def _enqueue(project: Path, specs: list[TaskSpec], launch: Launch) -> list[TaskFiles]:
    # A task whose branch has commits needs no client.
    new = (spec for spec in specs if not TaskFiles.named(project, spec.name).path.exists())
    if any(not worktrees.list_branch_tips(project, BRANCH_PREFIX + spec.name) for spec in new):
        launching.require_client(launch)
    keep_out_of_git(project)
    caches.remember_project(project)
    enqueuer, coming = Enqueuer(project, launch), []
    for position, spec in enumerate(specs):
        task, remark, _ = enqueuer.enqueue(spec, position)
        say(remark and f"{spec.name}: {remark}")
        coming += [task] if task.state is TaskState.QUEUED else []
    if coming:
        _announce(project, coming, launch)
    return [TaskFiles.named(project, spec.name) for spec in specs]


def _announce(project: Path, tasks: list[Task], launch: Launch) -> None:
    folder = find_tasks_folder(project)
    cost = "" if launch.max_cost is None else f" or ${launch.max_cost:.2f}"
    count, end = pluralize(len(tasks), "task"), format_clock(launch.deadline)
    say(f"{count} in {project}, {launch.jobs} at a time, until {end}{cost}.")
    if any(not task.imported for task in tasks):
        say(launching.describe_agent(launch, tasks[0], folder))
    _announce_confinement(tasks, launch)
    if programs := launching.find_idle_venv(project):
        say(f"No virtual environment is active, so {programs} comes first on PATH.")
    reports = {task.prefix + task.spec.report for task in tasks}
    if unseen := [path for path in worktrees.list_uncommitted(project) if path not in reports]:
        say(f"Tasks begin from HEAD, and won't see these uncommitted files: {join_names(unseen)}.")
    for task in tasks if launch.dry_run else ():
        driver = launching.preview_driver(launch, task, folder / task.name)
        spec, regression = task.spec, launching.preview_regression(task)
        commands = {"setup": spec.setup, "verifier": spec.verifier, "regression": regression}
        commands["teardown"] = spec.teardown
        commands["agent"] = "" if task.imported else shlex.join(driver.build_argv())
        say(f"\n{task.name} ({task.spec.preset}), in {task.worktree}")
        say("\n".join(f"  {n:10} {one_line(mask(c), 2000)}" for n, c in commands.items() if c))


def _announce_confinement(tasks: list[Task], launch: Launch) -> None:
    if not launch.confine:
        say("Unconfined: the tests and `setup` run the agent's code with your rights.")
        return
    say("Tests are confined to their worktree, with no secrets. Only `setup` has the network.")
    for line in filter(None, dict.fromkeys(task.spec.allow.line for task in tasks)):
        names = [task.name for task in tasks if task.spec.allow.line == line]
        say(f"{'Every task' if len(names) == len(tasks) else join_names(names)}: {line}")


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


def _show_baselines(found: TaskView) -> None:
    if not ((loop := found.loop) and loop.baseline):
        return
    runs = filter(None, (loop.baseline, loop.regression_baseline))
    lines = [to_sentence(describe_baseline(run)) for run in runs]
    if loop.known_failures:
        lines.append(f"Known failures, ignored: {join_names(loop.known_failures, 20)}.")
    if not loop.regression_command:
        lines.append("No regression check: only the verifier's tests will run.")
    say(f"\n{found.name}, before any fix")
    say("\n".join(f"  {one_line(line, 2000)}" for line in lines))


def _sum_up(project: Path, found: list[TaskView], launch: Launch) -> bool:
    """Print what is ready and what needs the operator. Return whether all is well."""
    by_name, rows = {task.name: task for task in found}, list(map(summarize_task, found))
    run_again = shlex.join(["wrought-tui", *(a for a in sys.argv[1:] if a != "--dry-run")])

    def describe_ways_on(row: Row) -> list[str]:
        task = by_name[row.name]
        command = task.advice * task.needs_operator
        can_open = bool(task.task.conversation) or task.needs_operator
        lines = {"Next": command, "Open": task.resume_command * can_open}
        return [f"{label}: {line}" for label, line in lines.items() if line]

    for task in found if launch.dry_run else ():
        _show_baselines(task)
    totals, groups = task_table.describe_totals(rows), {row.group for row in rows}
    say(f"\n{task_table.format_groups(rows, describe_ways_on, urgent_last=True)}\n\n{totals}.")
    flaky = {
        name: None
        for t in found
        if t.loop and t.loop.last_run and t.loop.last_run.passed
        for name in t.loop.last_run.flaky
    }
    say(mask(f"Flaky, and set aside: {join_names([*flaky], 20)}.") if flaky else "")
    if launch.dry_run:
        say(mask(f"To launch the agents: {run_again}"))
        return Group.NEEDS_YOU not in groups
    say("To land what is ready: wrought-tui land" * (Group.READY in groups))
    say("To see to the rest: wrought-tui" * (Group.NEEDS_YOU in groups))
    notify.announce_end_of_run(project, totals)
    return all(task.is_ready or task.task.finished for task in found)
