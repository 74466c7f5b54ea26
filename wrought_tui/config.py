"""The user's settings, in `config.toml`. They never come from a project."""

import json
import re
from pathlib import Path
from typing import Any

from wrought_tui.errors import UserError
from wrought_tui.loop.record import Record
from wrought_tui.system.files import read_text, write_atomically
from wrought_tui.system.paths import config_folder
from wrought_tui.text import one_line

_THEME_SETTING = re.compile(
    r"""(?<![^\r\n])([ \t\xa0]*["']?theme["']?\s*=\s*)"""
    r"""(?:\"{3}[\s\S]*?\"{3}|'{3}[\s\S]*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')""",
)


class Config(Record):
    theme: str = ""
    escalation_command: str = ""
    notify_command: str = ""


def config_path() -> Path:
    return config_folder() / "config.toml"


def read_config() -> Config:
    path = config_path()
    text = read_text(path)
    # Built without validation, which would cost a stop more than reading the file does.
    return Config.model_construct(**(_settings(text, path) if text else {}))


def remember_theme(name: str) -> None:
    """Set `theme`, and leave every other line as the user wrote it."""
    path = config_path()
    text = read_text(path) or ""
    wanted = _settings(text, path) | {"theme": name}
    value = json.dumps(name, ensure_ascii=False)
    newline = "\r\n" if "\r\n" in text else "\n"
    edits = [
        text[: setting.end(1)] + value + text[setting.end() :]
        for setting in _THEME_SETTING.finditer(text)
    ]
    unfinished_line = text and not text.endswith("\n")
    edits.append(f"{text}{newline if unfinished_line else ''}theme = {value}{newline}")
    # A line inside a multi-line command can look like the setting, so each edit is read back.
    edited = next((edit for edit in edits if _reads_as(edit, wanted, path)), None)
    if edited is None:
        raise UserError(f"{path}: the theme can't be saved. Set theme = {value} there yourself.")
    try:
        write_atomically(path.resolve(), edited.encode())
    except OSError as error:
        raise UserError(f"{path} can't be written: {error.strerror}. Check its folder.") from None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    import tomllib  # Not at the top: most stops have no config to read.

    # Text pasted from a web page has no-break spaces, which nobody can see or meant to type.
    text = re.sub(r"\r\n?", "\n", text).replace("\xa0", " ")
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f'{path} is not valid TOML: {one_line(str(error))}. Write each line as key = "value".'
        ) from None
    except (RecursionError, ValueError):
        raise UserError(f'{path} is not valid TOML. Write each line as key = "value".') from None


def _settings(text: str, path: Path) -> dict[str, Any]:
    settings = parse_toml(text, path)
    for key, value in settings.items():
        if key not in Config.model_fields:
            known = ", ".join(Config.model_fields)
            raise UserError(
                f"{path}: unknown key `{one_line(key, 60)}`. Remove it, or use one of: {known}."
            )
        if not isinstance(value, str):
            raise UserError(f'{path}: `{key}` must be text. Write it as {key} = "...".')
    return settings


def _reads_as(text: str, settings: dict[str, Any], path: Path) -> bool:
    try:
        return parse_toml(text, path) == settings
    except UserError:
        return False
