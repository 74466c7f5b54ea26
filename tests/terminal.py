"""A program on a real pseudo-terminal."""

import os
import pty
import re
import select
import subprocess
import termios
import time
from contextlib import suppress
from pathlib import Path

ESCAPES = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")


class Terminal:
    def __init__(self, argv, cwd, env=None, lines=40):
        self._keyboard, screen = pty.openpty()
        termios.tcsetwinsize(screen, (lines, 140))
        self._unread = b""
        self.began = time.perf_counter()
        self.process = subprocess.Popen(
            argv,
            cwd=cwd,
            env={"TERM": "xterm-256color", **os.environ, **(env or {})},
            stdin=screen,
            stdout=screen,
            stderr=screen,
            start_new_session=True,
        )
        os.close(screen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._keyboard)

    def press(self, keys):
        os.write(self._keyboard, os.fsencode(keys))

    def shows(self, text, seconds):
        """Whether it is drawn, from now or since the last text that was, within the time."""
        deadline = time.monotonic() + seconds
        while text.encode() not in ESCAPES.sub(b"", self._unread):
            left = deadline - time.monotonic()
            if left <= 0 or not select.select([self._keyboard], [], [], left)[0]:
                return False
            self._unread = self._unread[-100_000:] + os.read(self._keyboard, 1 << 16)
        self._unread = b""
        return True

    def forget(self):
        self._unread = b""

    def wait_for(self, text):
        assert self.shows(text, 60), ESCAPES.sub(b"", self._unread).decode(errors="replace")

    def idle(self, seconds):
        self.shows("\0", seconds)

    def has_ended(self):
        # A program whose output nobody reads may never get to its end.
        with suppress(OSError):
            self.idle(0.05)
        return self.process.poll() is not None

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self._keyboard)[3] & termios.ECHO)

    @property
    def peak_megabytes(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) * 1024 / 1e6
