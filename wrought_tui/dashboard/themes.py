"""Themes: one TOML file of semantic colours each, shipped or the user's own."""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, ValidationError
from textual.app import App
from textual.color import Color
from textual.theme import Theme

from wrought_tui.config import config_path, parse_toml, read_config
from wrought_tui.errors import UserError
from wrought_tui.loop.record import Record
from wrought_tui.system.files import read_text
from wrought_tui.system.paths import config_folder, shipped_folder
from wrought_tui.text import join_names, one_line, strip_controls

DEFAULT_THEME = "dark"


def _hex_colour(text: str) -> str:
    digits = re.fullmatch(r"#?([0-9a-fA-F]{6}|[0-9a-fA-F]{3})", text.strip())
    if digits is None:
        raise ValueError("not a colour")
    return Color.parse(f"#{digits[1]}").hex


Colour = Annotated[str, AfterValidator(_hex_colour)]


class ThemeFile(Record):
    """`themes/dark.toml` says what each colour is for."""

    model_config = ConfigDict(extra="forbid")

    background: Colour
    surface: Colour
    panel: Colour
    selection: Colour
    border: Colour
    foreground: Colour
    muted: Colour
    primary: Colour
    secondary: Colour
    accent: Colour
    success: Colour
    warning: Colour
    error: Colour


def load_themes() -> tuple[dict[str, Theme], list[str]]:
    """Every theme by name, and a message for each broken file. The user's replace shipped ones."""
    themes: dict[str, Theme] = {}
    problems: list[str] = []
    for folder in (shipped_folder("themes"), config_folder() / "themes"):
        # Hidden files are editors' locks and macOS's resource forks.
        for path in sorted(folder.glob("[!.]*.toml")):
            try:
                themes[path.stem] = _textual_theme(path.stem, _read(path))
            except UserError as problem:
                problems.append(strip_controls(str(problem)))
    return themes, problems


def install_themes(app: App[Any]) -> list[str]:
    """Puts our themes in place of Textual's, and wears the chosen one. Returns what is broken."""
    themes, problems = load_themes()
    try:
        chosen = read_config().theme or DEFAULT_THEME
    except UserError as problem:
        chosen = DEFAULT_THEME
        problems.append(str(problem))
    if chosen not in themes:
        problems.append(
            f"{config_path()}: `theme` is {one_line(chosen, 40)}, which can't be loaded. "
            f"Press t to choose one of {join_names(list(themes))}."
        )
        chosen = DEFAULT_THEME
    built_in = set(app.available_themes) - set(themes)
    for theme in themes.values():
        app.register_theme(theme)
    app.theme = chosen
    for name in built_in:
        app.unregister_theme(name)
    return problems


def _read(path: Path) -> ThemeFile:
    # Textual makes a CSS class of the name.
    if not re.fullmatch(r"[A-Za-z0-9_-]+", path.stem):
        raise UserError(f"{path}: a theme's name may hold only a-z, 0-9, - and _. Rename the file.")
    try:
        return ThemeFile.model_validate(parse_toml(read_text(path) or "", path))
    except ValidationError as error:
        raise UserError(f"{path}: {_explain(error)}") from None


def _explain(error: ValidationError) -> str:
    faults = {f"`{one_line(str(fault['loc'][0]), 40)}`": fault["type"] for fault in error.errors()}
    # A misspelt key is also a missing one, and the misspelling is the news.
    if unknown := [key for key, kind in faults.items() if kind == "extra_forbidden"]:
        return (
            f"unknown key {join_names(unknown)}. The keys are {', '.join(ThemeFile.model_fields)}."
        )
    if missing := [key for key, kind in faults.items() if kind == "missing"]:
        return f'no colour for {join_names(missing)}. Add a line such as {missing[0][1:-1]} = "#82b1f5".'
    return f'{join_names(list(faults))} must be a hex colour in quotes, such as "#82b1f5".'


def _textual_theme(name: str, colours: ThemeFile) -> Theme:
    signals = colours.model_dump(
        include={"primary", "secondary", "accent", "success", "warning", "error"}
    )
    return Theme(
        name=name,
        dark=Color.parse(colours.background).brightness < 0.5,
        background=colours.background,
        surface=colours.surface,
        panel=colours.panel,
        foreground=colours.foreground,
        **signals,
        # Left alone, Textual derives these by blending, and the checked contrast is lost.
        variables={
            **{f"text-{signal}": colour for signal, colour in signals.items()},
            "text": colours.foreground,
            "text-muted": colours.muted,
            "foreground-muted": colours.muted,
            "selection": colours.selection,
            "border": colours.primary,
            "border-blurred": colours.border,
            "block-cursor-foreground": colours.foreground,
            "block-cursor-background": colours.selection,
            "block-cursor-blurred-foreground": colours.foreground,
            "block-cursor-blurred-background": colours.panel,
            "button-color-foreground": colours.background,
            "footer-background": colours.panel,
            "footer-key-foreground": colours.accent,
            "input-selection-background": colours.selection,
            "scrollbar": colours.border,
            "scrollbar-hover": colours.muted,
            "scrollbar-active": colours.primary,
            "scrollbar-background": colours.background,
            "scrollbar-background-hover": colours.background,
            "scrollbar-background-active": colours.background,
            "scrollbar-corner-color": colours.background,
        },
    )
