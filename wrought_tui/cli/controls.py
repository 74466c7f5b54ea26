"""The commands that steer or end a loop."""

from pathlib import Path

import click

from wrought_tui.cli.options import example, loop_option, project_option, say
from wrought_tui.cli.select_loop import find_task, print_outcome, select_loop
from wrought_tui.engine import controls, tasks
from wrought_tui.engine.rewind import rewind_files
from wrought_tui.errors import UserError
from wrought_tui.loop.messages.next_steps import format_command
from wrought_tui.loop.next_steps import NextStep, Verb
from wrought_tui.task.state import TaskState
from wrought_tui.text import join_names


@click.command(epilog=example("cancel"))
@project_option
@loop_option
def cancel(project: Path, loop_id: str | None) -> None:
    """End a loop, and kill what runs for it. Files stay as they are."""
    if (found := find_task(project, loop_id)) and not (found.view or found.task.finished):
        tasks.cancel_before_loop(found.files)
        say(f"{found.name} is cancelled.")
    else:
        print_outcome(controls.cancel(select_loop(project, loop_id)))


@click.command(epilog=example("pause"))
@project_option
@loop_option
def pause(project: Path, loop_id: str | None) -> None:
    """Let the agent stop, unverified, until you resume."""
    print_outcome(controls.pause(select_loop(project, loop_id)))


@click.command(epilog=example("resume", "resume --adopt"))
@click.option("--adopt", is_flag=True, help="Trust a state file from elsewhere, and its command.")
@project_option
@loop_option
def resume(project: Path, loop_id: str | None, adopt: bool) -> None:
    """Go on with a paused loop."""
    if (found := find_task(project, loop_id)) and not (found.view or found.task.finished):
        controls.require_operator()
        tasks.wake(found.files)
        say(f"{found.name} has a worker now.")
        return
    print_outcome(
        controls.resume(select_loop(project, loop_id), adopt=adopt),
        "Adopted." if adopt else "Resumed.",
    )


@click.command(epilog=example('steer "Look at the rounding, not the tax table"'))
@click.argument("text")
@project_option
@loop_option
def steer(project: Path, loop_id: str | None, text: str) -> None:
    """Send the agent a note, which it gets once."""
    print_outcome(controls.steer(select_loop(project, loop_id), text), "The note is on its way.")


@click.command(epilog=example("extend 2", 'extend 1 --note "Call it total, not sum"'))
@click.argument("iterations", metavar="N", type=click.IntRange(min=1))
@click.option("--note", metavar="TEXT", default="", help="Tell the agent this. Reopens any pass.")
@project_option
@loop_option
def extend(project: Path, loop_id: str | None, iterations: int, note: str) -> None:
    """Grant N more iterations. Reopens an exhausted loop, or sends a pass back."""
    view = select_loop(project, loop_id)
    loop = controls.extend(view, iterations, note)
    if view.task and view.task.state is TaskState.REJECTED:
        where = "on HEAD and the ready tasks before it"
        say(f"{view.task.name} gets a new loop {where}, with a budget of {iterations}.")
    else:
        print_outcome(loop, f"The budget is now {loop.max_iterations}.")


@click.command(epilog=example("rewind 2", "rewind --undo"))
@click.argument("number", metavar="N", type=click.IntRange(min=0), required=False)
@click.option("--undo", is_flag=True, help="Take back the last rewind. Repeat it for earlier ones.")
@project_option
@loop_option
def rewind(project: Path, loop_id: str | None, number: int | None, undo: bool) -> None:
    """Restore the files of iteration N (0: the start).

    Works while the loop is paused, at Redline or ended. The present files are saved first.
    """
    if undo == (number is not None):
        raise click.UsageError("Give either N or --undo.")
    result = rewind_files(select_loop(project, loop_id), number)
    which = f"Restored: {join_names(result.changed)}." if result.changed else "No file differed."
    take_back = format_command(NextStep(Verb.UNDO_REWIND), result.loop.task)
    back = "" if undo else f" To undo that: {take_back}"
    print_outcome(result.loop, "\n".join([which + back, *result.notes]))
    if result.problem:
        raise UserError(result.problem)


@click.command(epilog=example("handover", "handover 368f7f3b-bd7c-4c84-a31e-56554551afea"))
@click.argument("session", required=False)
@project_option
@loop_option
def handover(project: Path, loop_id: str | None, session: str | None) -> None:
    """Give a loop to another session.

    With no SESSION, the next other session that gets a prompt or stops takes it.
    """
    loop = controls.hand_over(select_loop(project, loop_id), session)
    print_outcome(loop, f"Session {loop.session.id} now owns the loop." if loop.session.id else "")
