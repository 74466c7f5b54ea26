"""The settings that put Claude Code's commands in its sandbox, joined with the user's own."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from wrought_tui.clients.fields import Fields, parse_object, table
from wrought_tui.errors import UserError
from wrought_tui.system.files import read_text

SANDBOX = {
    "enabled": True,
    "failIfUnavailable": True,
    "allowUnsandboxedCommands": False,
    "autoAllowBashIfSandboxed": True,
}


@cache
def has_sandbox() -> bool:
    if sys.platform == "darwin":
        return True
    if not (shutil.which("bwrap") and shutil.which("socat")):
        return False
    # A host may forbid the namespaces that it needs.
    probe = ["bwrap", "--ro-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc"]
    return not subprocess.run([*probe, "true"], capture_output=True, check=False).returncode


def take_settings(arguments: Sequence[str], folder: Path) -> tuple[Fields, list[str]]:
    """Return the user's `--settings`, which would replace ours, and the other arguments."""
    given, others, words = "{}", [], iter(arguments)
    for word in words:
        flag, equals, value = word.partition("=")
        if flag == "--settings":
            given = value if equals else next(words, "")
        else:
            others.append(word)
    path = None if given.lstrip().startswith("{") else folder / given
    source = read_text(path) if path else given
    settings = parse_object(source)
    if not settings and "".join(source.split()) != "{}":
        raise UserError("The agent's --settings must be a JSON object, or a file that holds one.")
    return (_anchor_rules(settings, path.parent) if path else settings), others


def _anchor_rules(settings: Fields, folder: Path) -> Fields:
    """A rule's path with one leading slash starts at the folder of its file."""

    def anchor(rule: object) -> str:
        return re.sub(r"^(?:Read|Edit|Write)\(/(?!/)", lambda m: f"{m[0]}{folder}/", str(rule))

    lists = {k: v for k, v in table(settings, "permissions").items() if isinstance(v, list)}
    permissions = {key: list(map(anchor, rules)) for key, rules in lists.items()}
    return {**settings, "permissions": {**table(settings, "permissions"), **permissions}}


def merge(theirs: Any, ours: Any) -> Any:
    """Lists are joined. Where two values differ, ours holds."""
    if isinstance(theirs, dict) and isinstance(ours, dict):
        return theirs | {key: merge(theirs.get(key), value) for key, value in ours.items()}
    return theirs + ours if isinstance(theirs, list) and isinstance(ours, list) else ours
