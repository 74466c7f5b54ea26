"""Commands that only look write nothing: in the project, in git or at home."""

import os
import time

import pytest

from tests.runner.night import Night, check, fix
from tests.support import BIN, wait_for
from tests.terminal import Terminal
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.system.locks import is_locked


def read_everything(*folders):
    paths = [path for folder in folders for path in folder.rglob("*")]
    return {
        path: (path.is_file() and path.read_bytes(), path.lstat().st_mtime_ns) for path in paths
    }


def disturb(folder):
    (folder / "NOTES").write_text("Untracked.\n")
    (folder / "README").write_text("Edited.\n")
    # Git would like to note in its index that this file is as it was.
    os.utime(folder / "other.py", (time.time() - 100,) * 2)


def look(project, *task):
    project.cli("status")
    project.cli("status", "--json")
    # In a task's worktree any edit counts, as it does for `land`.
    project.cli("status", "--check", "--proven", code=1 if task else 0)
    assert "vat.py" in project.cli("report", *task)
    project.cli("doctor")
    with Terminal([BIN / "wrought-tui"], project.root) as terminal:
        terminal.wait_for("Mended vat.")
        terminal.press("3")
        terminal.wait_for('"good"')
        terminal.press("q")
        wait_for(terminal.has_ended, "the dashboard's end")
        assert terminal.process.wait(60) == 0


@pytest.fixture
def night(tmp_path):
    night = Night(tmp_path / "shop")
    night.write("other.py", "other = 1\n")
    night.add("vat")
    night.cli("init")
    return night


def test_looking_at_a_loop(night, home):
    night.start(check("vat"))
    night.spawn(["sh", "-c", fix("vat")]).communicate()
    night.stop("Mended vat.")
    night.stop("Mended vat.")
    disturb(night.root)
    before = read_everything(night.root, home)
    look(night)
    assert read_everything(night.root, home) == before

    night.write("vat.py", "Edited.\n")
    before = read_everything(night.root, home)
    assert "changed since: vat.py" in night.cli("status", "--check", "--proven", code=1)
    assert read_everything(night.root, home) == before


def test_looking_at_a_task(night, home):
    night.run()
    wait_for(lambda: not any(map(is_locked, home.rglob("*.lock"))), "the worker's end")
    disturb(night.root)
    disturb(next(home.glob(".local/state/wrought-tui/worktrees/*/vat")))
    before = read_everything(night.root, home)
    look(night, "--loop", "vat")
    assert read_everything(night.root, home) == before


def test_looking_into_a_repository_that_is_read_only(night, monkeypatch):
    before = read_everything(night.root)
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert Checkpoints.open(night.root).list_edits("HEAD", ["vat.py"]) == []
    assert read_everything(night.root) == before


def test_edits_are_found_without_a_snapshot(night):
    for name in ("same", "edited", "deleted", "made executable"):
        night.write(f"app/{name}", "1\n")
    checkpoints = Checkpoints.open(night.root / "app")
    tree = checkpoints.snapshot().tree
    night.write("app/edited", "2\n")
    night.write("app/added", "2\n")
    (night.root / "app/deleted").unlink()
    (night.root / "app/made executable").chmod(0o755)
    changed = ["added", "deleted", "edited", "made executable"]
    assert checkpoints.list_edits(tree, {"same", "never there", *changed}) == changed
