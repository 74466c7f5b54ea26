"""Each task has a temporary folder of its own, also for its agent and where nothing is confined."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.store.layout import digest
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.files import remove_tree


@contextmanager
def provide_temp_folder(files: TaskFiles) -> Iterator[Path]:
    """What `setup` puts there stays until the task ends. The path is short enough for a socket."""
    folder = Path(tempfile.gettempdir(), f"wrought-{digest(bytes(files.folder))[:8]}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    status = folder.lstat()
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    if not is_ours:
        folder = Path(tempfile.mkdtemp(prefix="wrought-"))
    try:
        yield folder
    finally:
        with suppress(OSError, UserError):
            if not is_ours or files.read().finished:
                remove_tree(folder)
            else:
                folder.rmdir()
