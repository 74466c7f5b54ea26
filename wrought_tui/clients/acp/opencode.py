"""Left alone, opencode asks for nothing. These variables make it ask, and keep the user's rules."""

import json
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from wrought_tui.clients.fields import Fields, parse_object, strip_comments
from wrought_tui.system.files import read_limited

_ASKING = ("edit", "bash", "webfetch", "websearch")
_NAMES = ("opencode.json", "opencode.jsonc")


def build_variables(project: Path) -> dict[str, str]:
    """One that the user has exported stays."""
    rules = [rule for path in _list_configs(project) for rule in _list_rules(path)]
    # A new key comes last, and so wins. A subagent's requests never reach us, so it would hang.
    permission = {f"{tool}*": _ask_first(tool, rules) for tool in _ASKING} | {"task*": "deny"}
    values = {
        "OPENCODE_PERMISSION": permission,
        # A denial would end its turn.
        "OPENCODE_CONFIG_CONTENT": {"experimental": {"continue_loop_on_deny": True}},
    }
    return {name: os.getenv(name) or json.dumps(value) for name, value in values.items()}


def _ask_first(tool: str, rules: list[tuple[str, str, object]]) -> Fields:
    """The last pattern that fits decides. Only a rule that allows everything is left out."""
    table: dict[str, object] = {"*": "ask"}
    for key, pattern, action in rules:
        if fnmatchcase(tool, key) and (pattern, action) != ("*", "allow"):
            table.pop(pattern, None)
            table[pattern] = action
    return table


def _list_rules(path: Path) -> Iterator[tuple[str, str, object]]:
    data = re.sub(rb",(?=\s*[]}])", b"", strip_comments(read_limited(path) or b""))
    given = parse_object(data).get("permission", {})
    for key, rule in _expand(given).items():
        yield from ((key, pattern, action) for pattern, action in _expand(rule).items())


def _expand(rule: object) -> Fields:
    return rule if isinstance(rule, dict) else {"*": rule}


def _list_configs(project: Path) -> Iterator[Path]:
    """Lowest rank first. Not the worktree's, which the agent could edit."""
    own = Path(os.getenv("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode")
    yield from (own / name for name in ("config.json", *_NAMES))
    yield from map(Path, filter(None, [os.getenv("OPENCODE_CONFIG")]))
    upwards = [project, *project.parents]
    depth = next((n for n, folder in enumerate(upwards) if os.path.exists(folder / ".git")), 0)
    inside = upwards[depth::-1]
    folders = [*inside, *(folder / ".opencode" for folder in (*inside, Path.home()))]
    folders += map(Path, filter(None, [os.getenv("OPENCODE_CONFIG_DIR"), "/etc/opencode"]))
    yield from (folder / name for folder in folders for name in _NAMES)
