"""The spool holds checkpoints taken while `.git` is read-only, as it is in Codex's sandbox.

They wait in the project's private folder until a hook, which runs outside, imports them.
"""

import os
import shutil
from pathlib import Path

from wrought_tui.git.command import run_git
from wrought_tui.system.paths import PRIVATE_FOLDER

SPOOL = PRIVATE_FOLDER / "spool"


def find_variables(root: Path, objects: Path) -> dict[str, str]:
    """Return what makes git use the spool, or {} if there is none or `objects` is writable."""
    if os.access(objects, os.W_OK) or not os.path.isdir(root / SPOOL):
        return {}
    return {
        "GIT_OBJECT_DIRECTORY": str(root / SPOOL),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(objects),
    }


def import_objects(root: Path) -> None:
    spool = root / SPOOL
    names = "".join(f"{path.parent.name}{path.name}\n" for path in spool.glob("??/[0-9a-f]*"))
    if names:
        # Through a pack, so that git checks each object instead of trusting its file name.
        source = {"GIT_OBJECT_DIRECTORY": str(spool)}
        pack = run_git(root, "pack-objects", "--stdout", stdin=names.encode(), variables=source)
        run_git(root, "unpack-objects", stdin=pack)
    shutil.rmtree(spool, ignore_errors=True)
