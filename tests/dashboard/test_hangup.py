"""A real pseudo-terminal, closed under the installed command."""

import os
import pty
import select
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.dashboard import scenes
from tests.support import BIN, alive, wait_for
from tests.terminal import Terminal

# A session's leader gets a controlling terminal, and so SIGHUP, by opening one.
TAKE_TERMINAL = "os.close(os.open(os.ttyname(0), os.O_RDWR))"
WAYS = {
    "SIGHUP comes": TAKE_TERMINAL,
    "SIGHUP is ignored": f"{TAKE_TERMINAL}; signal.signal(signal.SIGHUP, signal.SIG_IGN)",
    "no signal comes": "pass",
}
TITLE = "wrought-tui\x07"


@contextmanager
def hang_up_after(text, argv, cwd, way):
    """Yield the process once it has drawn the text. Then close its terminal, and see it exit."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 140))
    launcher = f"import os, signal, sys; {WAYS[way]}; os.execv(sys.argv[1], sys.argv[1:])"
    child = subprocess.Popen(
        [sys.executable, "-c", launcher, *argv],
        cwd=cwd,
        env=os.environ | {"TERM": "xterm-256color"},
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    os.close(theirs)
    try:
        with open(ours, "rb", buffering=0) as screen:
            drawn = b""
            while text.encode() not in drawn:
                assert select.select([screen], [], [], 60)[0], drawn
                drawn += screen.read(1 << 16)
            yield psutil.Process(child.pid)
        assert child.wait(60) == 0
    finally:
        child.kill()


@pytest.mark.parametrize("way", WAYS)
def test_the_dashboard_ends_and_changes_nothing(way, tmp_path, home):
    scene = scenes.running(tmp_path / "shop")
    before = scene.project.state
    with hang_up_after(TITLE, [BIN / "wrought-tui"], scene.root, way):
        pass
    assert scene.project.state == before
    assert list(home.rglob("last-error.log")) == []


@pytest.mark.parametrize(
    ("name", "way"),
    [("night", "SIGHUP comes"), ("night", "no signal comes"), ("debug", "SIGHUP is ignored")],
)
def test_a_demo_cleans_up(name, way, tmp_path):
    temp = Path(os.environ["TMPDIR"])
    with hang_up_after("DEMO", [BIN / "wrought-tui", "demo", name], tmp_path, way) as demo:
        family = demo.children(recursive=True)
        assert family
        assert list(temp.iterdir())
    assert [process.pid for process in family if alive(process.pid)] == []
    assert list(temp.iterdir()) == []


def test_a_write_that_fails_before_the_hangup_is_seen_does_not_block_the_exit(tmp_path):
    program = """
from textual.app import App
from wrought_tui.dashboard.hangup import exit_on_hangup

class Chatty(App):
    def on_ready(self):
        self.set_interval(0.001, lambda: self.copy_to_clipboard("x" * 10_000))

app = Chatty()
with exit_on_hangup(app):
    app.run()
"""
    with hang_up_after("]52;", [sys.executable, "-c", program], tmp_path, "no signal comes"):
        pass


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_ends_a_demo_whose_terminal_stays(number, tmp_path):
    with Terminal([BIN / "wrought-tui", "demo", "night"], tmp_path) as terminal:
        terminal.wait_for("DEMO")
        terminal.process.send_signal(number)
        wait_for(terminal.has_ended, "the demo to end")
    assert os.listdir(os.environ["TMPDIR"]) == []


def test_a_hangup_just_after_quitting_leaves_no_process(tmp_path):
    program = """
import os, signal
from textual.app import App
from wrought_tui.dashboard.hangup import exit_on_hangup

class Brief(App):
    def on_ready(self):
        self.exit()

app = Brief()
with exit_on_hangup(app):
    app.run()
os.kill(os.getpid(), signal.SIGHUP)
os.kill(os.getpid(), signal.SIGCONT)
"""
    with Terminal([sys.executable, "-c", program], tmp_path) as terminal:
        wait_for(terminal.has_ended, "the program to end")


def test_sigterm_leaves_the_terminal_as_it_was(project):
    with Terminal([BIN / "wrought-tui"], project.root) as terminal:
        terminal.wait_for("shop")
        assert not terminal.echoes
        terminal.process.terminate()
        wait_for(terminal.has_ended, "the dashboard to end")
        assert (terminal.process.returncode, terminal.echoes) == (0, True)


def test_odd_bytes_and_old_mouse_reports_are_no_keys(project):
    with Terminal([BIN / "wrought-tui"], project.root) as terminal:
        terminal.wait_for("shop")
        # Columns 128 and 81, whose bytes are no UTF-8 and the key that quits. Then Latin-1.
        terminal.press(b"\x1b[M \xa0%\x1b[M#\xa0%\x1b[M q%\x1b[M#q%\xe9?")
        terminal.wait_for("Pause or resume")
        assert not terminal.has_ended()
