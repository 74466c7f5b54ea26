"""The commands share these parts: the project, the choice of loop, and safe printing."""

from pathlib import Path

import click

from wrought_tui.system.paths import find_project, find_tasks_folder
from wrought_tui.text import strip_controls

FOLDER = click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path)


def find_default_project() -> Path:
    """A package in which `run --project` has left tasks is a project too."""
    here = Path.cwd().resolve()
    project = find_project(here)
    below = (folder for folder in (here, *here.parents) if project in folder.parents)
    return next((folder for folder in below if find_tasks_folder(folder).is_dir()), project)


def _find_project(ctx: click.Context, _: click.Parameter, given: Path | None) -> Path:
    return given or ctx.obj or find_default_project()


project_option = click.option(
    "--project",
    type=FOLDER,
    callback=_find_project,
    help="The project. Default: the one around this folder.",
)
loop_option = click.option(
    "--loop",
    "loop_id",
    metavar="ID",
    help="The loop, or a task's name. Default: your own, else the only open one, else the last.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
timeout_option = click.option(
    "--timeout", metavar="S", type=click.FloatRange(0, min_open=True), help="Seconds for a step."
)
repeat_option = click.option(
    "--repeat",
    metavar="N",
    type=click.IntRange(1, 100),
    default=1,
    help="Run the verifier N more times at a pass. Raise it for a flaky test.",
)
tests_option = click.option(
    "--tests",
    "test_globs",
    metavar="GLOB",
    multiple=True,
    help="Count these files as tests, or with !GLOB as code. May be repeated.",
)
regression_option = click.option(
    "--regression",
    metavar="CMD",
    help='A second step that must pass too; "" for none. Default: the rest of the suite.',
)
junit_option = click.option(
    "--junit", metavar="GLOB", default="", help="JUnit XML that the verifier writes."
)
no_proof_option = click.option(
    "--no-proof", is_flag=True, help="Don't check a pass: the verifier has side effects."
)


def example(*lines: str) -> str:
    """Format an epilog that shows examples."""
    heading = "Examples" if len(lines) > 1 else "Example"
    return "\n".join(["\b", f"{heading}:", *(f"  wrought-tui {line}" for line in lines)])


def say(text: str, *, err: bool = False) -> None:
    """Print text without its control codes, since much of it is other people's."""
    if text:
        click.echo(strip_controls(text), err=err)
