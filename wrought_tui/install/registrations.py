"""The hooks that one client's settings and plugins already hold."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.client import Client
from wrought_tui.clients.fields import Fields, table
from wrought_tui.clients.registration import find_main_checkout
from wrought_tui.clients.registry import CLIENTS, DEFAULT_CLIENT
from wrought_tui.errors import UserError
from wrought_tui.install import hooks
from wrought_tui.install.settings import SettingsFile


class Registration(NamedTuple):
    path: Path
    fields: Fields
    stop: Fields
    """Our entry for the stop event."""
    plugin_folder: Path | None = None


class ClientSettings:
    def __init__(self, client: Client, root: Path, *, only: Path | None = None) -> None:
        self.client, self.root = client, root
        self.unreadable: list[str] = []
        paths = [only] if only else dict.fromkeys(client.setup.settings_files(root))
        self.settings = {path: self._read(path) for path in paths}
        self._plugins = client.setup.find_plugins(root)

    def _read(self, path: Path) -> Fields:
        try:
            return SettingsFile.read(path, comments=self.client.setup.allows_comments).fields
        except UserError as error:
            self.unreadable.append(str(error))
            return {}

    def _list_stop_hooks(self, fields: Fields) -> Iterator[Fields]:
        return hooks.list_entries(fields, hooks.stop_event(self.client))

    def _find_plugin_folders(self, name: str) -> dict[str, Path]:
        return {key: at for key, at in self._plugins.items() if key.partition("@")[0] == name}

    def find_registrations(self) -> list[Registration]:
        sources: list[tuple[Path, Fields, Path | None]]
        sources = [(path, fields, None) for path, fields in self.settings.items()]
        for folder in self._find_plugin_folders("wrought-tui").values():
            path = folder / "hooks/hooks.json"
            sources.append((path, self._read(path), folder))
        return [
            Registration(path, fields, entry, folder)
            for path, fields, folder in sources
            for entry in filter(hooks.is_ours, self._list_stop_hooks(fields))
        ]

    def find_wrought_hooks(self) -> dict[Path, list[Fields]]:
        found = {
            path: [e for e in self._list_stop_hooks(fields) if hooks.is_wrought_hook(e, self.root)]
            for path, fields in self.settings.items()
        }
        return {path: entries for path, entries in found.items() if entries}

    def warn_of_wrought_plugin(self) -> Iterator[str]:
        for name in self._find_plugin_folders("wrought"):
            yield (
                f"The plugin {name} brings wrought's own Stop hook, so each stop would run the "
                f"verifier twice. Run `{self.client.name} plugin disable {name}`."
            )

    def sets_variable(self, name: str) -> bool:
        return name in os.environ or any(name in table(f, "env") for f in self.settings.values())

    def explain_missing_hooks(self) -> str:
        """Return why this worktree misses hooks that the repository has, or "" if it doesn't."""
        client, setup, root = self.client, self.client.setup, self.root
        init = f"`wrought-tui init --client {client.name}`"
        main = find_main_checkout(root)
        if main == root:
            return ""
        if found := {registration.path for registration in self.find_registrations()}:
            own = setup.own_folder(root)
            if setup.needs_own_folder and found == {setup.settings_file(main)} and not own.is_dir():
                return (
                    f"{client.title} runs the main checkout's hooks only in a worktree that has a "
                    f"{setup.folder} folder, and {root} has none. Run {init} here."
                )
        elif has_our_hooks(client, root):
            return (
                f"{client.title} ignores {setup.settings_file(root)}: in a worktree it reads "
                f"{setup.settings_file(main)}. Run {init} here, which writes that file."
            )
        elif has_our_hooks(client, main):
            return (
                f"{client.title} doesn't read the main checkout's hooks in {root}. Run {init} "
                "here, or add --user to serve every worktree."
            )
        return ""


def read_settings(root: Path, client_name: str | None = None) -> list[ClientSettings]:
    """Return the settings of the named client, or else of every client."""
    return [ClientSettings(c, root) for name, c in CLIENTS.items() if client_name in (None, name)]


def has_our_hooks(client: Client, scope: Path | None) -> bool:
    """Return whether the file that `init` writes for this folder, or the user, has our hooks."""
    with contextlib.suppress(UserError):
        fields = SettingsFile.read(client.setup.settings_file(scope)).fields
        return hooks.remove_entries(fields, hooks.is_ours) != fields
    return False


def warn_of_missing_hooks(root: Path, client_name: str | None = None) -> list[str]:
    """Return what keeps the named client, or else any client, from running our hooks here."""
    candidates = read_settings(root, client_name)
    gaps = [gap for settings in candidates if (gap := settings.explain_missing_hooks())]
    if gaps or any(settings.find_registrations() for settings in candidates):
        return gaps
    flag = "" if client_name in (None, DEFAULT_CLIENT) else f" --client {client_name}"
    return [f"No hook seems to be registered here. `wrought-tui init{flag}` does that."]


def is_registered(root: Path) -> bool:
    return any(settings.find_registrations() for settings in read_settings(root))
