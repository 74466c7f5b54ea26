"""What leaves the loop as it is: help, the palette, the theme and exports."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from textual.content import Content
from textual.widget import AwaitMount

from wrought_tui.config import remember_theme
from wrought_tui.dashboard import keys
from wrought_tui.dashboard.actions import export
from wrought_tui.dashboard.alerts import toast
from wrought_tui.dashboard.dialogs.palette import Palette
from wrought_tui.dashboard.dialogs.picker import Option, Picker
from wrought_tui.dashboard.dialogs.reader import Reader
from wrought_tui.dashboard.looks import KEY
from wrought_tui.dashboard.widgets.page import Block, heading, paragraphs
from wrought_tui.errors import UserError

if TYPE_CHECKING:
    from wrought_tui.dashboard.screen import MainScreen

_LEGEND = {
    "↓2 ↑1": "Fewer or more tests fail than in the run before",
    "same seen": "The same failure as in the run before, or in an earlier one",
    "✗ · s ?": "In the Tests tab: failed, passed, skipped, not known",
    "b r1": "The baseline, and a rerun of the unchanged tree",
}


def _help(screen: "MainScreen") -> AwaitMount | None:
    groups = [
        [heading(title), *(Block(Content(k.help), " ".join(k.spellings), KEY) for k in group)]
        for title, group in keys.groups(screen.pane).items()
    ]
    legend = [heading("Signs"), *(Block(Content(text), sign) for sign, text in _LEGEND.items())]
    return screen.app.push_screen(Reader("Keys", paragraphs(*groups, legend)))


def _palette(screen: "MainScreen") -> AwaitMount | None:
    options = [
        Option(f"{key.label} ({key.shown})", key.help, partial(screen.run_action, key.action))
        for key in keys.named()
    ]
    return screen.app.push_screen(Palette(options))


def _theme(screen: "MainScreen") -> AwaitMount | None:
    app = screen.app
    before, names = app.theme, sorted(app.available_themes)

    def wear(name: str) -> None:
        app.theme = name

    def keep(name: str) -> None:
        wear(name)
        try:
            remember_theme(name)
        except UserError as problem:
            toast(app, str(problem), "error")
        else:
            toast(app, f"The theme is now {name}.")

    options = [Option(name, "", partial(keep, name), partial(wear, name)) for name in names]
    picker = Picker("Use theme", options, cursor=names.index(before))
    return app.push_screen(picker, lambda done: None if done else wear(before))


ERRANDS: dict[str, Callable[["MainScreen"], AwaitMount | None]] = {
    "help": _help,
    "palette": _palette,
    "copy": export.copy,
    "edit": export.edit,
    "theme": _theme,
}
