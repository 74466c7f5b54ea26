import pkgutil
import re
from importlib import import_module

import click

from wrought_tui import cli as package
from wrought_tui.cli.main import cli


def read_groups(text):
    sections = re.findall(r"^(\w[\w ]+):\n((?:  .*\n)+)", text, re.MULTILINE)
    return {
        heading: re.findall(r"^  (\S+)", rows, re.MULTILINE)
        for heading, rows in sections
        if heading not in ("Options", "Examples")
    }


def test_every_command_in_the_package_is_in_exactly_one_group(project):
    defined = {
        value.name
        for module in pkgutil.iter_modules(package.__path__)
        for value in vars(import_module(f"{package.__name__}.{module.name}")).values()
        if isinstance(value, click.Command) and value is not cli
    }
    groups = read_groups(project.cli("--help"))
    assert sorted(name for names in groups.values() for name in names) == sorted(defined)
    assert groups["Give agents work"] == ["start", "run"]


def test_a_narrow_terminal_wraps_the_summaries_and_cuts_none():
    text = cli.get_help(click.Context(cli, terminal_width=50))
    assert "as it stands, or at Redline expose a flaky test." in " ".join(text.split())
