"""The commands that open the dashboard, which is imported only when they run."""

import signal
import sys
from pathlib import Path
from typing import Any

import click

from wrought_tui.cli.options import FOLDER, example, project_option, say
from wrought_tui.demo.scenarios import SCENARIOS
from wrought_tui.errors import UserError


def _require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError("The dashboard needs a terminal. Without one, use `wrought-tui status`.")


def _open_dashboard(projects: list[Path], **options: Any) -> None:
    from wrought_tui.dashboard.app import Dashboard
    from wrought_tui.dashboard.hangup import exit_on_hangup

    app = Dashboard(projects, **options)
    with exit_on_hangup(app):
        app.run_or_raise()


@click.command(epilog=example("watch ~/shop ~/api", "watch --all --read-only"))
@click.argument("folders", metavar="[DIR]...", nargs=-1, type=FOLDER)
@click.option("--all", "everywhere", is_flag=True, help="Every known project.")
@click.option("--read-only", is_flag=True, help="Withhold all actions.")
@project_option
def watch(project: Path, folders: tuple[Path, ...], everywhere: bool, read_only: bool) -> None:
    """Open the dashboard. Closing it changes nothing."""
    _require_terminal()
    _open_dashboard(list(folders) or [project], everywhere=everywhere, read_only=read_only)


@click.command(epilog=example("demo", "demo debug", "demo night"))
@click.argument(
    "name", type=click.Choice([*SCENARIOS, "night"]), default="rca-fix", metavar="[PRESET|night]"
)
@project_option
def demo(project: Path, name: str) -> None:
    """Watch a scripted agent in one real loop, or a night of six.

    It plays in a scratch project, needs no account, and leaves nothing behind.
    """
    _require_terminal()
    from wrought_tui.demo import stage as loop
    from wrought_tui.demo.night import stage as night
    from wrought_tui.process.run import interrupt_on_signals
    from wrought_tui.process.supervisor import STOP_SIGNALS

    if name == "night":
        stage, banner, closing = night.stage_night(), night.BANNER, night.CLOSING
    else:
        stage, banner, closing = loop.stage_demo(name), loop.BANNER, loop.CLOSING
    interrupt_on_signals()  # So that a kill cleans up too.
    with stage as scratch:
        try:
            _open_dashboard([scratch], banner=banner, suggested_model="scripted")
        finally:
            # A second ctrl+c must not cut the cleaning short.
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
    say(closing)
