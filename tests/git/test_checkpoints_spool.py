import os
import subprocess

from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.git.checkpoints.spool import SPOOL


def test_a_checkpoint_taken_while_git_is_read_only_is_there_afterwards(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    (tmp_path / "total.py").write_text("before\n")
    git_files = set((tmp_path / ".git").rglob("*"))
    with monkeypatch.context() as sandbox:
        sandbox.setattr(os, "access", lambda _, mode: mode != os.W_OK)
        inside = Checkpoints.open(tmp_path)
        start = inside.snapshot().tree
        inside.keep(start, "loop", "start")
    assert set((tmp_path / ".git").rglob("*")) == git_files

    (tmp_path / "total.py").write_text("after\n")
    outside = Checkpoints.open(tmp_path)
    assert b"-before\n+after" in b"".join(outside.diff(start, outside.snapshot().tree))
    assert not (tmp_path / SPOOL).exists()
