"""The installed command on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partialmethod

import pytest

from tests.dashboard import scenes
from tests.support import BIN, wait_for
from wrought_tui.dashboard.app import Dashboard
from wrought_tui.loop import events


@contextmanager
def on_a_terminal(root, **variables):
    """Yield what the dashboard has written so far, and a way to type. It must quit on ctrl+c."""
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", **variables}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    child = subprocess.Popen([BIN / "wrought-tui"], cwd=root, env=env, **streams)
    os.close(theirs)
    output = bytearray()

    def drain():
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output.extend(chunk)

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    try:
        wait_for(lambda: b" running \xc2\xb7 wrought-tui\x07" in output, "the title")
        yield output, lambda keys: os.write(ours, keys)
        os.write(ours, b"\x03")
        assert child.wait(60) == 0
        reader.join(60)
    finally:
        child.kill()
        os.close(ours)


def test_title_bell_no_colour_and_keys_typed_ahead(tmp_path):
    scene = scenes.running(tmp_path / "shop", finding_id="F1\x07\x1b]0;owned\x07")
    with on_a_terminal(scene.root, NO_COLOR="1") as (output, press):
        assert b"shop F1 running" in output
        scene.then(events.Pause())
        wait_for(lambda: b"shop F1 paused" in output, "the new title")
        press(b"squit pausing\r")
        wait_for(lambda: b"on its way" in output, "the toast")
    assert scene.project.state["outbox"][-1]["text"].endswith("quit pausing")
    assert re.sub(rb"\x1b\]\d+;[^\x07]*\x07", b"", output).count(b"\x07") == 1
    assert b"owned" not in output
    assert not re.search(rb"[\[;][34]8;[25];", output)


def test_an_interrupt_in_the_editor_leaves_the_dashboard_open(tmp_path):
    scene = scenes.running(tmp_path / "shop")
    editor = "sh -c 'kill -INT $PPID; exit 3'"
    with on_a_terminal(scene.root, EDITOR=editor) as (output, press):
        press(b"o\r")
        wait_for(lambda: b"failed:" in output, "the toast")
        press(b"p")
        wait_for(lambda: scene.project.state["status"] == "paused", "the pause")


def test_two_columns_are_enough(tmp_path):
    with on_a_terminal(scenes.running(tmp_path / "shop").root, COLUMNS="2"):
        pass


def test_a_crash_is_raised_so_that_the_command_logs_it(tmp_path, monkeypatch):
    monkeypatch.setattr(Dashboard, "on_ready", lambda self: 1 / 0)
    monkeypatch.setattr(Dashboard, "run", partialmethod(Dashboard.run, headless=True))
    with pytest.raises(ZeroDivisionError):
        Dashboard([tmp_path]).run_or_raise()
