"""The spool holds checkpoints taken while their store is read-only, as it is in Codex's sandbox.

They wait in the project's private folder until a hook, which runs outside, imports them.
"""

import shutil
from pathlib import Path

from wrought_tui.git.checkpoints.store import point_git_at
from wrought_tui.git.command import run_git
from wrought_tui.system.paths import PRIVATE_FOLDER

SPOOL = PRIVATE_FOLDER / "spool"


def import_objects(root: Path, objects: Path) -> None:
    spool = root / SPOOL
    names = "".join(f"{path.parent.name}{path.name}\n" for path in spool.glob("??/[0-9a-f]*"))
    if names:
        # Through a pack, so that git checks each object instead of trusting its file name.
        source = point_git_at([spool])
        pack = run_git(root, "pack-objects", "--stdout", stdin=names.encode(), variables=source)
        run_git(root, "unpack-objects", stdin=pack, variables=point_git_at([objects]))
    shutil.rmtree(spool, ignore_errors=True)
