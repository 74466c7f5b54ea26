"""The `start` command opens a loop."""

import os
import sys
import time
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from wrought_tui.cli import options
from wrought_tui.cli.options import example, project_option, say
from wrought_tui.cli.prompts import Interview
from wrought_tui.clients.registry import find_caller
from wrought_tui.config import read_config
from wrought_tui.engine.start import Request, refuse_if_busy, run_baseline, start_loop
from wrought_tui.errors import UserError
from wrought_tui.install.foreign_code import warn_of_foreign_code
from wrought_tui.install.registrations import warn_of_missing_hooks
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.loop.messages import to_agent, to_operator
from wrought_tui.loop.presets import PRESETS
from wrought_tui.loop.state import Loop
from wrought_tui.process.run import interrupt_on_signals
from wrought_tui.store.transaction import LoopFile
from wrought_tui.system.masking import mask
from wrought_tui.views.overview import announce_regression


def _check_finding(ctx: click.Context, _: click.Parameter, finding: str | None) -> str | None:
    if finding is not None and Loop(finding_id=finding).capsule_name != finding:
        raise click.BadParameter("it names a folder in docs/capsules, so use an id such as F1.")
    return finding


def _complete_files(ctx: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    preset = PRESETS.get(ctx.params.get("preset_name") or "")
    return [CompletionItem(typed, type="file")] if preset and preset.documents else []


@click.command(
    epilog=example(
        'start rca-fix docs/RCAs/rounding.md --verifier "pytest -q"',
        'start debug "Totals are a cent low" --verifier "pytest -k total" --regression pytest',
        "start investigate SHOP-142",
    )
)
@click.argument("preset_name", metavar="PRESET", type=click.Choice(list(PRESETS)))
@click.argument("subject", required=False, shell_complete=_complete_files)
@click.option("--verifier", metavar="CMD", help="The command whose exit 0 passes the loop.")
@options.regression_option
@click.option("--finding", metavar="ID", callback=_check_finding, help="Such as F1, or F2+F3.")
@click.option(
    "--max-iterations", metavar="N", type=click.IntRange(1, MAX_ITERATIONS), help="The budget."
)
@options.timeout_option
@click.option(
    "--wait",
    metavar="S",
    type=click.FloatRange(0),
    default=0,
    help="Hold a stop open this long when the loop needs you.",
)
@options.repeat_option
@options.tests_option
@options.junit_option
@options.no_proof_option
@click.option(
    "--ignore-known-failures",
    is_flag=True,
    help="Fail --regression only for tests that did not fail at the start.",
)
@click.option("--no-baseline", is_flag=True, help="Don't run the verifier once at the start.")
@click.option("--yes", is_flag=True, help="Accept what is offered.")
@project_option
def start(
    project: Path,
    preset_name: str,
    subject: str | None,
    verifier: str | None,
    regression: str | None,
    finding: str | None,
    max_iterations: int | None,
    timeout: float | None,
    wait: float,
    repeat: int,
    test_globs: tuple[str, ...],
    junit: str,
    no_proof: bool,
    ignore_known_failures: bool,
    no_baseline: bool,
    yes: bool,
) -> None:
    """Start a loop, and print the agent's task.

    \b
    PRESET       SUBJECT
    rca-fix      an RCA report; default: the newest in docs/RCAs
    implement    a plan; default: the newest in docs/plans
    debug        the symptom
    test-fix     a few words that name the loop; optional
    investigate  a ticket key or a question
    """
    preset, agent = PRESETS[preset_name], find_caller(os.environ)
    runs_commands = preset.grading.runs_commands
    if not runs_commands and (verifier or regression):
        raise click.UsageError(f"{preset.name} checks citations, and runs no command.")
    refuse_if_busy(project, preset, agent)
    interview = Interview(project, yes=yes, can_ask=sys.stdin.isatty() and agent is None)
    subject = interview.ask_subject(preset, subject or "")
    if runs_commands:
        verifier = (verifier or "").strip() or interview.ask_verifier()
    if preset.asks_regression and regression is None:
        regression = interview.ask_regression(verifier or "")
    interview.finish()
    if ignore_known_failures and (no_baseline or not regression):
        raise click.UsageError("--ignore-known-failures needs --regression, and a baseline of it.")

    request = Request(
        preset,
        subject,
        verifier or "",
        regression and regression.strip(),
        finding,
        max_iterations,
        timeout,
        wait,
        proof=runs_commands and not no_proof and read_config().proof,
        repeat=repeat,
        test_globs=test_globs,
        junit=junit,
        ignore_known_failures=ignore_known_failures,
        baseline=not no_baseline,
    )
    loop_file, loop = start_loop(project, request, agent)
    elsewhere = runs_commands and project != Path.cwd().resolve()
    where = f" The verifier runs in {project}." if elsewhere else ""
    say(f"Started {loop.label}.{where}", err=True)
    say(announce_regression(loop), err=True)
    if max_iterations and loop.max_iterations < max_iterations:
        say(f"{preset.name} has a hard cap of {loop.max_iterations} cycles.", err=True)
    for gap in warn_of_missing_hooks(project, agent.client if agent else None):
        say(gap, err=True)
    commands = (loop.verifier_command, loop.regression_command)
    for warning in warn_of_foreign_code(project, os.environ, *commands):
        say(mask(f"Warning: {warning}"), err=True)
    # Before the baseline, which a client's time limit for a command may cut short.
    say(mask(to_agent.describe_task(loop)))
    if runs_commands and not no_baseline:
        loop = _take_baseline(loop_file, loop)
        say(mask(f"\n{to_agent.describe_baseline(loop)}").rstrip())
    if not loop.active:
        raise UserError(loop.reason)
    for warning in (*to_operator.advise_on_baseline(loop), *loop.warnings):
        say(mask(f"Warning: {warning}"), err=True)


def _take_baseline(loop_file: LoopFile, loop: Loop) -> Loop:
    began, live = time.monotonic(), sys.stderr.isatty()
    doing = f"Running the baseline, for up to {loop.timeout:g} s"

    def show_progress() -> None:
        if live:
            click.echo(f"\r{doing}: {time.monotonic() - began:.0f} s", nl=False, err=True)

    interrupt_on_signals()
    say("" if live else f"{doing}.", err=True)
    try:
        return run_baseline(loop_file, loop, show_progress)
    finally:
        click.echo("\r\x1b[K" if live else "", nl=False, err=True)
