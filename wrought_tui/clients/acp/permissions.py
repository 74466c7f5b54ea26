"""Which of an agent's requests are granted."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wrought_tui.clients.allow_list import is_test_command
from wrought_tui.clients.fields import Fields, rows, table, text
from wrought_tui.system.paths import CAPSULES

_ON_FILES = ("read", "search", "edit", "delete", "move")
_PATH_KEY = r"(?i).*(?:paths?|dir|directory)|cwd|file|filename|source|destination"
# By its own settings, an agent could give its next turn more rights. Our state is in `.claude`.
_SETTINGS = (
    *(".claude", ".codex", ".gemini", ".mcp.json"),
    *(".opencode", "opencode.json", "opencode.jsonc"),
)


class Rights(NamedTuple):
    worktree: Path
    folder: Path
    """The agent works here, in the worktree."""
    commands: tuple[str, ...]

    def permit(self, call: Fields) -> bool:
        """A request that doesn't say what it would touch is denied."""
        kind, paths = call.get("kind"), list(list_paths(call))
        if kind == "execute":
            is_test = is_test_command(read_command(call), self.commands, self._is_inside)
            return is_test and all(map(self._is_inside, paths))
        check = self._is_inside if kind in ("read", "search") else self._is_editable
        return kind in _ON_FILES and bool(paths) and all(map(check, paths))

    def _resolve(self, path: str) -> Path | None:
        """Return where the path really leads, from the top of the worktree, if it is inside."""
        if path.startswith(("~", "file:")):  # The agent may expand these.
            return None
        try:
            joined, top = self.folder / path, os.path.realpath(self.worktree)
            real = Path(os.path.realpath(joined))
            # Some agents drop `link/..` as text, before the system can follow the link.
            is_plain = real == Path(os.path.realpath(os.path.normpath(joined)))
            return real.relative_to(top) if is_plain else None
        except (OSError, ValueError):
            return None

    def _is_inside(self, path: str) -> bool:
        return self._resolve(path) is not None

    def _is_editable(self, path: str) -> bool:
        if not ((real := self._resolve(path)) and real.parts):
            return False
        name = f"/{real}/".casefold()  # A disk may ignore case.
        if any(f"/{kept}/" in name for kept in (".git", *_SETTINGS, CAPSULES)):
            return False
        # Moving or deleting a folder would take our files with it.
        return not f"/{(self._resolve('.') or Path()) / CAPSULES}/".casefold().startswith(name)


def read_command(call: Fields) -> str:
    """Gemini CLI gives a command only as the call's title."""
    given = table(call, "rawInput").get("command", table(call, "rawInput").get("cmd"))
    match given:
        case None:
            return text(call, "title")
        case ["sh" | "bash" | "zsh" | "/bin/sh" | "/bin/bash" | "/bin/zsh", "-c" | "-lc", str(one)]:
            return one
        case list() if all(isinstance(word, str) for word in given):
            return shlex.join(given)
    return given if isinstance(given, str) else ""


def list_paths(call: Fields) -> Iterator[str]:
    """Tools name their arguments as they like, so every one that looks like a path counts."""
    given = table(call, "rawInput")
    nested = (row for key in given for row in rows(given, key))
    for fields in (*rows(call, "locations"), *rows(call, "content"), given, *nested):
        for key, value in fields.items():
            if re.fullmatch(_PATH_KEY, key):
                values = value if isinstance(value, list) else [value]
                yield from (path for path in values if path and isinstance(path, str))
