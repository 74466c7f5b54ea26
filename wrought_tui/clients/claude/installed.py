"""This module finds what else is installed in Claude Code: plugins, skills and hooks."""

import os
import re
import shlex
from pathlib import Path

from wrought_tui.clients.fields import Fields, parse_object, rows, table, text


def user_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def settings_files(root: Path) -> list[Path]:
    """Return the settings files that apply to the project, lowest priority first."""
    project = root / ".claude"
    return [
        user_folder() / "settings.json",
        project / "settings.json",
        project / "settings.local.json",
    ]


def find_plugins(root: Path) -> dict[str, Path]:
    """Return the folder of each plugin that is enabled here, by `name@marketplace`."""
    enabled: dict[str, object] = {}
    for path in settings_files(root):
        enabled |= table(_read_json(path), "enabledPlugins")
    known = table(_read_json(user_folder() / "plugins/installed_plugins.json"), "plugins")
    return {
        name: Path(text(install, "installPath"))
        for name, is_enabled in enabled.items()
        for install in rows(known, name)
        if is_enabled and text(install, "installPath")
    }


def plugin_has_skill(root: Path, name: str) -> bool:
    return any(
        os.path.isfile(folder / place)
        for folder in find_plugins(root).values()
        for place in (f"skills/{name}/SKILL.md", f"commands/{name}.md")
    )


def has_cook_hook(root: Path) -> bool:
    """Return whether another Stop hook acts on the cook markers in ~/.claude/cooking."""
    sources = [(path, root) for path in settings_files(root)]
    sources += [(folder / "hooks/hooks.json", folder) for folder in find_plugins(root).values()]
    return any(
        _reads_markers(word, folder)
        for path, folder in sources
        for group in rows(table(_read_json(path), "hooks"), "Stop")
        for entry in rows(group, "hooks")
        for word in _split_foreign_command(text(entry, "command"))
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
    for variable, place in (
        ("CLAUDE_PROJECT_DIR", folder),
        ("CLAUDE_PLUGIN_ROOT", folder),
        ("HOME", Path.home()),
    ):
        word = word.replace(f"${{{variable}}}", str(place)).replace(f"${variable}", str(place))
    return b".claude/cooking" in _read_bytes(folder / os.path.expanduser(word))


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size < 10_000_000 else b""
    except (OSError, ValueError):
        return b""


def _read_json(path: Path) -> Fields:
    return parse_object(_read_bytes(path))
