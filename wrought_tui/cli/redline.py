"""The commands for a loop that is stuck."""

from pathlib import Path

import click

from wrought_tui.cli.choosing import choose, tell
from wrought_tui.cli.options import example, loop_option, project_option, say
from wrought_tui.engine import controls, escalation
from wrought_tui.engine.brief import DISCLOSURE
from wrought_tui.engine.details import ORACLE_CHECKS
from wrought_tui.engine.process import interrupt_on_signals
from wrought_tui.loop.errors import Problem
from wrought_tui.loop.events import Approve
from wrought_tui.loop.model import Redline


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

    Returns when the pass is over: 0 if it gave a candidate, 1 if not.
    """
    if manual and (model or script):
        raise click.UsageError("--manual takes neither --model nor --command.")
    view = choose(project, loop_id)
    controls.check(view, Approve())
    if not oracle_checked:
        checks = "; ".join(check[0].lower() + check[1:] for check in ORACLE_CHECKS)
        raise Problem(
            f"Check the test first: {checks}. `wrought-tui status` shows the evidence. "
            "Then add --oracle-checked."
        )
    if not (model or manual):
        suggestion = escalation.client_of(view.loop).suggested_model
        such_as = f" (such as {suggestion})" if suggestion else ""
        raise click.UsageError(f"Name the model with --model NAME{such_as}, or use --manual.")
    say(DISCLOSURE)
    if model is None:
        tell(escalation.approve_manually(view))
        say(escalation.MANUAL_STEPS)
        return
    interrupt_on_signals()
    loop = escalation.approve(view, model, script or "")
    if loop.redline is not Redline.CANDIDATE:
        raise Problem(loop.reason)
    say(f"\n{loop.escalation.reply}\n")
    say(loop.escalation.outcome)
    tell(loop)


@click.command(epilog=example("decline"))
@project_option
@loop_option
def decline(project: Path, loop_id: str | None) -> None:
    """Turn down the Redline pass, which ends the loop."""
    tell(controls.decline(choose(project, loop_id)))


@click.command("fix-oracle", epilog=example('fix-oracle "The test should expect 905, not 904"'))
@click.argument("note")
@click.option("--verifier", metavar="CMD", help="The corrected command.")
@project_option
@loop_option
def fix_oracle(project: Path, loop_id: str | None, note: str, verifier: str | None) -> None:
    """Say that the test is at fault, and grant an iteration to mend it."""
    loop = controls.fix_oracle(choose(project, loop_id), note, verifier or "")
    tell(loop, "The agent gets your note, and one more iteration to mend the test.")


@click.command(epilog=example("rerun"))
@project_option
@loop_option
def rerun(project: Path, loop_id: str | None) -> None:
    """At Redline, run the verifier three times to expose a flaky test."""
    interrupt_on_signals()
    tell(escalation.rerun(choose(project, loop_id)))
