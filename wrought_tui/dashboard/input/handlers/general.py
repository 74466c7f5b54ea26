"""The help, the command palette and the theme."""

from collections.abc import Iterable, Mapping
from functools import partial

from textual.command import CommandPalette, Hit, Hits, Provider
from textual.content import Content

from wrought_tui.config import save_theme
from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.input.context import Action, ActionContext
from wrought_tui.dashboard.input.dialogs.common import Choice, Picker, TextDialog
from wrought_tui.dashboard.keymap import format_command, name_key, name_keys
from wrought_tui.dashboard.styles import KEY, MUTED, fit, line
from wrought_tui.dashboard.widgets.page import Block, heading, paragraphs
from wrought_tui.errors import UserError

_LEGEND = {
    "↓2 ↑1": "Fewer or more tests fail than in the run before",
    "same seen": "The same failure as in the run before, or in an earlier one",
    "✗ · s ?": "In the Tests tab: failed, passed, skipped, not known",
    "b r1": "The baseline, and a rerun of the unchanged tree",
    "bug": "The run in which a new test reproduced the bug",
    "✓ ? ◆ ◇": "A pass that is proven, unproven, accepted or unchecked",
    "■ ◷ ↓": "A task that is blocked, is held by a limit, or has landed",
    "✓ ✗ – ?": "In the Proof tab: a check held, failed, was not needed, has no result",
}


def show_help(context: ActionContext, groups: Mapping[str, Iterable[Action]]) -> TextDialog:
    def describe(action: Action) -> Block:
        return Block(line(action.help), " ".join(name_keys(action.name)), KEY)

    first = "Review" if context.panes.in_review else context.panes.focus_name
    titles = sorted(groups, key=lambda title: title != first)
    keys = ([heading(title), *map(describe, groups[title])] for title in titles)
    legend = [heading("Signs"), *(Block(Content(text), sign) for sign, text in _LEGEND.items())]
    return TextDialog("Keys", paragraphs(*keys, legend))


def find_action(actions: Iterable[Action]) -> CommandPalette:
    offered = [action for action in actions if action.name not in ("open", "find_action")]

    class ActionProvider(Provider):
        def discover(self) -> Hits:
            return self.search("")

        async def search(self, query: str) -> Hits:
            """Search the help too, so that "resume" finds Pause."""
            words = query.casefold().replace("-", " ").split()
            for action in offered:
                title = f"{action.label} ({name_key(action.name)})"
                if all(word in f"{title} {action.help}".casefold() for word in words):
                    in_title = all(word in title.casefold() for word in words)
                    row = fit(title, 20) + line(action.help, MUTED)
                    run = partial(self.screen.run_action, format_command(action.name))
                    yield Hit(1 if in_title else 0.5, row, run, text=title)

    return CommandPalette([ActionProvider], placeholder="Type to find an action")


def choose_theme(context: ActionContext) -> Picker:
    app = context.app
    names, apply = sorted(app.available_themes), partial(setattr, app, "theme")

    def save(name: str) -> None:
        apply(name)
        try:
            save_theme(name)
        except UserError as error:
            show_toast(app, str(error), "error")
        else:
            show_toast(app, f"The theme is now {name}.")

    choices = [Choice(name, "", partial(save, name), partial(apply, name)) for name in names]
    picker = Picker("Use theme", choices, cursor=names.index(app.theme))
    picker.undo_preview = partial(apply, app.theme)
    return picker
