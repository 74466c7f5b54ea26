"""The keys that apply now."""

from textual.content import Content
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

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._hints: list[tuple[str, str]] = []
        self._remark = ""

    def show(self, hints: Hints, remark: str) -> None:
        """The most useful hints come first, since the last are dropped for room."""
        if (list(hints.items()), remark) != (self._hints, self._remark):
            self._hints, self._remark = list(hints.items()), remark
            self.refresh()

    def render(self) -> Content:
        width, remark = self.size.width, line(self._remark, MUTED)
        most = max(0, min(_MOST_KEYS, width // _COLUMNS_PER_KEY) - len(_ALWAYS))
        shown, room = dict(self._hints[:most]), width - remark.cell_length - 2
        while shown and format_hints(shown | _ALWAYS).cell_length > room:
            shown.popitem()
        return justify(format_hints(shown | _ALWAYS), remark, width)
