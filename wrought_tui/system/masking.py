"""Untrusted text, made safe to put in the state, a capsule or a brief."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.evidence.secrets import Masker
from wrought_tui.evidence.secrets.kinds import find_command_values, find_env_file_values
from wrought_tui.system.files import read_foreign_text
from wrought_tui.text import clip, strip_controls, strip_escapes

MAX_MESSAGE = 20_000
_TEMPLATES = (".example", ".sample", ".template", ".dist")
_learned: set[bytes] = set()


def learn_secrets(root: Path, *commands: str) -> None:
    """From now on, this process also masks the secrets in a project's files and commands."""
    _learned.update(find_command_values("\n".join(commands)))
    with suppress(OSError):
        for path in _list_env_files(root, root.stat().st_mtime_ns):
            with suppress(UserError):  # `.env` may be a virtual environment.
                _learned.update(find_env_file_values(read_foreign_text(path)))


@lru_cache(maxsize=1000)
def _list_env_files(root: Path, changed_at: int) -> list[Path]:
    with os.scandir(root) as entries:
        below = [e.path for e in entries if e.is_dir(follow_symlinks=False) and e.name[0] != "."]
    found = []
    for folder in (str(root), *below):
        with suppress(OSError):
            found += [Path(folder, name) for name in os.listdir(folder) if _is_env_file(name)]
    return found


def _is_env_file(name: str) -> bool:
    is_like = name.startswith(".env") or name.endswith((".env", ".dev.vars"))
    return is_like and not name.endswith(_TEMPLATES)


def find_learned(text: str) -> list[str]:
    """Return the values of the project's `.env` files and commands that the text holds."""
    return [value for value in map(os.fsdecode, _learned) if value in text]


def build_masker(*, for_diff: bool = False) -> Masker:
    return Masker(os.environ, tuple(_learned), for_diff=for_diff)


def mask(text: str) -> str:
    return build_masker().mask_text(text) if text else ""


def mask_output(text: str) -> str:
    """Strip colour codes and then mask, since a code inside a secret hides it from the masker."""
    return mask(strip_escapes(text))


def sanitize(text: str, limit: int = MAX_MESSAGE) -> str:
    # Masked before it is cut, since half a secret would no longer be recognised.
    return clip(mask(strip_controls(text)), limit).strip()
