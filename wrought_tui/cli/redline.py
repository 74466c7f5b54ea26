"""The commands for a loop that is stuck."""

from pathlib import Path

import click

from wrought_tui.cli.options import example, loop_option, project_option, say
from wrought_tui.cli.select_loop import print_outcome, select_loop
from wrought_tui.config import read_config
from wrought_tui.engine import controls, redline, tasks
from wrought_tui.errors import UserError
from wrought_tui.loop.events import Approve
from wrought_tui.loop.phases import Redline
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.views.brief import DISCLOSURE
from wrought_tui.views.overview import summarize_task
from wrought_tui.views.redline_evidence import TEST_CHECKS
from wrought_tui.views.tasks import read_task


@click.command(
    epilog=example("approve --oracle-checked --model fable", "approve --oracle-checked --manual")
)
@click.option("--oracle-checked", is_flag=True, help="You have ruled out a fault in the test.")
@click.option("--model", metavar="NAME", help="The model to ask, read-only.")
@click.option(
    "--command",
    "script",
    metavar="CMD",
    help="Shell text that asks it: brief on stdin, WROUGHT_MODEL set, candidate on stdout.",
)
@click.option("--manual", is_flag=True, help="Ask inside Claude Code's own conversation.")
@project_option
@loop_option
def approve(
    project: Path,
    loop_id: str | None,
    oracle_checked: bool,
    model: str | None,
    script: str | None,
    manual: bool,
) -> None:
    """Spend the one Redline pass on a stronger model.

    It may cost money. Returns when the pass is over: 0 if it gave a candidate, 1 if not.
    """
    if manual and (model or script):
        raise click.UsageError("--manual takes neither --model nor --command.")
    view = select_loop(project, loop_id)
    controls.check(view, Approve())
    client, missing = redline.client_of(view.loop), []
    if not oracle_checked:
        checks = "; ".join(check[0].lower() + check[1:] for check in TEST_CHECKS)
        missing.append(
            f"Check the test first: {checks}. `wrought-tui status` shows the evidence. "
            "Then add --oracle-checked."
        )
    if not (model or manual):
        such_as = f" (such as {client.suggested_model})" if client.suggested_model else ""
        by_hand = "" if view.task else "Or use --manual."
        otherwise = "Your command gets it as WROUGHT_MODEL." if script else by_hand
        missing.append(f"Name the model with --model NAME{such_as}. {otherwise}".strip())
    has_command = manual or script or read_config().escalation_command
    if not (has_command or redline.build_default_pass(view.loop, model or "")):
        missing.append(redline.explain_no_default_pass())
    if missing:
        only_model = oracle_checked and not (model or manual)
        raise (click.UsageError if only_model else UserError)("\n".join(missing))
    say(DISCLOSURE)
    if not model:
        print_outcome(redline.approve_manually(view))
        say(redline.MANUAL_STEPS)
        return
    interrupt_on_signals()
    loop = redline.approve(view, model, script or "")
    if loop.redline is not Redline.CANDIDATE:
        raise UserError(loop.reason)
    say(f"\n{loop.escalation.reply}\n")
    say(loop.escalation.outcome)
    print_outcome(loop)


@click.command(epilog=example("decline"))
@project_option
@loop_option
def decline(project: Path, loop_id: str | None) -> None:
    """Turn down the Redline pass, which ends the loop."""
    print_outcome(controls.decline(select_loop(project, loop_id)))


@click.command(
    "fix-oracle",
    epilog=example(
        'fix-oracle "The test should expect 905, not 904"', 'fix-oracle --regression "pytest tests"'
    ),
)
@click.argument("note", default="")
@click.option("--verifier", metavar="CMD", help="The corrected verifier.")
@click.option("--regression", metavar="CMD", help='The corrected regression check; "" for none.')
@project_option
@loop_option
def fix_oracle(
    project: Path, loop_id: str | None, note: str, verifier: str | None, regression: str | None
) -> None:
    """Correct a command, or say that a test is at fault. Grants one iteration."""
    if not (note or verifier) and regression is None:
        raise click.UsageError("Give a NOTE on what is wrong with the test, or a new command.")
    view = select_loop(project, loop_id)
    loop = controls.fix_oracle(view, note, verifier or "", regression)
    if loop.commands == view.loop.commands:
        print_outcome(loop, "The agent gets your note, and one more iteration to mend the test.")
    else:
        baseline = " Its next stop first takes a new baseline." if loop.baseline_owed else ""
        print_outcome(loop, f"The agent gets the new command, and one more iteration.{baseline}")


@click.command(epilog=example("rerun"))
@project_option
@loop_option
def rerun(project: Path, loop_id: str | None) -> None:
    """Grade a task's worktree as it stands, or at Redline expose a flaky test.

    A resting task is graded and proven with no agent and no budget, and this exits 1 unless it
    passes. At Redline, with no file changed, the verifier runs three times.
    """
    interrupt_on_signals()
    view = select_loop(project, loop_id)
    if not redline.wants_regrading(view):
        print_outcome(redline.rerun(view))
        return
    controls.regrade(view)
    found = read_task(tasks.wait_until_graded(view))
    say(f"{found.name}: {summarize_task(found).explain()}")
    say(f"Next: {found.advice}." if found.advice else "")
    if not found.may_land:
        raise click.exceptions.Exit(1)
