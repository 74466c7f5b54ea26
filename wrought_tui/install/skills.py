"""Our skills, copied to a client without touching anyone else's."""

import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from wrought_tui.clients.client import Client
from wrought_tui.system import files, paths

MARK = "<!-- Written by `wrought-tui init`. To keep your own edits, delete this line. -->"
WAIT_SECONDS = 1800
"""A client that can't be woken holds its stop open this long for the operator."""
_HOW_TO_FIND = "If `wrought-tui` is not on your PATH"


def _find_templates() -> dict[str, Path]:
    found = sorted(paths.shipped_folder("hooks").glob("skills/*/SKILL.md"))
    return {path.parent.name: path for path in found}


def install(client: Client, root: Path | None) -> Iterator[str]:
    """Write the skills, and yield a line for each one that is skipped."""
    for name, template in _find_templates().items():
        claims = sorted(client.setup.skill_files(root, name))
        if taken := next((path for path in claims if path.exists() and not is_ours(path)), None):
            yield f"Skipped the skill {name}: {taken} has that name. Rename it to get ours."
        else:
            skill = _adapt(template.read_text(encoding="utf-8"), client).encode(errors="replace")
            files.write_atomically(client.setup.skill_file(root, name), skill)


def list_installed(client: Client, root: Path | None) -> list[Path]:
    return list(filter(is_ours, (client.setup.skill_file(root, n) for n in _find_templates())))


def is_ours(path: Path) -> bool:
    return path.is_file() and MARK in files.read_foreign_text(path)


def _adapt(skill: str, client: Client) -> str:
    if not client.can_wake:
        skill = re.sub(r"(?m)^ +wrought-tui start \S+", rf"\g<0> --wait {WAIT_SECONDS}", skill)
    skill = skill.partition(_HOW_TO_FIND)[0]
    return f"{skill}{_HOW_TO_FIND}, run it as `{shlex.quote(_find_program())}`.\n\n{MARK}\n"


def _find_program() -> str:
    beside_python = Path(sys.executable).with_name("wrought-tui")
    if beside_python.is_file():
        return str(beside_python)
    return shutil.which("wrought-tui") or str(Path(sys.argv[0]).absolute())
