"""The `land` command turns passed tasks into commits."""

from contextlib import nullcontext
from functools import partial
from pathlib import Path

import click

from wrought_tui.cli.options import example, project_option, say
from wrought_tui.engine.controls import require_operator
from wrought_tui.errors import UserError
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner.landing import finish
from wrought_tui.runner.landing.folder import Rejected
from wrought_tui.runner.landing.land import Lander, take_turn_to_land
from wrought_tui.system.faults import describe_error
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, one_line
from wrought_tui.views.tasks import TaskView, find_checkout, read_task, read_tasks


@click.command(epilog=example("land", "land vat-rounding --pr", "land --discard csv-export"))
@click.argument("names", metavar="[NAME]...", nargs=-1)
@click.option(
    "--pr", "as_pr", is_flag=True, help="Push each commit, and open a pull request with gh."
)
@click.option("--discard", is_flag=True, help="Drop the named tasks. A ref keeps their work.")
@project_option
def land(project: Path, names: tuple[str, ...], as_pr: bool, discard: bool) -> None:
    """Put passed tasks on your branch, as one tested commit each.

    With no NAME, it takes all that passed and don't need you. It exits 1 unless all landed.
    """
    if discard and (as_pr or not names):
        raise click.UsageError("--discard needs the tasks' names, and takes no --pr.")
    require_operator()
    project = find_checkout(project)
    interrupt_on_signals()
    lander, failed = Lander(project, as_pr=as_pr, on_step=partial(say, err=True)), False
    # A discard that waited for its turn would find its task landed.
    with nullcontext() if discard else take_turn_to_land(project):
        for found in _choose_tasks(project, names):
            try:
                done = finish.discard(found.files) if discard else lander.land(found.files)
                say(f"{found.name}: {done}")
            except (UserError, OSError) as error:
                failed, verb = True, "discarded" if discard else "landed"
                say(mask(f"{found.name}: not {verb}. {describe_error(error)}"))
                if isinstance(error, Rejected):
                    say(f"  Next: {read_task(found.files).advice}.")
    if failed:
        raise click.exceptions.Exit(1)


def _choose_tasks(project: Path, names: tuple[str, ...]) -> list[TaskView]:
    problems: list[str] = []
    tasks = {found.name: found for found in read_tasks(project, problems)}
    say("\n".join(problems), err=True)
    if unknown := [name for name in names if name not in tasks]:
        known = f"Choose from {join_names(list(tasks), 20)}." if tasks else "`run` starts tasks."
        raise UserError(f"There is no task {one_line(unknown[0])} in {project}. {known}")
    if names:
        return [tasks[name] for name in dict.fromkeys(names)]
    ready = [found for found in tasks.values() if found.is_ready]
    waiting = [name for name, found in tasks.items() if found.needs_operator]
    say("" if ready else "No task is ready to land.")
    say(f"Left alone, since they need you: {join_names(waiting, 20)}." if waiting else "")
    # A kill may have left a landed task's worktree behind.
    remains = [t for t in tasks.values() if t.state == "landed" and t.task.checked_out]
    return remains + ready
