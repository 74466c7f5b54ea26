"""Where a client keeps hooks and skills, and what to write there."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from wrought_tui.clients.events import EventKind
from wrought_tui.clients.fields import Fields

STOP_TIMEOUT = 86_400
"""A stop must outlast the verifier and the wait, so `start` refuses more seconds than this."""
OTHER_TIMEOUT = 30


class Setup:
    """A `Setup` describes one client's settings. A `root` of None means the user's own."""

    folder: str
    settings_name: str
    next_step: str
    """What is left to do after `init`."""
    folder_variable = ""
    """This environment variable, if set, overrides the user's folder."""
    timeout_units_per_second = 1
    default_timeout = 600
    allows_comments = False
    needs_own_folder = False
    """If true, a linked worktree gets the main checkout's hooks only if it has `folder` too."""
    watch_events: tuple[str, ...] = ()
    """At these events the gate tells the client which wake files to watch."""
    variables: ClassVar[Mapping[str, str]] = {}
    """`init` adds these to the `env` of the settings, unless the user has set them."""

    def own_folder(self, root: Path | None) -> Path:
        if root:
            return root / self.folder
        return Path(os.environ.get(self.folder_variable) or Path.home() / self.folder)

    def settings_file(self, root: Path | None) -> Path:
        """Return the settings file that `init` writes."""
        return self.own_folder(root) / self.settings_name

    def find_hooks_root(self, root: Path) -> Path:
        """Return the folder whose hooks serve this one, which may be in the main checkout."""
        return root

    def settings_files(self, root: Path) -> list[Path]:
        """Return every settings file that the client reads here, lowest priority first."""
        return [self.settings_file(None), self.settings_file(self.find_hooks_root(root))]

    def skill_file(self, root: Path | None, name: str) -> Path:
        """Return the skill file that `init` writes."""
        return self.own_folder(root) / "skills" / name / "SKILL.md"

    def skill_files(self, root: Path | None, name: str) -> list[Path]:
        """Return every path at which a skill of this name could be installed."""
        locators = (self.skill_file, self.other_skill_file)
        return [locate(base, name) for base in {root, None} for locate in locators]

    def other_skill_file(self, root: Path | None, name: str) -> Path:
        return (root or Path.home()) / ".agents/skills" / name / "SKILL.md"

    def build_entry(self, event_kind: EventKind | None, command: str) -> dict[str, Any]:
        """Return one hook entry. `event_kind` is None for one of the `watch_events`."""
        seconds = STOP_TIMEOUT if event_kind is EventKind.STOP else OTHER_TIMEOUT
        timeout = seconds * self.timeout_units_per_second
        return {"type": "command", "command": command, "timeout": timeout}

    def find_plugins(self, root: Path) -> dict[str, Path]:
        """Return the folder of each plugin that is enabled here, by name."""
        return {}

    def has_skill(self, root: Path, name: str) -> bool:
        places = (f"skills/{name}/SKILL.md", f"commands/{name}.md")
        in_plugins = (at / place for at in self.find_plugins(root).values() for place in places)
        return any(map(os.path.isfile, (*self.skill_files(root, name), *in_plugins)))

    def has_cook_hook(self, root: Path) -> bool:
        return False

    def find_faults(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        """Yield each thing that keeps registered hooks from working, with its remedy."""
        yield from ()


def find_main_checkout(root: Path) -> Path:
    """Return the same folder in the main checkout, or `root` if there is no other."""
    top = next((at for at in (root, *root.parents) if os.path.lexists(at / ".git")), root)
    try:
        private = top / _read_line(top / ".git").removeprefix("gitdir: ")
        shared = (private / _read_line(private / "commondir")).resolve()
    except (OSError, ValueError):
        return root
    # The worktrees of a bare repository have no main checkout.
    return shared.parent / root.relative_to(top) if shared.name == ".git" else root


def _read_line(path: Path) -> str:
    return os.fsdecode(path.read_bytes()).rstrip("\r\n")
