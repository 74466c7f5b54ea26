"""Textual dies of a byte that isn't UTF-8, and takes an old mouse report for three keys."""

import codecs
import os
import re
import select
import threading
from contextlib import suppress

from textual.drivers.linux_driver import LinuxDriver

_OLD_REPORT = re.compile(rb"\x1b\[M(...)", re.DOTALL)
_UNFINISHED = re.compile(rb"(?:\x1b\[M.{0,2})?\Z", re.DOTALL)
_OFFSET = 32
_RELEASE = 3


class FilteringDriver(LinuxDriver):
    """Textual reads from a pipe, which gets what the terminal sends in a form that it knows."""

    def run_input_thread(self) -> None:
        terminal, (output, intake), (is_over, end) = self.fileno, os.pipe(), os.pipe()
        relay = threading.Thread(target=_relay, args=(terminal, intake, is_over), daemon=True)
        relay.start()
        self.fileno = output
        try:
            super().run_input_thread()
        finally:
            self.fileno = terminal
            os.close(end)
            os.close(output)
            relay.join()  # Or it could take a key from the editor that opens next.
            os.close(intake)
            os.close(is_over)


def _relay(terminal: int, intake: int, is_over: int) -> None:
    decode, held = codecs.getincrementaldecoder("utf-8")("ignore").decode, b""
    with suppress(OSError):
        while is_over not in select.select([terminal, is_over], [], [])[0]:
            if not (data := os.read(terminal, 4096)):
                return
            data = _OLD_REPORT.sub(_modernize, held + data)
            held = found[0] if (found := _UNFINISHED.search(data)) else b""
            os.write(intake, decode(data.removesuffix(held)).encode())


def _modernize(report: re.Match[bytes]) -> bytes:
    button, column, row = (max(0, byte - _OFFSET) for byte in report[1])
    # An old report doesn't say which button was released.
    code, end = (0, b"m") if button == _RELEASE else (button, b"M")
    return b"\x1b[<%d;%d;%d%b" % (code, column, row, end)
