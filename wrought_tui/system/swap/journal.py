"""The journal holds the user's files while others stand in their place."""

import base64
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence.change.test_files import LOCK_FILES
from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import PRIVATE_FOLDER, list_parents, project_state_folder
from wrought_tui.system.swap import index_lock
from wrought_tui.system.swap.kept import KeptFile, add_note, keep_copy
from wrought_tui.system.swap.plans import (
    FileState,
    Plan,
    apply_plan,
    complete_plan,
    holds_data,
    is_folder,
    is_same_file,
    read_state,
)
from wrought_tui.system.swap.renames import DRAFT

MAX_FILES = 2000
MAX_BYTES = 200_000_000


def find_journal(root: Path) -> Path:
    return project_state_folder(root) / "journal.json"


def write_journal(root: Path, plan: Plan, *, limited: bool = True) -> Plan:
    """Save what the plan would replace. Return the plan, with what stands in its way added."""
    plan = complete_plan(root, plan)
    if limited and len(plan) > MAX_FILES:
        raise UserError(f"over {MAX_FILES:,} files would have to be swapped")
    size, entries = 0, {}
    for path, staged in plan.items():
        with suppress(OSError):
            size += (root / path).lstat().st_size + len(staged.data if staged else b"")
        if limited and size > MAX_BYTES:
            raise UserError(f"over {MAX_BYTES // 1_000_000} MB would have to be swapped")
        present = read_state(root, path)
        saved = present and [present.mode, base64.b64encode(present.data).decode()]
        entries[path] = {"saved": saved, "staged": staged and staged.digest}
    if shutil.disk_usage(root).free < 2 * size:
        raise UserError("the project's disk is too full to swap files safely")
    write_atomically(find_journal(root), json.dumps(entries).encode(), mode=0o600)
    return plan


@contextmanager
def stage(root: Path, plan: Plan) -> Iterator[None]:
    """Carry out a plan that `write_journal` returned, and put the files back afterwards."""
    try:
        saved, _ = _read_journal(root)
        _hold_originals(root, saved)
        if path := apply_plan(root, plan, saved, {}, sync=False):
            add_note(root, KeptFile(path, fate="as before"))  # So that the check is run again.
            raise UserError(f"{path} has just changed")
        yield
    finally:
        put_back(root)


def put_back(root: Path, *, force: bool = False) -> None:
    """Restore the journal's files, if there is a journal. The caller holds the folder's lock.

    `force` also replaces those that have changed since, and keeps a copy of them.
    """
    journal = find_journal(root)
    if not journal.exists():
        return
    try:
        saved, staged = _read_journal(root)
        for folder in {os.path.dirname(path) for path in saved}:
            if read_state(root, draft := os.path.join(folder, DRAFT)):
                (root / draft).unlink()
        while _restore(root, complete_plan(root, saved, prune=False), staged, force=force):
            pass  # A file was saved at that very moment.
        shutil.rmtree(_find_holding_folder(root), ignore_errors=True)
    except (OSError, ValueError) as error:
        raise UserError(
            f"The swapped files can't be put back: {error}. They are safe in "
            f"{journal}. Free some space or mend the permissions, then try again."
        ) from None
    index_lock.release(root)
    journal.unlink()


def _restore(root: Path, plan: Plan, staged: dict[str, str | None], *, force: bool) -> str:
    links = _name_links(root, (path for path in plan if holds_data(plan[path])))
    held = {path: link for path, link in links.items() if os.path.lexists(link)}
    present = {path: read_state(root, path) for path in plan}
    wanted = dict(plan)
    for path, state in present.items():
        is_back = path in held and is_same_file(root / path, held[path])
        if is_back or not _is_foreign(path, state, staged.get(path)):
            continue
        assert state
        before = read_state(held[path].parent, held[path].name) if path in held else plan[path]
        kept = KeptFile(path, was_staged=bool(staged.get(path)), digest=state.digest)
        if before and before.digest == state.digest:
            if path in held:
                add_note(root, kept._replace(fate="as before"))
        elif force or _must_give_way(path, plan):
            _keep_both(root, kept, before, state)
        else:
            copy = keep_copy(root, path, before, "before")
            add_note(
                root, kept._replace(before=copy, fate="stays", mode=before.mode if before else 0)
            )
            del wanted[path]
    return apply_plan(root, wanted, present, held, sync=True)


