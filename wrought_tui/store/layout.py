"""A loop's files are the private state, the public state file and the gate's flags."""

import fnmatch
import hashlib
import json
import os
import shutil
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.loop.state import Loop
from wrought_tui.store.schema import dump_loop
from wrought_tui.system.files import MAX_FILE_BYTES, encode_json, write_atomically
from wrought_tui.system.locks import RunLock, state_lock
from wrought_tui.system.paths import (
    CAPSULES,
    PRIVATE_FOLDER,
    STATE_FILE,
    WAKE_FILE,
    project_state_folder,
    state_folder,
    worktrees_folder,
)

# Some shells compare whole seconds, and an edit must look newer than the copy even to them.
_BACKDATE_NS = 2_000_000_000
_SPARE_FLAG = "checkout-"
_CONFINED = "confined"


def digest(data: bytes | None) -> str:
    return "none" if data is None else hashlib.sha256(data).hexdigest()[:16]


def investigations_folder(root: Path) -> Path:
    return state_folder() / "investigations" / digest(bytes(root))


def flags_folder() -> Path:
    return state_folder() / "flags"


class Store(NamedTuple):
    root: Path
    investigation: str = ""
    """Its loop id. An investigation keeps everything in the user's state folder."""

    @classmethod
    def investigations(cls, root: Path) -> list["Store"]:
        found = investigations_folder(root).glob("*/state/loop.json")
        return [cls(root, path.parent.parent.name) for path in found]

    @classmethod
    def open_investigations(cls, folders: list[Path]) -> list["Store"]:
        """Return those that concern a session in one of these folders."""
        stores = []
        for flag in sorted(flags_folder().glob("*.open")):
            with suppress(OSError, IndexError):
                root = Path(flag.read_text(errors="surrogateescape").split("\n")[1])
                is_near = any(folder.is_relative_to(root) for folder in folders)
                if is_near and not flag.name.startswith(_SPARE_FLAG):
                    stores.append(cls(root, flag.stem))
        return stores

    @property
    def private(self) -> Path:
        if self.investigation:
            return investigations_folder(self.root) / self.investigation / "state"
        # A task's commands are kept where its agent doesn't work.
        if self.is_task or self._shares_claude_folder():
            return project_state_folder(self.root) / "state"
        return self.refuge if self._is_stashed() else self.root / PRIVATE_FOLDER

    @property
    def is_outside_project(self) -> bool:
        """Then no clone or archive can have brought the private state."""
        return self.private != self.root / PRIVATE_FOLDER

    @property
    def refuge(self) -> Path:
        """The state lies here while git's stash holds its files, which a pop must find absent."""
        return project_state_folder(self.root) / "stashed"

    def _is_stashed(self) -> bool:
        return os.path.isdir(f"{project_state_folder(self.root)}/stashed") and self._lacks_files()

    def _lacks_files(self) -> bool:
        names = STATE_FILE, PRIVATE_FOLDER / "loop.json"
        return not any(os.path.lexists(self.root / name) for name in names)

    def _follow_stash(self) -> None:
        if self.investigation or not (self._lacks_files() and self.spare_state.exists()):
            return
        with suppress(OSError):
            if queries.is_stashed(self.root, STATE_FILE):
                self.refuge.mkdir(exist_ok=True)
            else:
                shutil.rmtree(self.refuge)

    @property
    def is_task(self) -> bool:
        return str(self.root).startswith(f"{worktrees_folder()}/")

    def _shares_claude_folder(self) -> bool:
        """Worktree scripts link `.claude` to another checkout's, whose loop is not ours."""
        if not os.path.islink(f"{self.root}/.claude"):
            return False
        link = self.root / STATE_FILE.parent
        try:
            owner = json.loads((self.root / PRIVATE_FOLDER / "loop.json").read_bytes())["loop"]
        except (OSError, ValueError, LookupError, TypeError):
            owner = None
        if isinstance(owner, dict) and owner.get("checkout"):
            return bool(owner["checkout"] != str(self.root))
        return (
            os.path.lexists(link.resolve().parent / ".git") and link.resolve().parent != self.root
        )

    @property
    def spare_state(self) -> Path:
        """This copy lies outside the working tree, where `git clean` can't reach it."""
        return project_state_folder(self.root) / "loop.json"

    @property
    def is_confined(self) -> bool:
        """A confined agent can edit the state files, so the last stop's finding lies elsewhere."""
        return os.path.exists(project_state_folder(self.root) / _CONFINED)

    def mark_confined(self, is_confined: bool) -> None:
        mark = project_state_folder(self.root) / _CONFINED
        with suppress(OSError):
            if is_confined:
                _write_if_changed(mark, b"")
            else:
                mark.unlink()

    @property
    def private_state(self) -> Path:
        return self.private / "loop.json"

    @property
    def public_state(self) -> Path | None:
        has_none = self.investigation or self._shares_claude_folder() or self._is_stashed()
        return None if has_none else self.root / STATE_FILE

    def capsules(self, loop: Loop) -> Path:
        if self.investigation:
            return self.private.parent
        return self.root / CAPSULES / loop.capsule_name

    def locked(self, *, writing: bool) -> AbstractContextManager[None]:
        if writing:
            self._follow_stash()
        if writing and self.private.is_symlink():
            raise UserError(
                f"{self.private} is a symbolic link, which may lead anywhere. Remove it."
            )
        if writing and not (self.private / ".gitignore").exists():
            write_atomically(self.private / ".gitignore", b"*\n")
        return state_lock(self.private / "state.lock", writing=writing)

    def folder_id(self) -> str:
        """Return an id of this folder that no clone or archive can copy."""
        try:
            lock = (self.private / "state.lock").lstat()
        except OSError:
            return os.urandom(8).hex()
        return f"{lock.st_ino}-{lock.st_mtime_ns}"

    def run_lock(self, loop: Loop) -> RunLock:
        """Return the lock of the loop's latest activity."""
        return RunLock(self.private / f"run-{loop.loop_id}-{loop.activities}.lock")

    def public_state_is_newer(self) -> bool:
        try:
            copied = self.private_state.stat().st_mtime_ns
            return self.public_state is not None and self.public_state.stat().st_mtime_ns > copied
        except OSError:
            return False

    def write(self, loop: Loop, *, replaces: str) -> None:
        """Write both state files. `replaces` is the digest of the public one as it stands.

        After a crash between the two writes, it tells a file that lags from an edited one.
        """
        state = dump_loop(loop)
        copy = encode_json({"birthplace": self.folder_id(), "replaces": replaces, "loop": state})
        if len(copy) > MAX_FILE_BYTES:
            path = self.public_state or self.private_state
            raise UserError(f"{path} would be over 10 MB. Remove its largest key.")
        flags = self._flags(loop)
        # Raised before the write and lowered after it: a crash may cost a Python start, no more.
        for flag, content in flags.items():
            if content is not None:
                _write_if_changed(flag, content)
        moment = time.time_ns() - _BACKDATE_NS
        write_atomically(self.private_state, copy, mtime_ns=moment)
        if self.public_state:
            write_atomically(self.public_state, encode_json(state), mtime_ns=moment)
        if not (self.investigation or loop.task):
            self._write_spare(loop, copy)
        self.remove_stale_files(loop)

    def _write_spare(self, loop: Loop, copy: bytes) -> None:
        """Keep a copy and flags in the user's folder. A sandbox may forbid it until a hook runs."""
        with suppress(OSError):
            write_atomically(self.spare_state, copy, mode=0o600, sync=False)
            if self.public_state:
                shutil.rmtree(self.refuge, ignore_errors=True)
            for flag, content in self._flags(loop).items():
                spare = flags_folder() / f"{_SPARE_FLAG}{digest(bytes(self.root))}.{flag.name}"
                if content and (flag.name == "open" or not self.public_state):
                    _write_if_changed(spare, content)
                else:
                    spare.unlink(missing_ok=True)

    def remove_stale_files(self, loop: Loop) -> None:
        """Remove the flags and the run locks that this loop has no use for."""
        for flag, content in self._flags(loop).items():
            if content is None:
                flag.unlink(missing_ok=True)
        in_use = self.run_lock(loop).path.name if loop.activity else ""
        for name in fnmatch.filter(os.listdir(private := self.private), "run-*.lock"):
            if name != in_use:
                (private / name).unlink(missing_ok=True)

    def _flags(self, loop: Loop) -> dict[Path, bytes | None]:
        """A flag holds the project, and the session if it concerns only one."""
        if loop.task:
            return {}
        urgent = loop.active and (loop.delivery.holds("steer") or loop.session.waiting)
        at_tools = loop.delivery.halt_owed or urgent
        owner = loop.session.id or ""
        wanted = {
            "open": ("" if loop.active else owner) if loop.needs_hooks else None,
            "tool": owner if at_tools and (owner or loop.session.waiting) else None,
        }
        return {
            self._flag(name): None if line is None else os.fsencode(f"{line}\n{self.root}\n")
            for name, line in wanted.items()
        }

    def _flag(self, name: str) -> Path:
        if self.investigation:
            return flags_folder() / f"{self.investigation}.{name}"
        return self.private / name

    def wake_clients(self) -> None:
        """Make every watching client look whether a message waits for it.

        A client that began before `.claude/wrought/` existed watches only the user's file.
        """
        stamp = b"%d\n" % time.time_ns()
        if self.public_state:
            write_atomically(self.root / WAKE_FILE, stamp)
        with suppress(OSError):
            write_atomically(state_folder() / "wake", stamp)

    def damaged_path(self, path: Path) -> Path:
        """Return where a file that can't be read is kept for inspection."""
        status = path.lstat()
        return self.private / "damaged" / f"{status.st_mtime_ns}-{status.st_ino}-{path.name}"

    def set_aside(self, path: Path) -> Path:
        kept = self.damaged_path(path)
        kept.parent.mkdir(exist_ok=True)
        return path.rename(kept)


def _write_if_changed(path: Path, content: bytes) -> None:
    with suppress(OSError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)
