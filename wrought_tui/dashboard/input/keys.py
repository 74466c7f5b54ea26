"""The user's `[keys]` table, checked and handed to Textual's keymap."""

import re
from collections.abc import Mapping
from typing import Any

from textual.app import App
from textual.keys import Keys, key_to_character

from wrought_tui.config import config_path, read_config
from wrought_tui.dashboard.input.actions import CLOSE_DIALOG, SCOPES
from wrought_tui.dashboard.keymap import KEY_NAMES, USER_KEYS, USUAL_KEYS
from wrought_tui.errors import UserError
from wrought_tui.text import one_line

_AS_SHOWN = {shown.lower(): key for key, shown in KEY_NAMES.items()} | {"return": "enter"}
_AS_SHOWN |= {"ctrl+m": "enter", "ctrl+i": "tab"}  # Most terminals send the same byte for each.
_NAMED_KEYS = {key.value for key in Keys if not key.value.startswith("<")}


def install_keys(app: App[Any]) -> list[str]:
    """Apply the user's keys, and return any error. Half a table could swap two controls."""
    USER_KEYS.clear()
    try:
        table = read_config().keys
    except UserError:
        return []  # The themes report a broken file.
    try:
        USER_KEYS.update(build_keymap(table))
    except UserError as error:
        return [f"{config_path()}: [keys]: {error} Until then, the usual keys apply."]
    if USER_KEYS:
        app.set_keymap(USER_KEYS)
    return []


def build_keymap(table: Mapping[str, object]) -> dict[str, str]:
    keymap = {name: ",".join(_parse_keys(name, value)) for name, value in table.items()}
    for scope in SCOPES:
        owners = {"ctrl+c": "quit"}  # It quits from any screen.
        if CLOSE_DIALOG in scope:
            owners |= dict.fromkeys(("enter", "space", "tab"), "a dialog's buttons")
        for action in scope:
            for key in keymap.get(action.name, USUAL_KEYS[action.name]).split(","):
                if (owner := owners.setdefault(key, action.name)) != action.name:
                    raise UserError(
                        f"`{owner}` and `{action.name}` both have the key {key}. "
                        "Give one of them another."
                    )
    return keymap


def _parse_keys(name: str, value: object) -> list[str]:
    if name not in USUAL_KEYS:
        from difflib import get_close_matches

        close = get_close_matches(name.lower(), USUAL_KEYS, 1)
        remedy = (
            f"Did you mean `{close[0]}`?" if close else "docs/reference/keys.md lists the names."
        )
        raise UserError(f"there is no action `{one_line(name, 40)}`. {remedy}")
    if isinstance(value, str):
        value = value.split(",") if len(value) > 1 else [value]
    if not (value and isinstance(value, list) and all(isinstance(key, str) for key in value)):
        raise UserError(f'`{name}` needs a key in quotes. Write it as {name} = "x".')
    return [_parse_key(name, key) for key in value]


def _parse_key(name: str, text: str) -> str:
    key = text.strip() or text
    if len(key) > 1:
        key = re.sub(r"(?<=\w)\s*\+\s*(?=.)", "+", key.lower())
        # A terminal sends a capital letter, and no word of the shift key.
        key = key[-1].upper() if re.fullmatch(r"shift\+[a-z]", key) else key
    key = _AS_SHOWN.get(key, key)
    if key in _NAMED_KEYS or re.fullmatch(r"alt\+[a-z0-9]", key):
        return key
    character = key if len(key) == 1 else key_to_character(key)
    if character and character.isprintable():
        return {" ": "space", ",": "comma"}.get(character, character)
    raise UserError(
        f'`{name}` has "{one_line(text, 40)}", which is no key. '
        'Use a character, or a name such as "ctrl+n", "space" or "f5".'
    )