def _is_foreign(path: str, state: FileState | None, staged: str | None) -> bool:
    return (
        bool(state and holds_data(state) and state.digest != staged) and "__pycache__/" not in path
    )


def _must_give_way(path: str, plan: Plan) -> bool:
    """A lock file is the verifier's own doing. A file and a folder can't share a path."""
    return (
        os.path.basename(path) in LOCK_FILES
        or bool(plan[path] and not holds_data(plan[path]))
        or any(holds_data(plan.get(parent)) for parent in list_parents(path))
    )


def _keep_both(root: Path, kept: KeptFile, before: FileState | None, changed: FileState) -> None:
    kept = kept._replace(
        before=keep_copy(root, kept.path, before, "before"),
        changed=keep_copy(root, kept.path, changed, "changed"),
        fate="replaced",
    )
    if os.path.basename(kept.path) not in LOCK_FILES:  # Those are worth no remark.
        add_note(root, kept)


def restore_earlier(root: Path, kept: KeptFile) -> None:
    """Put back a file that had stayed, once its change is known to be the verifier's own."""
    before = FileState(kept.mode, Path(kept.before).read_bytes()) if kept.before else None
    if (state := read_state(root, kept.path)) and state.digest == kept.digest:
        _keep_both(root, kept, before, state)
        apply_plan(root, {kept.path: before}, {kept.path: state}, {}, sync=True)


@contextmanager
def replace_files(root: Path, plan: Plan, undo_file: Path) -> Iterator[None]:
    """Carry out a plan for good, after the block. A kill before the end takes all of it back."""
    plan = write_journal(root, plan, limited=False)
    try:
        write_atomically(undo_file, find_journal(root).read_bytes(), mode=0o600)
        yield
        saved, staged = _read_journal(root)
        present = {path: read_state(root, path) for path in plan}
        for path, state in present.items():  # An editor may have saved meanwhile.
            if state and state != saved[path] and _is_foreign(path, state, staged[path]):
                _keep_both(root, KeptFile(path), None, state)
        if path := apply_plan(root, plan, present, {}, sync=True):
            raise UserError(f"{path} has just changed, so nothing was restored. Try again.")
        find_journal(root).unlink()
    finally:
        put_back(root)


def undo(root: Path, undo_file: Path) -> list[str]:
    """Take back what `replace_files` did, and return those paths. A kill only delays it."""
    journal = undo_file.read_bytes()
    write_atomically(find_journal(root), journal, mode=0o600)
    put_back(root, force=True)
    return [path for path in json.loads(journal) if not is_folder(root / path)]


def _read_journal(root: Path) -> tuple[Plan, dict[str, str | None]]:
    """Return the user's files, and the digests of what was staged in their place."""
    entries = json.loads(find_journal(root).read_bytes())
    saved = {path: _decode(entry["saved"]) for path, entry in entries.items()}
    return saved, {path: entry["staged"] for path, entry in entries.items()}


def _find_holding_folder(root: Path) -> Path:
    """A hard link must lie on the project's own file system."""
    for folder in (project_state_folder(root), root / ".git", root / PRIVATE_FOLDER):
        with suppress(OSError):
            if folder.is_dir() and folder.stat().st_dev == root.stat().st_dev:
                return folder / "wrought-held"
    return project_state_folder(root) / "wrought-held"


def _name_links(root: Path, paths: Iterable[str]) -> dict[str, Path]:
    folder = _find_holding_folder(root)
    return {path: folder / hashlib.sha256(os.fsencode(path)).hexdigest() for path in paths}


def _hold_originals(root: Path, saved: Plan) -> None:
    shutil.rmtree(_find_holding_folder(root), ignore_errors=True)
    for path, link in _name_links(root, (p for p in saved if holds_data(saved[p]))).items():
        with suppress(OSError):  # The journal then stands in for it.
            link.parent.mkdir(mode=0o700, exist_ok=True)
            os.link(root / path, link, follow_symlinks=False)


def _decode(saved: tuple[int, str] | None) -> FileState | None:
    return FileState(saved[0], base64.b64decode(saved[1])) if saved else None
