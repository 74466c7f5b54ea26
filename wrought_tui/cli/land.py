"""The `land` command turns passed tasks into commits."""

from functools import partial
from pathlib import Path

import click

from wrought_tui.cli.options import example, project_option, say
from wrought_tui.engine.controls import require_operator
from wrought_tui.errors import UserError
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.runner.landing import finish
from wrought_tui.runner.landing.land import Lander
from wrought_tui.runner.landing.line import take_turn
from wrought_tui.system.faults import describe_error
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, one_line
from wrought_tui.views.tasks import TaskView, find_checkout, read_tasks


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
    if discard:  # One that waited for its turn would find its task landed.
        is_done = all([*map(_discard, _choose_tasks(project, names))])
    else:
        note = partial(say, err=True)
        lander = Lander(project, as_pr=as_pr, on_step=note, on_outcome=lambda text: say(mask(text)))
        with take_turn(project, partial(note, "Waiting for a rehearsal or another landing.")):
            is_done = lander.land(_choose_tasks(project, names))
    if not is_done:
        raise click.exceptions.Exit(1)


def _discard(found: TaskView) -> bool:
    try:
        say(f"{found.name}: {finish.discard(found.files)}")
    except (UserError, OSError) as error:
        say(mask(f"{found.name}: not discarded. {describe_error(error)}"))
        return False
    return True


def _choose_tasks(project: Path, names: tuple[str, ...]) -> list[TaskView]:
    problems: list[str] = []
    tasks = {found.name: found for found in read_tasks(project, problems)}
    say("\n".join(problems), err=True)
    if unknown := [name for name in names if name not in tasks]:
        known = f"Choose from {join_names(list(tasks), 20)}." if tasks else "`run` starts tasks."
        raise UserError(f"There is no task {one_line(unknown[0])} in {project}. {known}")
    if names:
        return [found for name, found in tasks.items() if name in names]  # As they were rehearsed.
    ready = [found for found in tasks.values() if found.may_land]
    waiting = [name for name, found in tasks.items() if found.needs_operator]
    say("" if ready else "No task is ready to land.")
    say(f"Left alone, since they need you: {join_names(waiting, 20)}." if waiting else "")
    # A kill may have left a landed task's worktree behind.
    remains = [t for t in tasks.values() if t.state == "landed" and t.task.checked_out]
    return remains + ready
