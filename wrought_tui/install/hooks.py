"""Our entries in a client's `hooks` table."""

import json
import os
import re
import shlex
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from wrought_tui.clients.client import Client
from wrought_tui.clients.events import EventKind
from wrought_tui.clients.fields import Fields, rows, table, text
from wrought_tui.errors import UserError
from wrought_tui.system import files, paths

GATE_KINDS = {
    EventKind.STOP: "stop",
    EventKind.PROMPT: "prompt",
    EventKind.BEFORE_TOOL: "tool",
    EventKind.AFTER_TOOL: "tool",
}
MOVED = "wrought-tui has moved or is gone, so no loop is verified. Run wrought-tui init again."
_OURS = re.compile(r"""/gate\.sh['"]? [\w-]+ \w+ (project|user|plugin)\b|\bwrought-tui-hook\b""")


def build_entries(client: Client, registration: str) -> dict[str, dict[str, Any]]:
    """Return our entry for each of the client's events. hooks/hooks.json holds the plugin's."""
    arguments = [client.name, registration]
    if registration == "plugin":
        gate = '"${CLAUDE_PLUGIN_ROOT}/hooks/gate.sh"'
    else:
        gate = shlex.quote(str(paths.gate_path()))
        arguments.append(sys.executable)

    def build(event_kind: EventKind | None, kind: str) -> dict[str, Any]:
        # The shell's own status for a missing script would read as a block.
        run = f"exec /bin/sh {gate} {kind} {shlex.join(arguments)}"
        notice = shlex.quote(json.dumps({"systemMessage": MOVED}))
        otherwise = f"echo {notice}" if event_kind is EventKind.STOP else "true"
        return client.setup.build_entry(event_kind, f"test -f {gate} && {run} || {otherwise}")

    return {
        **{event: build(m, GATE_KINDS.get(m, "other")) for event, m in client.events.items()},
        **{event: build(None, f"watch-{event}") for event in client.setup.watch_events},
    }


def find_recorded_paths(entry: Fields) -> list[Path]:
    """Return the paths of the gate and the interpreter that one of our entries names."""
    try:
        words = shlex.split(text(entry, "command"))
    except ValueError:
        return []
    return [Path(w) for w in dict.fromkeys(words) if w.startswith("/") and w != "/bin/sh"]


def stop_event(client: Client) -> str:
    return client.event_name(EventKind.STOP)


def list_entries(fields: Fields, event: str) -> Iterator[Fields]:
    for group in rows(table(fields, "hooks"), event):
        yield from rows(group, "hooks")


def is_ours(entry: Fields) -> bool:
    command = text(entry, "command")
    return bool(_OURS.search(command)) or str(paths.gate_path()) in command


def is_wrought_hook(entry: Fields, root: Path) -> bool:
    """Return whether this is wrought's hook. Others have a stop-hook.sh too, so read the script."""
    command = text(entry, "command")
    if "stop-hook.sh" not in command:
        return False
    try:
        script = next(word for word in shlex.split(command) if "stop-hook.sh" in word)
        script = re.sub(r"\$\{?CLAUDE_PROJECT_DIR\}?", ".", script)
        source = files.read_foreign_text(root / os.path.expanduser(os.path.expandvars(script)))
    except (ValueError, StopIteration, UserError):
        return False
    return paths.STATE_FILE.name in source


def add_ours(fields: Fields, wanted: Mapping[str, Fields]) -> dict[str, Any]:
    # Codex remembers its user's approval by position, so entries that are right stay put.
    if all(list(filter(is_ours, list_entries(fields, e))) == [wanted[e]] for e in wanted):
        return dict(fields)
    changed = remove_entries(fields, is_ours)
    for event, entry in wanted.items():
        changed = add_entry(changed, event, entry)
    return changed


def add_entry(fields: Fields, event: str, entry: Fields) -> dict[str, Any]:
    hooks = table(fields, "hooks")
    return {**fields, "hooks": {**hooks, event: [*(hooks.get(event) or []), {"hooks": [entry]}]}}


def remove_entries(fields: Fields, unwanted: Callable[[Fields], bool]) -> dict[str, Any]:
    """Remove the unwanted entries, and any group, event or table that this leaves empty."""
    hooks = dict(table(fields, "hooks"))
    for event, groups in table(fields, "hooks").items():
        if not any(map(unwanted, list_entries(fields, event))):
            continue
        hooks[event] = [kept for group in groups for kept in _filter_group(group, unwanted)]
        if not hooks[event]:
            del hooks[event]
    if hooks == table(fields, "hooks"):
        return dict(fields)
    return {**fields, "hooks": hooks} if hooks else {k: fields[k] for k in fields if k != "hooks"}


def _filter_group(group: Any, unwanted: Callable[[Fields], bool]) -> list[Any]:
    going = list(filter(unwanted, rows(group, "hooks"))) if isinstance(group, dict) else []
    if not going:
        return [group]
    staying = [entry for entry in group["hooks"] if entry not in going]
    return [{**group, "hooks": staying}] if staying else []
