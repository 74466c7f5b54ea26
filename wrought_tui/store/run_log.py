"""A capsule's log is masked, written as it arrives, and cut in the middle if it is huge."""

import os
import re
from pathlib import Path
from typing import BinaryIO, Self

from wrought_tui.errors import UserError
from wrought_tui.loop.results import Step
from wrought_tui.system.files import open_no_link
from wrought_tui.system.masking import build_masker

MAX_LOG_BYTES = 100_000_000
_TAIL_KEPT = 1_000_000
_ROOM_FOR_TAILS = 3 * _TAIL_KEPT
_HEAD_READ = 1_000_000
_TAIL_READ = 3_000_000
# The frame around each command's output.
_STEP_OPENING = "\n## {} result\n\n$ {}\n"
_VERDICT = "\nVerdict: "


class RunLog:
    def __init__(self, path: Path, *, is_diff: bool = False, append: bool = False) -> None:
        self.path = path
        self._file = open(path, "a+b" if append else "x+b", buffering=0, opener=open_no_link)  # noqa: SIM115
        self._masker = build_masker(for_diff=is_diff)
        self._size = self._file.tell()
        self._output_start = 0
        self._overflow = bytearray()
        self._dropped = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def say(self, text: str) -> None:
        """Write our own words. What is fed after them is the next command's output."""
        self._write(self._masker.mask_text(text).encode(errors="replace"))
        self._output_start = self._size

    def open_step(self, step: Step, script: str) -> None:
        self.say(_STEP_OPENING.format(step.capitalize(), script))

    def close_step(self, verdict: str) -> None:
        self.say(f"{_VERDICT}{verdict}\n")

    def feed(self, chunk: bytes) -> None:
        if self._size < MAX_LOG_BYTES - _ROOM_FOR_TAILS:
            self._write(self._masker.feed(chunk))
            return
        self._overflow += chunk
        if (excess := len(self._overflow) - _TAIL_KEPT) > 0:
            del self._overflow[:excess]
            self._dropped += excess

    def flush(self) -> None:
        """End a command's output."""
        tail = bytes(self._overflow)
        if self._dropped:
            # Both sides of the cut lose their part of a line, which may be part of a secret.
            self._masker.flush()
            tail = tail[tail.find(b"\n", 0, _TAIL_KEPT // 2) + 1 or _TAIL_KEPT // 2 :]
            self._write(b"\n[wrought-tui: log limit reached; %d bytes cut]\n" % self._dropped)
        self._write(self._masker.feed(tail) + self._masker.flush())
        self._overflow.clear()
        self._dropped = 0

    @property
    def output_is_long(self) -> bool:
        return self._size - self._output_start > _HEAD_READ + _TAIL_READ

    def output(self) -> str:
        """Return the last command's output, or both its ends if it is long."""
        return _read_both_ends(self._file.fileno(), self._output_start, self._size)

    def _write(self, data: bytes) -> None:
        self._size += len(data)
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None


def _read_both_ends(fd: int, start: int, end: int) -> str:
    if end - start <= _HEAD_READ + _TAIL_READ:
        return os.pread(fd, end - start, start).decode("utf-8-sig", "replace")
    head, tail = os.pread(fd, _HEAD_READ, start), os.pread(fd, _TAIL_READ, end - _TAIL_READ)
    whole_lines = head[: head.rfind(b"\n") + 1] + tail[tail.find(b"\n", 0, _HEAD_READ) + 1 :]
    return whole_lines.decode("utf-8-sig", "replace")


def read_command_output(file: BinaryIO) -> str:
    """Return what the engine would read. Of a `run.log`, that is its last command's output."""
    if not file.seekable():
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as spool:
            shutil.copyfileobj(file, spool)
            return read_command_output(spool)
    text = _read_both_ends(file.fileno(), 0, file.seek(0, os.SEEK_END))
    if "\0" in text[:4]:
        raise UserError("The log begins with NUL bytes, as UTF-16 does. Save it as UTF-8.")
    if not text.startswith("## "):
        return text
    output = re.split(
        _STEP_OPENING.replace("$", r"\$").format("(?:Verifier|Regression)", ".*"), text
    )[-1]
    return output.rpartition(_VERDICT)[0] if _VERDICT in output else output
