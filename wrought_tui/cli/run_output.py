"""What `run` says before its agents start, and when they have ended."""

import shlex
import sys
from contextlib import suppress
from pathlib import Path

from wrought_tui.cli import task_table
from wrought_tui.cli.options import find_default_project, say
from wrought_tui.errors import UserError
from wrought_tui.git import worktrees
from wrought_tui.runner.queue import launch as launching
from wrought_tui.runner.queue.task_list import TaskList
from wrought_tui.store import notify
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.masking import mask
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task.messages import describe_baseline
from wrought_tui.task.spec import Launch
from wrought_tui.task.state import Task
from wrought_tui.text import join_names, one_line, pluralize, to_sentence
from wrought_tui.times import format_clock
from wrought_tui.views.overview import Group, Row, summarize_task
from wrought_tui.views.tasks import TaskView, find_checkout


def announce(project: Path, tasks: list[Task], launch: Launch) -> None:
    folder = find_tasks_folder(project)
    cost = "" if launch.max_cost is None else f" or ${launch.max_cost:.2f}"
    count, end = pluralize(len(tasks), "task"), format_clock(launch.deadline)
    say(f"{count} in {project}, {launch.jobs} at a time, until {end}{cost}.")
    if any(not task.imported for task in tasks):
        say(launching.describe_agent(launch, tasks[0], folder))
    _announce_confinement(tasks, launch)
    for task in () if launch.dry_run else tasks:
        say(f"{task.name}: {one_line(task.spec.issue.title)}" if task.spec.issue else "")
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
        say(f"\n{spec.issue.quote}" if spec.issue else "")


def _announce_confinement(tasks: list[Task], launch: Launch) -> None:
    if not launch.confine:
        say("Unconfined: the tests and `setup` run the agent's code with your rights.")
        return
    say("Tests are confined to their worktree, with no secrets. Only `setup` has the network.")
    for line in filter(None, dict.fromkeys(task.spec.allow.line for task in tasks)):
        names = [task.name for task in tasks if task.spec.allow.line == line]
        say(f"{'Every task' if len(names) == len(tasks) else join_names(names)}: {line}")


def _show_baselines(found: TaskView) -> None:
    if not ((loop := found.loop) and loop.baseline):
        return
    runs = filter(None, (loop.baseline, loop.regression_baseline))
    lines = [to_sentence(describe_baseline(run)) for run in runs]
    if known := [*dict.fromkeys(loop.excused_tests + loop.known_failures)]:
        lines.append(f"Known failures, ignored: {join_names(known, 20)}.")
    if loop.runs_only_verifiers_tests:
        lines.append("No regression check: only the verifier's tests will run.")
    if len(lines) == 1:  # Its row says as much.
        return
    say(f"\n{found.name}, before any fix")
    say("\n".join(f"  {one_line(line, 2000)}" for line in lines))


def _name_dropped(project: Path, listed: TaskList) -> None:
    for files in TaskFiles.list_in(find_tasks_folder(project)):
        with suppress(UserError):
            if not (task := files.read()).finished and listed.has_dropped(task.spec):
                say(
                    f"{task.name} is no longer in {task.spec.source}, but its work is kept, and "
                    f"`land` would take a pass. To drop it: wrought-tui land --discard {task.name}"
                )


def sum_up(project: Path, found: list[TaskView], launch: Launch, listed: TaskList) -> bool:
    """Print what is ready and what needs the operator. Return whether all is well."""
    by_name, rows = {task.name: task for task in found}, list(map(summarize_task, found))
    run_again = shlex.join(["wrought-tui", *(a for a in sys.argv[1:] if a != "--dry-run")])

    def describe_ways_on(row: Row) -> list[str]:
        task = by_name[row.name]
        command = task.advice * task.needs_operator
        can_open = bool(task.task.conversation) or task.needs_operator
        title = task.task.spec.issue.title if task.task.spec.issue else ""
        lines = {"Issue": title, "Next": command, "Open": task.resume_command * can_open}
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
    _name_dropped(project, listed)
    if launch.dry_run:
        say(mask(f"To launch the agents: {run_again}"))
        return Group.NEEDS_YOU not in groups
    say("To land what is ready: wrought-tui land" * (Group.READY in groups))
    say("To see to the rest: wrought-tui" * (Group.NEEDS_YOU in groups))
    if groups & {Group.READY, Group.NEEDS_YOU} and find_checkout(find_default_project()) != project:
        say(f"Run those commands in {project}.")
    notify.announce_end_of_run(project, totals)
    return all(task.is_ready or task.task.finished for task in found)
