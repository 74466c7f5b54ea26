"""The entry point finds the command, and is the one place where errors are shown."""

import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from wrought_tui import __version__
from wrought_tui.cli.options import FOLDER
from wrought_tui.system.faults import explain_error

# The headings of `--help`, with each command and the module that holds it.
_GROUPS = {
    "Try it and set up": {"demo": "watch", "init": "setup", "doctor": "setup"},
    "Give agents work": {"start": "start", "run": "run"},
    "See what happens": {"watch": "watch"}
    | dict.fromkeys(("status", "report", "explain"), "status"),
    "Control a loop": dict.fromkeys(
        ("steer", "pause", "resume", "extend", "rewind", "handover", "cancel"), "controls"
    ),
    "Decide at Redline": dict.fromkeys(("approve", "decline", "fix-oracle", "rerun"), "redline"),
    "Check and land a fix": {"prove": "prove", "accept": "prove", "land": "land"},
}
_MODULE_OF = {name: module for group in _GROUPS.values() for name, module in group.items()}


def _load(name: str) -> click.Command:
    module = import_module(f"wrought_tui.cli.{_MODULE_OF[name]}")
    command: click.Command = getattr(module, name.replace("-", "_"))
    return command


class _Commands(click.Group):
    """This group imports a command's module only when that command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _load(cmd_name) if cmd_name in _MODULE_OF else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _MODULE_OF))
        for heading, names in _GROUPS.items():
            # With no limit, a long summary wraps instead of being cut.
            rows = [(n.ljust(width), _load(n).get_short_help_str(sys.maxsize)) for n in names]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write_paragraph()
        formatter.write_text(self.epilog or "")

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            raise click.ClickException(explain_error(error)) from None


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog="""\b
Examples:
  wrought-tui demo
  wrought-tui init
  wrought-tui start test-fix --verifier "pytest -q"
  wrought-tui run night.toml --until 07:00
  eval "$(_WROUGHT_TUI_COMPLETE=bash_source wrought-tui)"   # tab completion""",
)
@click.option("--project", type=FOLDER, help="The project. Default: the one around this folder.")
@click.version_option(__version__, prog_name="wrought-tui", message="%(prog)s %(version)s")
@click.pass_context
def cli(ctx: click.Context, project: Path | None) -> None:
    """A verified fix loop for coding agents. With no command, opens the dashboard."""
    ctx.obj = project
    if ctx.invoked_subcommand is None:
        from wrought_tui.cli.watch import watch

        watch.invoke(watch.make_context("watch", [], parent=ctx))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    # Bytes that are no text could be neither stored nor shown.
    if any(os.fsencode(word).decode(errors="replace") != word for word in sys.argv[1:]):
        click.echo("Error: an argument is not valid UTF-8. Check your locale.", err=True)
        sys.exit(2)
    cli(prog_name="wrought-tui")
