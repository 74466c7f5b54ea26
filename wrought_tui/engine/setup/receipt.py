"""What `init` found in the settings, so that `init --remove` can put it back."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from wrought_tui.clients.fields import Fields, table
from wrought_tui.engine.setup import hooks
from wrought_tui.engine.setup.settings import Settings
from wrought_tui.project import files, locations


class Change(BaseModel):
    """To one settings file."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    path: Path
    original: bytes | None
    variables: dict[str, str] = {}
    """Those that we added to `env`."""
    displaced: list[dict[str, Any]] = []
    """wrought's stop hook, which ours replaced."""

    def undo(self, now: Settings, stop_event: str) -> None:
        """To the byte if nobody else has edited the file since, else keeping their edits."""
        fields = _without_variables(hooks.without(now.fields, hooks.is_ours), self.variables)
        original = Settings.parse(self.path, self.original).fields
        if _pruned(fields) == _pruned(hooks.without(original, self.displaced.__contains__)):
            now.write(self.original)
            return
        for entry in self.displaced:
            if entry not in hooks.registered(fields, stop_event):
                fields = hooks.with_entry(fields, stop_event, entry)
        now.save(fields)


class Receipt(BaseModel):
    changes: list[Change] = []

    @classmethod
    def load(cls, target: Path) -> "Receipt":
        try:
            return cls.model_validate_json(files.read_limited(_place(target)) or "{}")
        except ValidationError:
            return cls()

    def change_to(self, settings: Settings) -> Change:
        if all(change.path != settings.path for change in self.changes):
            self.changes.append(Change(path=settings.path, original=settings.original))
        return next(change for change in self.changes if change.path == settings.path)

    def save(self, target: Path) -> None:
        # Settings may hold API keys.
        files.replace(_place(target), self.model_dump_json().encode(), mode=0o600)

    @staticmethod
    def discard(target: Path) -> None:
        _place(target).unlink(missing_ok=True)


def _place(target: Path) -> Path:
    """Outside the project, where no clone can supply one."""
    name = hashlib.sha256(os.fsencode(target)).hexdigest()[:16]
    return locations.state_folder() / "receipts" / f"{name}.json"


def _without_variables(fields: Fields, variables: Mapping[str, str]) -> dict[str, Any]:
    if not variables:
        return dict(fields)
    env = {k: v for k, v in table(fields, "env").items() if (k, v) not in variables.items()}
    return {**fields, "env": env} if env else {k: fields[k] for k in fields if k != "env"}


def _pruned(fields: Fields) -> dict[str, Any]:
    """Without the empty tables and lists that adding and removing our entries may drop."""
    events = {event: groups for event, groups in table(fields, "hooks").items() if groups}
    return {**fields, "hooks": events, "env": table(fields, "env")}
