"""Where our hooks go in Claude Code's settings, and what else is installed there."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

from wrought_tui.clients.events import EventKind
from wrought_tui.clients.fields import Fields, parse_object, rows, table, text
from wrought_tui.clients.registration import Setup, find_main_checkout

BLOCK_CAP = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"
DEFAULT_BLOCK_CAP = 8
BLOCKS_NEEDED = 12
"""An investigation blocks for ten cycles, for one message before them and for the closing note."""
WAKE_SUMMARY = "wrought-tui: the loop goes on"

EXTRA_FIELDS: dict[EventKind | None, dict[str, Any]] = {
    # Shown on the spinner, and to the model in place of the command.
    EventKind.STOP: {"statusMessage": "wrought-tui"},
    EventKind.WAKE: {
        "asyncRewake": True,
        "rewakeSummary": WAKE_SUMMARY,
        "rewakeMessage": "The wrought-tui loop in this session goes on:",
    },
}


class ClaudeSetup(Setup):
    folder = ".claude"
    folder_variable = "CLAUDE_CONFIG_DIR"
    settings_name = "settings.json"
    watch_events = ("SessionStart", "CwdChanged")
    variables: ClassVar = {BLOCK_CAP: "50"}
    next_step = (
        "Start `claude` here and trust the folder. "
        "A session that is already running needs a restart before it can be woken."
    )

    def settings_file(self, root: Path | None) -> Path:
        return self.own_folder(root) / ("settings.local.json" if root else self.settings_name)

    def find_hooks_root(self, root: Path) -> Path:
        return find_main_checkout(root) if os.path.isfile(root / ".git") else root

    def settings_files(self, root: Path) -> list[Path]:
        local = map(self.settings_file, dict.fromkeys((root, self.find_hooks_root(root))))
        return [self.settings_file(None), root / ".claude/settings.json", *local]

    def other_skill_file(self, root: Path | None, name: str) -> Path:
        return self.own_folder(root) / "commands" / f"{name}.md"

    def build_entry(self, event_kind: EventKind | None, command: str) -> dict[str, Any]:
        return super().build_entry(event_kind, command) | EXTRA_FIELDS.get(event_kind, {})

    def find_plugins(self, root: Path) -> dict[str, Path]:
        enabled: dict[str, object] = {}
        for path in self.settings_files(root):
            enabled |= table(_read_json(path), "enabledPlugins")
        listing = _read_json(self.own_folder(None) / "plugins/installed_plugins.json")
        return {
            name: Path(text(install, "installPath"))
            for name, is_enabled in enabled.items()
            for install in rows(table(listing, "plugins"), name)
            if is_enabled and text(install, "installPath")
        }

    def has_cook_hook(self, root: Path) -> bool:
        """Return whether another Stop hook acts on the cook markers in ~/.claude/cooking."""
        sources = [(path, root) for path in self.settings_files(root)]
        sources += [(at / "hooks/hooks.json", at) for at in self.find_plugins(root).values()]
        return any(
            _reads_markers(word, folder)
            for path, folder in sources
            for group in rows(table(_read_json(path), "hooks"), "Stop")
            for entry in rows(group, "hooks")
            for word in _split_foreign_command(text(entry, "command"))
        )

    def find_faults(self, root: Path, settings: Mapping[Path, Fields]) -> Iterator[str]:
        switches = [path for path, fields in settings.items() if "disableAllHooks" in fields]
        if switches and settings[switches[-1]]["disableAllHooks"]:
            yield f"All hooks are disabled in {switches[-1]}. Remove disableAllHooks there."
        cap = os.environ.get(BLOCK_CAP, str(DEFAULT_BLOCK_CAP))
        place = self.settings_file(root)
        for path, fields in settings.items():
            if BLOCK_CAP in table(fields, "env"):
                cap, place = str(fields["env"][BLOCK_CAP]), path
        if not cap.isdecimal() or 0 < int(cap) < BLOCKS_NEEDED:
            yield (
                f"The block cap is {cap}: after that many blocks with no tool call, Claude Code "
                f'lets the agent stop. Set "env": {{"{BLOCK_CAP}": "50"}} in {place}.'
            )


def _split_foreign_command(command: str) -> list[str]:
    """Return the command's words, or none for our own gate, which reads the markers too."""
    try:
        return [] if "hooks/gate.sh" in command else shlex.split(command)
    except ValueError:
        return []


def _reads_markers(word: str, folder: Path) -> bool:
    if re.search(r"\bcook(ing)?\b", "/".join(Path(word).parts[-2:])):
        return True
    # A script of any name counts if it reads the markers.
    places = {"CLAUDE_PROJECT_DIR": folder, "CLAUDE_PLUGIN_ROOT": folder, "HOME": Path.home()}
    for variable, place in places.items():
        word = word.replace(f"${{{variable}}}", str(place)).replace(f"${variable}", str(place))
    return b".claude/cooking" in _read_bytes(folder / os.path.expanduser(word))


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size < 10_000_000 else b""
    except (OSError, ValueError):
        return b""


def _read_json(path: Path) -> Fields:
    return parse_object(_read_bytes(path))
