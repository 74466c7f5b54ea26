import json
import subprocess
import sys

import click
import pytest

from tests.support import BIN, Project
from wrought_tui import __version__
from wrought_tui.cli.main import cli

UNITTEST = (
    "import unittest\n\nclass T(unittest.TestCase):\n"
    "    def test_total(self):\n        self.assertEqual(904, 905)\n"
)
COMMANDS = cli.list_commands(click.Context(cli))


def test_with_no_loop(project):
    assert "wrought-tui start" in project.cli("status")
    assert json.loads(project.cli("status", "--json")) == {"format": 1, "loops": [], "tasks": []}
    project.cli("status", "--check", code=1)
    assert "No loop" in project.cli("cancel", code=1)
    assert "needs a terminal" in project.cli(code=1)
    assert [path.name for path in project.root.iterdir()] == [".git"]


def pass_loop(project, *flags):
    project.write("value", "bad")
    project.commit()
    project.start("grep -q good value", *flags, baseline=True)
    project.write("value", "good")
    project.stop()


def test_check_fails_for_an_unproven_pass_until_it_is_accepted(project):
    project.start("true")
    project.stop()
    project.stop()
    assert "Unproven" in project.cli("status", "--check", code=1)
    project.cli("accept")
    project.cli("status", "--check", "--proven")


@pytest.mark.parametrize("flags", [(), ("--no-proof",)])
def test_check_fails_once_a_file_of_the_fix_has_changed(project, flags):
    pass_loop(project, *flags)
    project.write("other", "")
    project.cli("status", "--check")
    project.cli("status", "--check", "--proven", code=len(flags))
    project.git("checkout", "-q", "value")
    assert "have changed since: value" in project.cli("status", "--check", code=1)


def test_check_fails_for_a_newer_task_that_failed(project):
    pass_loop(project)
    project.commit()
    tasks = project.write("../tasks.toml", '[tasks.other]\nverifier = "false"\nmax_iterations = 1')
    project.cli("run", tasks, "--agent", "true", "--unconfined", code=1)
    assert "Task other" in project.cli("status", "--check", code=1)
    project.cli("land", "--discard", "other")
    project.cli("status", "--check")


def test_all_lists_every_known_project(project, tmp_path):
    other = Project(tmp_path / "api")
    other.start("false")
    project.start("false")
    loops = json.loads(project.cli("status", "--all", "--json"))["loops"]
    assert [loop["project"] for loop in loops] == [str(project.root), str(other.root)]
    assert other.cli("--project", project.root, "status", "--json") == project.cli(
        "status", "--json"
    )


def test_report_finds_a_past_loop_and_keeps_text_as_text(project):
    project.start("false", "![x](y) <b> @team")
    past = project.state["loop_id"]
    project.stop("a | b ``` [/bold]")
    project.cli("cancel")
    project.start("true")
    report = project.cli("report", "--loop", past)
    assert report.startswith("# `![x](y)` `<b>` `@team`\n")
    assert "a `|` b ```` ``` ```` `[/bold]`" in report
    assert "past loop" in project.cli("extend", 1, "--loop", past, code=1)


def test_explain_reads_a_capsule_as_the_engine_did(project):
    project.write("test_total.py", UNITTEST)
    project.start("python -m unittest")
    project.stop("FAILED test_other.py::test_x - mentioned, not run")
    log = project.capsules / "test-fix/iter_0/run.log"
    reading = json.loads(project.cli("explain", log, "--exit-code", 1, "--json"))
    assert reading["signature"] == project.state["history"][0]["signature"]
    assert (reading["runner"], reading["failed"], len(reading["failing"])) == ("unittest", 1, 1)
    piped = subprocess.check_output([BIN / "wrought-tui", "explain", "-"], input=log.read_bytes())
    assert b"904 != 905" in piped
    assert "missing.log" in project.cli("explain", "missing.log", code=2)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_an_example_a_project_option_and_a_place_in_the_docs(name, pytestconfig):
    command = cli.get_command(click.Context(cli), name)
    assert f"wrought-tui {name}" in command.epilog
    flags = [flag for option in command.params for flag in option.opts if flag.startswith("--")]
    assert "--project" in flags
    reference = pytestconfig.rootpath / "docs/reference"
    docs = "".join((reference / page).read_text() for page in ("commands.md", "tasks.md"))
    assert [word for word in (f"`{name}", *flags) if word not in docs] == []


def test_version_and_completion(project):
    assert project.cli("--version") == f"wrought-tui {__version__}\n"
    typing = {
        "_WROUGHT_TUI_COMPLETE": "bash_complete",
        "COMP_WORDS": "wrought-tui start de",
        "COMP_CWORD": "2",
    }
    assert project.cli(env=typing) == "plain,debug\n"


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("engine.events", {"textual", "rich", "click", "psutil"}),
        ("cli.status", {"textual", "rich"}),
    ],
)
def test_nobody_pays_for_what_they_do_not_use(module, unwanted):
    code = f"import sys, wrought_tui.{module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )
