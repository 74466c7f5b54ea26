"""Where a client keeps hooks and skills, and what it wants written there."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from wrought_tui.clients.events import EventKind
from wrought_tui.clients.fields import Fields

STOP_TIMEOUT = 86_400
"""Seconds. A stop must outlast the verifier and the wait, and `start` refuses more."""
OTHER_TIMEOUT = 30


class Setup:
    """In each method, a `root` of None means the user's own settings."""

    folder: str
    settings_name: str
    next_step: str
    """What the user must still do after `init`."""
    folder_variable = ""
    """Moves the user's folder."""
    timeout_units_per_second = 1
    default_timeout = 600
    allows_comments = False
    watch_events: tuple[str, ...] = ()
    """Events at which the gate names the wake files, without Python."""
    variables: Mapping[str, str] = MappingProxyType({})
    """For the `env` of the settings, unless the user has set them."""

    def own_folder(self, root: Path | None) -> Path:
        if root:
            return root / self.folder
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.folder)

    def settings_file(self, root: Path | None) -> Path:
        """The one that `init` writes."""
        return self.own_folder(root) / self.settings_name

    def settings_files(self, root: Path) -> list[Path]:
        """All that the client reads in this project, weakest first."""
        return [self.settings_file(None), self.settings_file(root)]

    def skill_file(self, root: Path | None, name: str) -> Path:
        """The one that `init` writes."""
        return self.own_folder(root) / "skills" / name / "SKILL.md"

    def skill_files(self, root: Path | None, name: str) -> list[Path]:
        """All that would claim this name."""
        return [
            path
            for base in {root, None}
            for path in (self.skill_file(base, name), self.other_skill_file(base, name))
        ]

    def other_skill_file(self, root: Path | None, name: str) -> Path:
        return (root or Path.home()) / ".agents/skills" / name / "SKILL.md"

    def entry(self, moment: EventKind | None, command: str) -> dict[str, Any]:
        """`moment` is None for one of the `watch_events`."""
        seconds = STOP_TIMEOUT if moment is EventKind.STOP else OTHER_TIMEOUT
        timeout = seconds * self.timeout_units_per_second
        return {"type": "command", "command": command, "timeout": timeout}

    def plugins(self, root: Path) -> dict[str, Path]:
        """The folder of each plugin that is enabled here, by name."""
        return {}

    def troubles(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        """What keeps registered hooks from working, each with its remedy."""
        yield from ()
