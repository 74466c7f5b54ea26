from textual.content import Content
from textual.reactive import reactive
from textual.widget import Widget

from wrought_tui.dashboard.keymap import Hints, format_command, name_key
from wrought_tui.dashboard.styles import KEY, MUTED, justify, line, link

_COLUMNS_PER_KEY = 11
_MOST_KEYS = 10
_ALWAYS = {"help": "Help", "quit": "Quit"}


def format_hints(hints: Hints) -> Content:
    return Content("  ").join(
        link(Content.assemble((name_key(action), KEY), f" {label}"), format_command(action))
        for action, label in hints.items()
    )


class Footer(Widget):
    ALLOW_SELECT = False
    hints: reactive[tuple[tuple[str, str], ...]] = reactive(())
    """The most useful come first, since the last are dropped for room."""
    remark = reactive("")

    def on_mount(self) -> None:
        self.auto_links = False

    def render(self) -> Content:
        width, remark = self.size.width, line(self.remark, MUTED)
        most = max(0, min(_MOST_KEYS, width // _COLUMNS_PER_KEY) - len(_ALWAYS))
        shown, room = dict(self.hints[:most]), width - remark.cell_length - 2
        while shown and format_hints(shown | _ALWAYS).cell_length > room:
            shown.popitem()
        return justify(format_hints(shown | _ALWAYS), remark, width)
