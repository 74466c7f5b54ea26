"""`prove` and `accept`."""

import json
from pathlib import Path

import click

from wrought_tui.cli import options
from wrought_tui.cli.options import example, loop_option, project_option, say
from wrought_tui.cli.select_loop import print_outcome, select_loop
from wrought_tui.engine import controls
from wrought_tui.engine import prove as proving
from wrought_tui.engine.grading.regression import set_regression
from wrought_tui.errors import UserError
from wrought_tui.loop.events import Event, StepBegan
from wrought_tui.loop.fields import DEFAULT_TIMEOUT
from wrought_tui.loop.messages import to_operator
from wrought_tui.loop.proof import ProofReport
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import ProcessKilled, interrupt_on_signals
from wrought_tui.system import swap
from wrought_tui.system.masking import mask
from wrought_tui.text import join_names, to_sentence
from wrought_tui.views.overview import announce_regression


@click.command(
    epilog=example('prove --verifier "pytest -q"', 'prove --verifier "npm test" --base origin/main')
)
@click.option("--verifier", metavar="CMD", required=True, help="The command that runs the tests.")
@click.option("--base", metavar="REF", help="The branch that this one left. Default: the main one.")
@options.regression_option
@options.repeat_option
@options.tests_option
@options.junit_option
@options.timeout_option
@options.json_option
@project_option
def prove(
    project: Path,
    verifier: str,
    base: str | None,
    regression: str | None,
    repeat: int,
    test_globs: tuple[str, ...],
    junit: str,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Show that a branch's change is what makes its tests pass.

    It needs no loop, and swaps files in place for a moment. It exits 0 only if the fix is proven.
    """
    if not verifier.strip():
        raise click.UsageError("--verifier is empty. Give the command that runs the tests.")
    settings = Loop(
        verifier_command=verifier,
        wants_proof=True,
        repeat=repeat,
        test_globs=test_globs,
        junit=junit,
        timeout=timeout or DEFAULT_TIMEOUT,
        start_commit=proving.find_base(project, base),
    )
    settings = set_regression(project, settings, regression and regression.strip())
    interrupt_on_signals()
    say(f"Running the verifier. The base is {settings.start_commit[:8]}.", err=True)
    say(announce_regression(settings), err=True)
    try:
        run = proving.prove(project, settings, _show_progress)
    except (ProcessKilled, KeyboardInterrupt):
        raise UserError("The run was stopped, so nothing is proven. Your files are back.") from None
    finally:
        for note in swap.report_kept_files(project):
            say(f"Warning: {note}", err=True)
    report = run.proof or ProofReport()
    proof = report.outcome.value if run.passed else "refused" if run.exit_code == 0 else "failed"
    doubts = list(map(mask, report.all_doubts if run.passed else [to_sentence(run.verdict)]))
    if as_json:
        checks = [check.model_dump(exclude={"folder"}) for check in report.checks]
        lists = {"tests": report.tests, "code": report.code, "facts": report.facts}
        click.echo(
            json.dumps({"proof": proof, "doubts": doubts, "checks": checks} | lists, indent=2)
        )
    else:
        say("" if run.passed else f"{run.report.excerpt}\n")
        say("\n".join(map(to_operator.format_check, report.checks)))
        for title, paths in (("Code", report.code), ("Tests", report.tests)):
            say(f"  {title:16} {join_names(paths, 10)}" if paths else "")
        say(f"\n{'Proven' if proof == 'proven' else proof.upper()}.")
        say("\n".join(f"- {line}" for line in doubts or report.facts))
    if run.passed and not (report.code or report.tests or base):
        say("If the fix is committed on the default branch, name its parent with --base.", err=True)
    for warning in run.warnings:
        say(f"Warning: {warning}", err=True)
    if proof != "proven":
        raise click.exceptions.Exit(1)


def _show_progress(event: Event) -> None:
    if isinstance(event, StepBegan):
        say(to_operator.RUNNING_STEP[event.step], err=True)


@click.command(epilog=example("accept"))
@project_option
@loop_option
def accept(project: Path, loop_id: str | None) -> None:
    """Accept an unproven pass, once you have read its doubts."""
    print_outcome(controls.accept(select_loop(project, loop_id)))
