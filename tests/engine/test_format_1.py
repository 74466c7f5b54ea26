"""A project as format 1 wrote it, which every later release must open and continue."""

import json
import shlex
import shutil
import sys

import pytest

from tests.support import AGENT, FIXTURES, GATE, Project
from wrought_tui.store.layout import flags_folder, investigations_folder
from wrought_tui.views.redline_evidence import folder_of, run_of
from wrought_tui.views.status import read_past_loops

FORMAT_1 = FIXTURES / "format-1"


@pytest.fixture
def project(tmp_path):
    project = Project.copy_of("format-1/project", tmp_path / "shop")
    shutil.copytree(FORMAT_1 / "investigations", investigations_folder(project.root))
    shutil.copytree(FORMAT_1 / "flags", flags_folder())
    for flag in flags_folder().iterdir():
        flag.write_text(flag.read_text().replace("/tmp/example/shop", str(project.root)))
    return project


def known_part(value, then):
    """Without the keys that later releases add."""
    if isinstance(then, dict):
        return {key: known_part(value[key], then[key]) for key in then}
    if isinstance(then, list):
        return [known_part(*pair) for pair in zip(value, then, strict=True)]
    return value


def test_status_says_what_it_said_then(project):
    then = json.loads((FORMAT_1 / "status.json").read_text())["loops"]
    for loop in then:
        # Warnings tell of the present, such as how long the agent has been quiet.
        del loop["project"], loop["warnings"]
    assert known_part(project.loops(), then) == then


def test_past_loops_open_whole(project):
    views = sorted(read_past_loops(project.root), key=lambda view: view.loop.started_at)
    assert [(v.loop.finding_id, v.loop.status, v.loop.redline) for v in views] == [
        ("F1", "cancelled", "unused"),
        ("F1", "passed", "candidate"),
        ("F2", "passed", "unused"),
    ]
    escalated = views[1]
    runs = [run_of(escalated, row) for row in escalated.loop.history]
    assert [(run.summary, run.report.failed) for run in runs] == [
        ("Round each line.", 1),
        ("Use Decimal.", 1),
        ("Rounded half up.", 0),
    ]
    assert "+905" in (folder_of(escalated, escalated.loop.history[2]) / "changes.diff").read_text()
    report = project.cli("report", "--loop", views[2].loop.loop_id)
    assert "No other place has it." in report


def test_the_open_loop_goes_on_where_it_stood(project):
    feedback = project.stop()["reason"]
    assert "iteration 2/5" in feedback
    assert "Look at the price list." in feedback
    project.write("price.txt", "905\n")
    project.stop()
    assert [row["result"] for row in project.status()["history"]] == ["fail", "fail", "pass"]


def test_the_investigation_goes_on_where_it_stood(project):
    findings = "Hypothesis: stale.\n\nprice.txt:1, check.sh:1, check.sh:3\n\n"
    project.stop(findings + "I have enough to write up findings.", session="B")
    assert [row["result"] for row in project.loops()[1]["history"]] == ["fail", "pass"]


def test_an_upgrade_in_mid_loop_needs_no_new_init(project):
    gate = shlex.quote(str(GATE))
    # This is the command that 0.1's `init` registered for Claude Code.
    registered = (
        f"test -f {gate} && exec /bin/sh {gate} stop claude project {shlex.quote(sys.executable)} "
        """|| echo '{"systemMessage": "wrought-tui has moved or is gone"}'"""
    )
    hook = {"argv": ["sh", "-c", registered], "env": AGENT}
    assert "iteration 2/5" in project.stop(**hook)["reason"]
    project.write("price.txt", "905\n")
    assert "passed" in project.stop(**hook)["reason"]
    assert (project.state["status"], project.state["proof"]) == ("passed", "unchecked")
