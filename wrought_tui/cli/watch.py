"""These commands open the dashboard, and import it only when they run."""

import sys
from pathlib import Path

import click

from wrought_tui.cli.options import FOLDER, example, project_option
from wrought_tui.demo.scenarios import SCENARIOS
from wrought_tui.errors import UserError


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("The dashboard needs a terminal. Without one, use `wrought-tui status`.")


@click.command(epilog=example("watch ~/shop ~/api", "watch --all --read-only"))
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=FOLDER)
@click.option("--all", "everywhere", is_flag=True, help="Every known project.")
@click.option("--read-only", is_flag=True, help="Withhold all actions.")
@project_option
def watch(project: Path, folders: tuple[Path, ...], everywhere: bool, read_only: bool) -> None:
    """Open the dashboard. Closing it changes nothing."""
    _require_terminal()
    from wrought_tui.dashboard.app import Dashboard

    Dashboard(list(folders) or [project], everywhere=everywhere, read_only=read_only).run_or_raise()


@click.command(epilog=example("demo", "demo debug"))
@click.argument("preset", type=click.Choice(list(SCENARIOS)), default="rca-fix", metavar="[PRESET]")
@project_option
def demo(project: Path, preset: str) -> None:
    """Watch a real loop in a scratch project, with a scripted agent."""
    _require_terminal()
    from wrought_tui.dashboard.app import Dashboard
    from wrought_tui.demo.stage import BANNER, stage_demo
    from wrought_tui.process.run import interrupt_on_signals

    interrupt_on_signals()  # So that closing the terminal cleans up too.
    with stage_demo(preset) as scratch:
        Dashboard([scratch], banner=BANNER, suggested_model="scripted").run_or_raise()
