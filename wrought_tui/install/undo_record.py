"""What `init` found in the settings, so that `--remove` can put it back."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from wrought_tui.clients.fields import Fields, table
from wrought_tui.errors import UserError
from wrought_tui.install import hooks
from wrought_tui.install.settings import SettingsFile
from wrought_tui.system import files, paths


class SettingsEdit(BaseModel):
    """What `init` did to one settings file."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: Path
    original: bytes | None
    variables: dict[str, str] = {}
    """We added these variables to `env`."""
    displaced: list[dict[str, Any]] = []
    """The entries of wrought's stop hook, which ours replaced."""

    def undo(self, now: SettingsFile, stop_event: str) -> None:
        """Restore the file byte for byte or, if others edited it since, remove only our part."""
        fields = _remove_variables(hooks.remove_entries(now.fields, hooks.is_ours), self.variables)
        with suppress(UserError):  # The original may be in an encoding that is not read.
            original = SettingsFile.parse(self.path, self.original).fields
            original = hooks.remove_entries(original, self.displaced.__contains__)
            if _prune(fields) == _prune(original):
                now.write(self.original)
                return
        for entry in self.displaced:
            if entry not in hooks.list_entries(fields, stop_event):
                fields = hooks.add_entry(fields, stop_event, entry)
        now.save(fields)


class UndoRecord(BaseModel):
    changes: list[SettingsEdit] = []

    @classmethod
    def load(cls, target: Path) -> "UndoRecord":
        try:
            return cls.model_validate_json(files.read_limited(locate_record(target)) or "{}")
        except ValidationError:
            return cls()

    def track(self, settings: SettingsFile) -> SettingsEdit:
        if all(change.path != settings.path for change in self.changes):
            self.changes.append(SettingsEdit(path=settings.path, original=settings.original))
        return next(change for change in self.changes if change.path == settings.path)

    def save(self, target: Path) -> None:
        # Settings may hold API keys.
        files.write_atomically(locate_record(target), self.model_dump_json().encode(), mode=0o600)


def locate_record(target: Path) -> Path:
    """Return the record's path. It is outside the project, so that no clone can supply one."""
    name = hashlib.sha256(os.fsencode(target)).hexdigest()[:16]
    return paths.state_folder() / "receipts" / f"{name}.json"


def _remove_variables(fields: Fields, variables: Mapping[str, str]) -> dict[str, Any]:
    if not variables:
        return dict(fields)
    env = {k: v for k, v in table(fields, "env").items() if (k, v) not in variables.items()}
    return {**fields, "env": env} if env else {k: fields[k] for k in fields if k != "env"}


def _prune(fields: Fields) -> dict[str, Any]:
    """Drop the empty tables and lists that adding and removing our entries may drop."""
    events = {event: groups for event, groups in table(fields, "hooks").items() if groups}
    return {**fields, "hooks": events, "env": table(fields, "env")}
