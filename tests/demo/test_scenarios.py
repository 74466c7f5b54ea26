import os
import time

import psutil
import pytest

from tests.support import BIN, Project, alive, wait_for
from tests.terminal import Terminal
from wrought_tui.demo.shop import TRACKER
from wrought_tui.demo.stage import stage_demo
from wrought_tui.views.status import read_project


def loop_when(root, condition):
    def matching():
        time.sleep(0.1)  # Reading without a pause would take a core from the demo.
        return next((view.loop for view in read_project(root).loops if condition(view.loop)), None)

    return wait_for(matching, "the demo's loop")


def test_the_main_demo_has_a_shortcut_refused_and_ends_proven_after_approval(monkeypatch):
    monkeypatch.setenv("CLAUDECODE", "1")
    with stage_demo("rca-fix", pace=0) as root:
        stuck = loop_when(root, lambda loop: loop.escalation.audit)
        assert stuck.status == "redline"
        assert [row.failed for row in stuck.history] == [2, 1, 1, 1, 1]
        assert [row.outcome for row in stuck.history] == ["fail", "fail", "fail", "refused", "fail"]

        Project(root, git=False).cli("approve", "--oracle-checked", "--model", "scripted")
        done = loop_when(root, lambda loop: loop.closing_note)
        assert (done.status, done.current_iteration, done.warnings) == ("passed", 6, ())
        assert done.proof == "proven"
        assert [check.result for check in done.last_run.proof.checks] == ["held"] * 4
        assert "**Stage**: Implementing" in (root / TRACKER).read_text()
    assert not root.parent.exists()
    assert os.environ["CLAUDECODE"] == "1"


@pytest.mark.parametrize(
    ("preset", "outcomes"),
    [
        ("implement", ["fail", "pass"]),
        ("test-fix", ["fail", "refused", "pass"]),
        ("debug", ["fail", "pass"]),
        ("investigate", ["fail", "fail", "pass"]),
    ],
)
def test_each_other_demo_passes_by_itself(preset, outcomes):
    with stage_demo(preset, pace=0) as root:
        done = loop_when(root, lambda loop: loop.closing_note)
    assert (done.status, done.warnings) == ("passed", ())
    assert done.proof == (None if preset == "investigate" else "proven")
    assert [row.outcome for row in done.history] == outcomes


def test_leaving_during_a_run_leaves_no_process_and_no_file():
    already_running = set(psutil.Process().children(recursive=True))
    with stage_demo("rca-fix", pace=50) as root:
        wait_for((root / "docs/capsules/F1/baseline/run.log").exists)
        family = set(psutil.Process().children(recursive=True)) - already_running
    wait_for(lambda: not any(alive(process.pid) for process in family), "the processes to end")
    assert family
    assert not root.parent.exists()


def test_the_command_opens_on_the_single_loop_and_then_points_to_the_night(tmp_path):
    with Terminal([BIN / "wrought-tui", "demo"], tmp_path) as terminal:
        terminal.wait_for("rca-fix")
        terminal.press("q")
        terminal.wait_for("wrought-tui demo night")
        wait_for(terminal.has_ended, "the demo to end")
        assert terminal.process.returncode == 0
