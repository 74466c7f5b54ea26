"""A repository's checkpoints lie in the user's state folder, where no push or `git gc` meets them.

`objects/` is a git object folder, which holds each kept tree whole. `loops/LOOP/NAME` names a tree.
The repository knows its store by an id, which its worktrees share and which moves with it.
"""

import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from wrought_tui.errors import UserError
from wrought_tui.git.command import run_git
from wrought_tui.system.faults import describe_error
from wrought_tui.system.files import write_atomically
from wrought_tui.system.locks import lock_folder
from wrought_tui.system.paths import state_folder

OLD_REFS = "refs/wrought/"
"""0.1 and 0.2 kept checkpoints here."""
SAVED_REFS = f"{OLD_REFS}saved/"
"""Tasks' work, which stays in the repository."""
KEPT_LOOPS = 20
KEPT_DAYS = 30
_DAY = 24 * 3600
_ID_FILE = "info/wrought-checkpoints"
_PATIENCE = 120


def point_git_at(folders: list[Path]) -> dict[str, str]:
    """Return the variables that make git write objects to the first folder, and read them all."""
    quoted = ('"' + re.sub(r'["\\]', r"\\\g<0>", str(folder)) + '"' for folder in folders[1:])
    return {
        "GIT_OBJECT_DIRECTORY": str(folders[0]),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": ":".join(quoted),
    }


class CheckpointStore(NamedTuple):
    folder: Path
    top: Path
    users_objects: Path

    @classmethod
    def find(cls, top: Path, users_objects: Path) -> Self | None:
        with suppress(OSError, ValueError):
            name = (users_objects.parent / _ID_FILE).read_text().strip()
            if name.isalnum():
                return cls(state_folder() / "checkpoints" / name, top, users_objects)
        return None

    @classmethod
    def make(cls, top: Path, users_objects: Path) -> Self | None:
        """Return the store, ready to be written, or None if a sandbox forbids that."""
        with suppress(OSError):
            (stores := state_folder() / "checkpoints").mkdir(0o700, parents=True, exist_ok=True)
            if not cls.find(top, users_objects) and os.access(stores, os.W_OK):
                with lock_folder(stores, _PATIENCE):  # Workers start together.
                    if not cls.find(top, users_objects):
                        name = os.urandom(8).hex()
                        write_atomically(users_objects.parent / _ID_FILE, f"{name}\n".encode())
            if store := cls.find(top, users_objects):
                (store.objects / "pack").mkdir(parents=True, exist_ok=True)
                return store if os.access(store.objects, os.W_OK) else None
        return None

    @property
    def objects(self) -> Path:
        return self.folder / "objects"

    def locate(self, loop_id: str, name: str) -> Path:
        parts = (re.sub(r"[^A-Za-z0-9_-]", "-", part) for part in (loop_id, name))
        return self.folder.joinpath("loops", *parts)

    def locate_listing(self, tree: str) -> Path | None:
        return self.folder / "listings" / tree if tree.isalnum() else None

    def keep(self, tree: str, loop_id: str, name: str) -> None:
        latest = self.folder / "latest"
        with self._lock():
            if not (whole := latest.read_text() if latest.exists() else ""):
                self._move_old_refs()
            if tree != whole:
                self._copy(tree, whole)
                write_atomically(latest, tree.encode(), sync=False)
            write_atomically(self.locate(loop_id, name), tree.encode(), sync=False)

    def prune(self) -> list[str]:
        """Drop the loops that are both old and not among the newest, and return their ids."""
        with self._lock():
            self._move_old_refs()
            used = {p.parent: p.stat().st_mtime for p in sorted(self._list(), key=os.path.getmtime)}
            newest_first = sorted(used, key=used.__getitem__, reverse=True)
            old = [n for n in newest_first[KEPT_LOOPS:] if used[n] < time.time() - KEPT_DAYS * _DAY]
            for loop in old:
                shutil.rmtree(loop)
            for listing in self._list_idle("listings/[!.]*"):
                listing.unlink()
            if old:
                self._repack()
        return [loop.name for loop in old]

    @contextmanager
    def _lock(self) -> Iterator[None]:
        try:
            with lock_folder(self.folder, _PATIENCE) as held:
                if not held:
                    raise UserError(f"{self.folder} stays locked.")
                yield
        except OSError as error:
            raise UserError(describe_error(error)) from None

    def _list(self) -> Iterator[Path]:
        return self.folder.glob("loops/*/[!.]*")

    def _list_idle(self, pattern: str) -> list[Path]:
        """A snapshot that is not kept yet may need any file that git has touched of late."""
        return [p for p in self.folder.glob(pattern) if p.stat().st_mtime < time.time() - _DAY]

    def _copy(self, tree: str, whole: str) -> None:
        """Copy what `whole` lacks, also from the repository, which may drop it after an amend."""
        if not whole:
            self._pack([tree])
            return
        # As loose objects, since each further pack slows every git command.
        pack = self._run_packer([tree, f"^{whole}"], "--stdout")
        run_git(
            self.top, "unpack-objects", "-q", stdin=pack, variables=point_git_at([self.objects])
        )

    def _pack(self, trees: Iterable[str]) -> str:
        return self._run_packer(trees, str(self.objects / "pack/pack")).decode()

    def _run_packer(self, trees: Iterable[str], target: str) -> bytes:
        # A partial clone lacks the files outside its sparse checkout.
        options = ("-q", "--revs", "--missing=allow-any", "--window=0", "--compression=1")
        return run_git(
            self.top,
            *("pack-objects", *options, target),
            stdin="".join(f"{tree}\n" for tree in trees if tree).encode(),
            variables=point_git_at([self.objects, self.users_objects]),
        )

    def _repack(self) -> None:
        fresh = self._pack({path.read_text() for path in (*self._list(), self.folder / "latest")})
        for pack in self._list_idle("objects/pack/*.pack"):
            if pack.stem.removeprefix("pack-") not in fresh:
                for part in sorted(pack.parent.glob(f"{pack.stem}.*")):
                    part.unlink()
        for loose in self._list_idle("objects/??/*"):
            loose.unlink()

    def _move_old_refs(self) -> None:
        form = "--format=%(refname) %(tree) %(creatordate:unix)"
        listing = os.fsdecode(run_git(self.top, "for-each-ref", form, OLD_REFS))
        found = re.findall(rf"(?m)^({OLD_REFS}(?!saved/)([^/ ]+)/([^/ ]+)) (\w+) (\d+)$", listing)
        if not found:
            return
        deletions = os.fsencode("".join(f"delete {ref}\n" for ref, *_ in found))
        with suppress(UserError):  # They open where they are, and the next start tries again.
            self._pack(tree for *_, tree, _ in found)
            for _, loop_id, name, tree, date in found:
                moment = int(date) * 10**9
                write_atomically(self.locate(loop_id, name), tree.encode(), mtime_ns=moment)
            run_git(self.top, "update-ref", "--no-deref", "--stdin", stdin=deletions)
