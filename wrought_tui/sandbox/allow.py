"""Reads `allow`, which widens confinement."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wrought_tui.config import Config, config_path
from wrought_tui.errors import UserError
from wrought_tui.system.paths import config_folder, state_folder
from wrought_tui.task.spec import Allow
from wrought_tui.text import one_line


def _list_of(accepts: Callable[[Any], object]) -> Callable[[Any], bool]:
    return lambda items: isinstance(items, list) and all(map(accepts, items))


def _matches(pattern: str) -> Callable[[Any], bool]:
    return _list_of(lambda text: isinstance(text, str) and re.fullmatch(pattern, text))


_PATHS = _matches(r"~|~?/[^\x00-\x1f]*"), 'a list of paths from / or ~, such as ["~/data"]'
_KEYS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "ports": (_list_of(lambda n: type(n) is int and 0 < n < 65536), "a list such as [5432]"),
    "secrets": (_matches(r"[A-Za-z_]\w*"), 'a list of names, such as ["DATABASE_URL"]'),
    "read": _PATHS,
    "write": _PATHS,
    "network": (lambda value: isinstance(value, bool), "true or false, with no quotes"),
}


def read_users_allow(config: Config) -> Allow:
    return _parse(config.allow, str(config_path()))


def read_lists_allow(table: dict[str, Any], where: str, checkout: Path) -> Allow:
    """A list may have come with a clone, so it can't name what the user keeps to themselves."""
    allow = _parse(table, where)
    for key in ("read", "write"):
        for path in getattr(allow, key):
            if needs_config(path, checkout):
                raise UserError(
                    f"{where}: `allow.{key}` names {one_line(path)}. Only {config_path()} may "
                    "name your home folder, its dot-folders, the checkout or a folder above them."
                )
    return allow


def needs_config(path: str, checkout: Path) -> bool:
    for form in (os.path.abspath, os.path.realpath):
        named, home = Path(form(path)), Path(form(Path.home()))
        ours = [Path(form(p)) for p in (checkout, state_folder(), config_folder(), "/proc")]
        is_above = any(place.is_relative_to(named) for place in (home, *ours))
        if is_above or any(map(named.is_relative_to, ours)) or str(named).startswith(f"{home}/."):
            return True
    return False


def _parse(table: dict[str, Any], where: str) -> Allow:
    for key, value in table.items():
        if key not in _KEYS:
            known = ", ".join(_KEYS)
            raise UserError(f"{where}: unknown key `allow.{one_line(key, 60)}`. Use: {known}.")
        accepts, wanted = _KEYS[key]
        if not accepts(value):
            found = one_line(repr(value), 40)
            raise UserError(f"{where}: `allow.{key}` is {found}. Make it {wanted}.")
    fields = {key: tuple(v) if isinstance(v, list) else v for key, v in table.items()}
    for key in fields.keys() & {"read", "write"}:
        paths = (os.path.expanduser(path) for path in fields[key])
        fields[key] = tuple(os.path.normpath("/" + path.lstrip("/")) for path in paths)
    return Allow.model_construct(None, **fields)
