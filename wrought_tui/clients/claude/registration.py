"""This module says how our hooks are registered with Claude Code."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from wrought_tui.clients.claude import installed
from wrought_tui.clients.events import EventKind
from wrought_tui.clients.fields import Fields, table
from wrought_tui.clients.registration import Setup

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
    variables = MappingProxyType({BLOCK_CAP: "50"})
    next_step = (
        "Start `claude` here and trust the folder. "
        "A session that is already running needs a restart before it can be woken."
    )

    def settings_file(self, root: Path | None) -> Path:
        return self.own_folder(root) / ("settings.local.json" if root else self.settings_name)

    def settings_files(self, root: Path) -> list[Path]:
        return installed.settings_files(root)

    def other_skill_file(self, root: Path | None, name: str) -> Path:
        return self.own_folder(root) / "commands" / f"{name}.md"

    def build_entry(self, event_kind: EventKind | None, command: str) -> dict[str, Any]:
        return super().build_entry(event_kind, command) | EXTRA_FIELDS.get(event_kind, {})

    def find_plugins(self, root: Path) -> dict[str, Path]:
        return installed.find_plugins(root)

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
