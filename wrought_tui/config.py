"""The user's settings live in `config.toml`. They never come from a project."""

import re
from pathlib import Path
from typing import Any

from wrought_tui.errors import UserError
from wrought_tui.loop.record import Record
from wrought_tui.system.files import read_text, write_atomically
from wrought_tui.system.paths import config_folder
from wrought_tui.text import one_line


class Config(Record):
    theme: str = ""
    escalation_command: str = ""
    notify_command: str = ""
    proof: bool = True
    client: str = ""
    agent: str = ""
    acp: str = ""
    model: str = ""
    agent_args: list[str] = []  # noqa: RUF012
    confine: bool = True
    allow: dict[str, Any] = {}  # noqa: RUF012
    """`sandbox/allow.py` checks this, so that a stop need not."""
    keys: dict[str, object] = {}  # noqa: RUF012
    """Only the dashboard knows the actions and the keys, so it checks these."""


def config_path() -> Path:
    return config_folder() / "config.toml"


def read_config() -> Config:
    path = config_path()
    text = read_text(path)
    # Built without validation, which would cost a stop more than reading the file does.
    return Config.model_construct(**(_parse_settings(text, path) if text else {}))


def save_theme(name: str) -> None:
    """Set `theme`, and leave every other line as the user wrote it."""
    import tomlkit  # Not at the top: the hook never saves a theme.

    path = config_path()
    text = read_text(path)
    _parse_settings(text, path)  # A broken file is reported, and never overwritten.
    newline = "\r\n" if "\r\n" in text else "\n"
    document = tomlkit.parse(_normalize(text))
    document["theme"] = name
    try:
        write_atomically(path.resolve(), document.as_string().replace("\n", newline).encode())
    except OSError as error:
        raise UserError(f"{path} can't be written: {error.strerror}. Check its folder.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib  # Not at the top: most stops have no config to read.

    try:
        return tomllib.loads(_normalize(text))
    except (RecursionError, ValueError) as error:
        reason = f": {one_line(str(error))}" if isinstance(error, tomllib.TOMLDecodeError) else ""
        hint = 'Write each line as key = "value".'
        raise UserError(f"{path} is not valid TOML{reason}. {hint}") from None


def _normalize(text: str) -> str:
    # Text pasted from a web page has no-break spaces, which nobody can see or meant to type.
    return re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")


def _parse_settings(text: str, path: Path) -> dict[str, Any]:
    settings = parse_toml(text, path)
    for key, value in settings.items():
        if key not in Config.model_fields:
            known = ", ".join(Config.model_fields)
            raise UserError(
                f"{path}: unknown key `{one_line(key, 60)}`. Remove it, or use one of: {known}."
            )
        kind = type(Config.model_fields[key].default)
        if kind is bool and not isinstance(value, bool):
            raise UserError(f"{path}: `{key}` must be true or false, with no quotes.")
        if kind is str and not isinstance(value, str):
            raise UserError(f'{path}: `{key}` must be text. Write it as {key} = "...".')
        if kind is list and not (type(value) is list and all(type(v) is str for v in value)):
            raise UserError(f'{path}: `{key}` must be a list. Write it as {key} = ["...", "..."].')
        if kind is dict:
            _check_table(key, value, path)
    return settings


def _check_table(name: str, table: object, path: Path) -> None:
    if not isinstance(table, dict):
        raise UserError(f"{path}: `{name}` must be a table. Put its lines under [{name}].")
    # TOML puts every later line into the table, where a setting would be lost.
    if strays := [key for key in table if key in Config.model_fields]:
        other = ", or if you meant an action, take its name from docs/reference/keys.md"
        raise UserError(
            f"{path}: `{strays[0]}` is a setting. Move its line above [{name}]"
            f"{other * (name == 'keys')}."
        )
