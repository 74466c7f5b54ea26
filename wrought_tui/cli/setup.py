"""`init` registers the hooks, and `doctor` checks that they work."""

import sys
from pathlib import Path

import click

from wrought_tui.cli.options import example, project_option, say
from wrought_tui.clients.registry import CLIENTS, DEFAULT_CLIENT
from wrought_tui.errors import UserError
from wrought_tui.install.doctor import examine
from wrought_tui.install.init import install, uninstall
from wrought_tui.text import pluralize


@click.command(epilog=example("init", "init --client codex --user", "init --remove"))
@click.option(
    "--client",
    type=click.Choice(list(CLIENTS)),
    default=DEFAULT_CLIENT,
    show_default=True,
    help="The agent to register with.",
)
@click.option("--user", is_flag=True, help="For all your projects, in your own settings.")
@click.option("--remove", is_flag=True, help="Leave the settings as they were before init.")
@click.option("--yes", is_flag=True, help="Replace wrought's own Stop hook, if it is registered.")
@project_option
def init(project: Path, client: str, user: bool, remove: bool, yes: bool) -> None:
    """Register the hooks and skills with a coding agent.

    Other people's hooks and skills are kept. It is safe to run again.
    """
    chosen = CLIENTS[client]
    if remove:
        lines = uninstall(chosen, project, user=user)
    else:
        lines = install(chosen, project, user=user, confirm=lambda q: yes or _ask(q))
    say("\n".join(lines))


def _ask(question: str) -> bool:
    if not sys.stdin.isatty():
        raise UserError(f"{question} Answer with --yes. Nothing was changed.")
    return click.confirm(question, err=True)


@click.command(epilog=example("doctor --client claude"))
@click.option(
    "--client",
    type=click.Choice(list(CLIENTS)),
    help="Only this agent. By default, each one that has the hooks.",
)
@project_option
def doctor(project: Path, client: str | None) -> None:
    """Prove that the registered hooks work.

    Fires the stop hook on a scratch loop and checks the settings. Exits 1 if anything is wrong.
    """
    faults = 0
    for finding in examine(project, client):
        faults += not finding.ok
        say(f"{'!' if finding.is_note else '✓' if finding.ok else '✗'} {finding.text}")
    if faults:
        raise UserError(f"Found {pluralize(faults, 'problem')}. Each line above has its remedy.")
    say("All is well.")
