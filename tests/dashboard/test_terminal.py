"""The installed command, on a real pseudo-terminal."""

import os
import pty
import re
import subprocess
import threading
from contextlib import suppress

from tests.dashboard import scenes
from tests.support import BIN, wait_for
from wrought_tui.loop import events


def test_title_bell_no_colour_and_keys_typed_ahead(tmp_path):
    scene = scenes.running(tmp_path / "shop", finding_id="F1\x07\x1b]0;owned\x07")
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm-256color", "NO_COLOR": "1", "COLUMNS": "80", "LINES": "24"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    child = subprocess.Popen([BIN / "wrought-tui"], cwd=scene.root, env=env, **streams)
    os.close(theirs)
    output = bytearray()

    def drain():
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output.extend(chunk)

    reader = threading.Thread(target=drain, daemon=True)
    reader.start()
    try:
        wait_for(lambda: b"shop F1 running \xc2\xb7 wrought-tui\x07" in output, "the title")
        scene.then(events.Pause())
        wait_for(lambda: b"shop F1 paused" in output, "the new title")
        os.write(ours, b"squit pausing\r")
        wait_for(lambda: b"on its way" in output, "the toast")
        os.write(ours, b"\x03")
        assert child.wait(60) == 0
        reader.join(60)
    finally:
        child.kill()
        os.close(ours)
    assert scene.project.state["outbox"][-1]["text"].endswith("quit pausing")
    assert re.sub(rb"\x1b\]\d+;[^\x07]*\x07", b"", output).count(b"\x07") == 1
    assert b"owned" not in output
    assert not re.search(rb"[\[;][34]8;[25];", output)
