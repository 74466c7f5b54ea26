"""Reads a hook's failure, to tell what an agent can mend from what only the operator can."""

import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from wrought_tui.sandbox.toolchains import is_too_wide
from wrought_tui.task.spec import Allow

_NO_PROGRAM = re.compile(
    r"command not found|: \d+: .*: not found$|bad interpreter|Executable `.*` not found"
    r"|`pre-commit` not found|[(\[]ENOENT[)\]]|spawn \S+ ENOENT|npx canceled due to missing"
    r"|^(?:/usr/bin/)?(?:env|xargs): .*No such file"
)
_NO_NETWORK = re.compile(
    r"Could not resolve|ENOTFOUND|EAI_AGAIN|ENETUNREACH|in name resolution|Network is unreachable"
)
_NO_ACCESS = re.compile(r"(?i)not found|no such file|can(?:not|'t) (?:open|find)|read-only file")
_NO_INPUT = re.compile(r"/dev/tty|EOFError|not a (?:tty|terminal)")
_CANNOT_EXECUTE = (126, 127)
_KEYS = {".ssh", ".gnupg", ".aws", ".netrc", ".git-credentials", ".env", ".git"}
_MOST_PATHS = 3


class Failure(NamedTuple):
    hook: str
    exit_code: int | None
    """None if it was ended for taking too long."""
    output: str

    @property
    def wants_input(self) -> bool:
        return bool(_NO_INPUT.search(self.output))

    @property
    def wants_network(self) -> bool:
        return bool(_NO_NETWORK.search(self.output))

    def lacks_program(self, changed: Collection[str] = ()) -> bool:
        """One that the change itself has broken doesn't count."""
        lines = [line for line in self.output.splitlines() if _NO_PROGRAM.search(line)]
        is_lacking = bool(lines) or self.exit_code in _CANNOT_EXECUTE
        return is_lacking and not _names_any(lines or [self.output], changed)

    def list_news(self, other: "Failure") -> list[str]:
        """Return the lines that `other` lacks, whatever the counts and times in them."""
        known = {re.sub(r"\d+", "", line) for line in other.output.splitlines()}
        return [line for line in self.output.splitlines() if re.sub(r"\d+", "", line) not in known]

    def blames(self, changed: Collection[str], at_head: "Failure") -> bool:
        """A hook that checks the whole tree may fail at HEAD, and still object to the change."""
        return _names_any(self.list_news(at_head), changed)


def _names_any(lines: list[str], paths: Collection[str]) -> bool:
    text = "\n".join(lines)
    return any(re.search(rf"(?<![\w.-]){re.escape(path)}(?![\w-])", text) for path in paths)


def guess_allow(failure: Failure, checkout: Path, stand_ins: dict[Path, Path]) -> Allow | None:
    """Find what it missed, and the user has. `stand_ins` maps our folders to theirs."""
    read: list[str] = []
    write: list[str] = []
    for line in filter(_NO_ACCESS.search, failure.output.splitlines()):
        # A shell begins with the name of the script that complains.
        complaint = re.sub(r"^\S+: (?:line )?\d+: ", "", line)
        for word in re.findall(r"[\w.@+-]*/[\w./@+-]+", complaint):
            if path := _find_original(Path(word), checkout, stand_ins):
                (write if "read-only" in line.lower() else read).append(str(path))
    read, write = (list(dict.fromkeys(paths))[:_MOST_PATHS] for paths in (read, write))
    allow = Allow(read=tuple(read), write=tuple(write), network=failure.wants_network)
    return allow if allow.line else None


def _find_original(path: Path, checkout: Path, stand_ins: dict[Path, Path]) -> Path | None:
    path = checkout / path  # Unless it is absolute.
    for ours, theirs in stand_ins.items():
        if path.is_relative_to(ours):
            path = theirs / path.relative_to(ours)
            break
    path = Path(os.path.normpath(path))
    is_users = path.is_relative_to(Path.home()) or path.is_relative_to(checkout)
    if not is_users or not os.path.exists(path) or _KEYS & {*path.parts}:
        return None
    is_in_venv = path.parent.name == "bin" and (path.parents[1] / "pyvenv.cfg").exists()
    path = path.parents[1] if is_in_venv else path
    return None if is_too_wide(path, checkout) else path
