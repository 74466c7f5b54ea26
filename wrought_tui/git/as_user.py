"""git and gh with the user's identity, signing and hooks."""

import os
import subprocess
import tempfile
import termios
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line

# These would point git at another repository or index.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
NO_EDITOR = dict.fromkeys(
    ("GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GH_EDITOR", "EDITOR", "VISUAL"), "true"
)


class User:
    """A user keeps the variables of the shell that they typed in, such as its ssh agent."""

    def __init__(self) -> None:
        self._environ = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}

    def run(
        self,
        folder: Path,
        *argv: str,
        stdin: str = "",
        unstoppable: bool = False,
        variables: dict[str, str] | None = None,
        limit: float = 600,
    ) -> str:
        """Return the output. It may ask for a passphrase on our terminal, for `limit` seconds.

        An `unstoppable` command has no terminal, and goes on even if we are killed.
        """
        # A file, since a pipe would break when we end, and a hook's daemon would hold one open.
        with tempfile.TemporaryFile() as output, _keep_terminal_modes():
            try:
                process = subprocess.Popen(
                    argv,
                    cwd=folder,
                    env=self._environ | NO_EDITOR | (variables or {}),
                    stdin=subprocess.PIPE,
                    stdout=output,
                    stderr=output,
                    start_new_session=unstoppable,
                )
            except OSError as error:
                raise UserError(
                    f"{argv[0]} can't be started: {error.strerror}. Install it."
                ) from None
            with process:
                try:
                    process.communicate(stdin.encode(errors="replace"), limit)
                except subprocess.TimeoutExpired:
                    _end_tree(process.pid)
                    raise UserError(
                        f"{argv[0]} was ended after {limit:g} s. It hung, or waited "
                        "for input such as a passphrase. Unlock your key, and try again."
                    ) from None
            output.seek(0)
            text = mask(output.read().decode(errors="replace").strip())
        if process.returncode:
            raise UserError(one_line(text[-600:], 600) or f"{argv[0]} exited {process.returncode}")
        return text


@contextmanager
def _keep_terminal_modes() -> Iterator[None]:
    """A prompt that is ended would leave the echo off."""
    with ExitStack() as stack:
        modes = None
        with suppress(OSError, termios.error):
            terminal = stack.enter_context(open("/dev/tty", "rb", buffering=0))
            modes = termios.tcgetattr(terminal)
        try:
            yield
        except UserError:
            with suppress(OSError, termios.error):
                if modes and os.tcgetpgrp(terminal.fileno()) == os.getpgrp():
                    termios.tcsetattr(terminal, termios.TCSANOW, modes)
            raise


def _end_tree(pid: int) -> None:
    """It shares our process group, for the terminal's sake. SIGTERM lets git drop its locks."""
    import psutil

    with suppress(psutil.Error):
        processes = [top := psutil.Process(pid), *top.children(recursive=True)]
        for end in (psutil.Process.terminate, psutil.Process.kill):
            for process in processes:
                with suppress(psutil.Error):
                    end(process)
            processes = psutil.wait_procs(processes, timeout=1)[1]
