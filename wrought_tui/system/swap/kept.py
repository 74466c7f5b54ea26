"""Copies of what a swap would have lost, and the notes that tell the user of them."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from wrought_tui.system.files import write_atomically
from wrought_tui.system.paths import project_state_folder
from wrought_tui.system.swap.plans import FileState, holds_data
from wrought_tui.text import strip_controls


class KeptFile(NamedTuple):
    """This file changed while it was swapped."""

    path: str
    before: str = ""
    changed: str = ""
    was_staged: bool = False
    """False means that the swap had removed it, and something made it anew."""
    fate: Literal["replaced", "stays", "ignored", "as before"] = "replaced"
    digest: str = ""
    """That of the changed form."""
    mode: int = 0
    """That of the earlier form, if there was one."""

    def describe(self) -> str:
        opening = f"{self.path} changed while it held older text"
        if self.fate == "ignored":
            where = f"Earlier copies are in {self.before}." if self.before else "Too big to copy."
            return f"Ignored files changed while the old code ran: {self.path}. {where}"
        if self.fate == "stays":
            before = f" Its earlier form is at {self.before}." if self.before else ""
            return f"{opening}, and stays as it was saved.{before}"
        before = f"Its earlier form is back, and also at {self.before}. " if self.before else ""
        return f"{opening}. {before}The changed form is {self.changed}."


def keep_copy(root: Path, path: str, state: FileState | None, form: str) -> str:
    """Return where the copy lies, or "" if there is nothing to copy."""
    if not (state and holds_data(state)):
        return ""
    copy = project_state_folder(root) / "kept" / state.digest[-12:] / form / path
    write_atomically(copy, state.data, mode=0o600)
    return str(copy)


def add_note(root: Path, kept: KeptFile) -> None:
    with _find_notes(root).open("a") as notes:
        notes.write(f"\n{json.dumps(kept)}\n")


def list_kept_files(root: Path) -> list[KeptFile]:
    """Return the notes that nobody has been told of, the oldest first."""
    kept = []
    with suppress(OSError):
        for line in _find_notes(root).read_text().splitlines():
            with suppress(ValueError, TypeError):  # A kill may have cut a line.
                kept.append(KeptFile(*json.loads(line)))
    return kept


def select_latest(notes: list[KeptFile]) -> list[KeptFile]:
    """Return the notes that are worth telling. Of two about one change, the later holds."""
    latest = {(k.path, k.before, k.digest): k for k in notes if k.fate != "as before"}
    return list(latest.values())


def take_kept_files(root: Path) -> list[str]:
    """Describe the files that were kept since this was last asked."""
    if notes := list_kept_files(root):
        with suppress(OSError):  # In a sandbox, they are told again later.
            _find_notes(root).unlink()
    return [strip_controls(kept.describe()) for kept in select_latest(notes)]


def _find_notes(root: Path) -> Path:
    return project_state_folder(root) / "kept.jsonl"
