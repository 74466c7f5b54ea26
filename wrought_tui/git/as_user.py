"""git and gh with the user's identity, signing and hooks."""

import os
import subprocess
import tempfile
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.system.masking import mask
from wrought_tui.text import one_line

# These would point git at another repository or index.
LOCATION_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")


class User:
    """A user keeps the variables of the shell that they typed in, such as its ssh agent."""

    def __init__(self) -> None:
        self._environ = {k: v for k, v in os.environ.items() if k not in LOCATION_VARIABLES}

    def run(self, folder: Path, *argv: str, stdin: str = "", unstoppable: bool = False) -> str:
        """Return the output. An `unstoppable` command goes on to its end, even if we are killed."""
        # A file, since a pipe would break when we end, and a hook's daemon would hold one open.
        with tempfile.TemporaryFile() as output:
            try:
                process = subprocess.Popen(
                    argv,
                    cwd=folder,
                    env=self._environ,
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
                process.communicate(stdin.encode(errors="replace"))
            output.seek(0)
            text = mask(output.read().decode(errors="replace").strip())
        if process.returncode:
            raise UserError(one_line(text[-600:], 600) or f"{argv[0]} exited {process.returncode}")
        return text
