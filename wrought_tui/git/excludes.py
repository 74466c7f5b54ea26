"""`.git/info/exclude`: the files that only this clone ignores."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git.command import ask_git
from wrought_tui.system import files


def ignore_locally(root: Path, patterns: Sequence[str]) -> None:
    """Ignore the patterns in this clone only. They read as in the project's .gitignore."""
    _edit_excludes(root, patterns, wanted=True)


def unignore_locally(root: Path, patterns: Sequence[str]) -> None:
    _edit_excludes(root, patterns, wanted=False)


def _edit_excludes(root: Path, patterns: Sequence[str], *, wanted: bool) -> None:
    answer = ask_git(root, "rev-parse", "--git-path", "info/exclude", "--show-prefix")
    if answer is None:
        return
    location, _, prefix = answer.partition("\n")
    path = (root / location).resolve()
    ours = dict.fromkeys(os.fsencode(_anchor_pattern(pattern, prefix)) for pattern in patterns)
    before = files.read_limited(path) or b""
    if wanted:
        added = b"".join(line + b"\n" for line in ours if line not in before.splitlines())
        unfinished_line = added and before and not before.endswith(b"\n")
        after = before + (b"\n" if unfinished_line else b"") + added
    else:
        lines = before.splitlines(keepends=True)
        after = b"".join(line for line in lines if line.rstrip(b"\r\n") not in ours)
    try:
        if after != before:
            files.write_atomically(path, after)
    except OSError as error:
        raise UserError(
            f"{path} can't be written: {error.strerror}. Check its permissions."
        ) from None


def _anchor_pattern(pattern: str, prefix: str) -> str:
    if not prefix:
        return pattern
    folder = re.sub(r"[\\*?\[]", r"\\\g<0>", prefix).replace("\n", "?")
    any_depth = "" if "/" in pattern.rstrip("/") else "**/"
    return f"/{folder}{any_depth}{pattern.lstrip('/')}"
