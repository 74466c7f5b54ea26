"""A theme is a TOML file of semantic colours, either shipped or the user's own."""

import re
from pathlib import Path
from typing import Any

from textual.app import App
from textual.color import Color
from textual.theme import Theme

from wrought_tui.config import config_path, parse_toml, read_config
from wrought_tui.dashboard.keymap import name_key
from wrought_tui.errors import UserError
from wrought_tui.system.files import read_text
from wrought_tui.system.paths import config_folder, shipped_folder
from wrought_tui.text import join_names, one_line, strip_controls

DEFAULT_THEME = "dark"
# `themes/dark.toml` says what each colour is for.
_BASE = ("background", "surface", "panel", "foreground")
_SIGNALS = ("primary", "secondary", "accent", "success", "warning", "error")
_COLOURS = (*_BASE, "selection", "border", "muted", *_SIGNALS)
_SCROLLBAR_BACKGROUNDS = [f"scrollbar-background{state}" for state in ("", "-hover", "-active")]
# Textual would derive these by blending, which loses the contrast that the tests check.
_VARIABLES = {
    "foreground": ("text", "block-cursor-foreground", "block-cursor-blurred-foreground"),
    "muted": ("text-muted", "foreground-muted", "scrollbar-hover"),
    "selection": ("selection", "block-cursor-background", "input-selection-background"),
    "primary": ("border", "scrollbar-active"),
    "border": ("border-blurred", "scrollbar"),
    "panel": ("block-cursor-blurred-background",),
    "background": (*_SCROLLBAR_BACKGROUNDS, "scrollbar-corner-color"),
}
_HEX = re.compile(r"\s*#?([0-9a-fA-F]{6}|[0-9a-fA-F]{3})\s*")


def load_themes() -> tuple[dict[str, Theme], list[str]]:
    """Return the themes by name, and a message for each broken file. The user's themes win."""
    themes: dict[str, Theme] = {}
    problems: list[str] = []
    for folder in (shipped_folder("themes"), config_folder() / "themes"):
        # Hidden files are editors' locks and macOS's resource forks.
        for path in sorted(folder.glob("[!.]*.toml")):
            try:
                themes[path.stem] = _build_theme(path.stem, _read(path))
            except UserError as problem:
                problems.append(strip_controls(str(problem)))
    return themes, problems


def install_themes(app: App[Any]) -> list[str]:
    """Replace Textual's themes with ours, apply the chosen one, and return any errors."""
    themes, problems = load_themes()
    try:
        chosen = read_config().theme or DEFAULT_THEME
    except UserError as problem:
        chosen = DEFAULT_THEME
        problems.append(str(problem))
    if chosen not in themes:
        problems.append(
            f"{config_path()}: `theme` is {one_line(chosen, 40)}, which can't be loaded. "
            f"Press {name_key('choose_theme')} to choose one of {join_names(list(themes))}."
        )
        chosen = DEFAULT_THEME
    built_in = set(app.available_themes) - set(themes)
    for theme in themes.values():
        app.register_theme(theme)
    app.theme = chosen
    for name in built_in:
        app.unregister_theme(name)
    return problems


def _read(path: Path) -> dict[str, str]:
    # Textual makes a CSS class of the name.
    if not re.fullmatch(r"[A-Za-z0-9_-]+", path.stem):
        raise UserError(f"{path}: a theme's name may hold only a-z, 0-9, - and _. Rename the file.")
    table = parse_toml(read_text(path), path)
    digits = {key: isinstance(text, str) and _HEX.fullmatch(text) for key, text in table.items()}
    # A misspelt key is also a missing one, so unknown keys are reported first.
    if unknown := [key for key in table if key not in _COLOURS]:
        problem = f"unknown key {_quote(unknown)}. The keys are {', '.join(_COLOURS)}."
    elif missing := [key for key in _COLOURS if key not in table]:
        problem = f'no colour for {_quote(missing)}. Add a line such as {missing[0]} = "#82b1f5".'
    elif invalid := [key for key in table if not digits[key]]:
        problem = f'{_quote(invalid)} must be a hex colour in quotes, such as "#82b1f5".'
    else:
        return {key: Color.parse(f"#{match[1]}").hex for key, match in digits.items() if match}
    raise UserError(f"{path}: {problem}")


def _quote(keys: list[str]) -> str:
    return join_names([f"`{one_line(key, 40)}`" for key in keys])


def _build_theme(name: str, colours: dict[str, str]) -> Theme:
    base: dict[str, Any] = {key: colours[key] for key in (*_SIGNALS, *_BASE)}
    derived = {f"text-{signal}": colours[signal] for signal in _SIGNALS}
    derived |= {name: colours[key] for key, names in _VARIABLES.items() for name in names}
    dark = Color.parse(colours["background"]).brightness < 0.5
    return Theme(name=name, dark=dark, variables=derived, **base)
