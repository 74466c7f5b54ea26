"""The footer shows the keys that apply now."""

from collections.abc import Iterable

from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard.actions import ACTIONS, Action
from wrought_tui.dashboard.styles import KEY, MUTED, justify, line, link

_COLUMNS_PER_KEY = 11
_MOST_KEYS = 10


def format_hints(actions: Iterable[Action]) -> Content:
    return Content("  ").join(
        link(Content.assemble((a.key_name, KEY), f" {a.label}"), a.command) for a in actions
    )


class Footer(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._actions: list[Action] = []
        self._remark = ""

    def show(self, actions: list[Action], remark: str) -> None:
        """The most useful actions come first, since the last are dropped for room."""
        if (actions, remark) != (self._actions, self._remark):
            self._actions, self._remark = actions, remark
            self.refresh()

    def render(self) -> Content:
        width, remark = self.size.width, line(self._remark, MUTED)
        most = max(2, min(_MOST_KEYS, width // _COLUMNS_PER_KEY))
        shown = [*self._actions[: most - 2], ACTIONS["help"], ACTIONS["quit"]]
        while len(shown) > 2 and format_hints(shown).cell_length > width - remark.cell_length - 2:
            del shown[-3]
        return justify(format_hints(shown), remark, width)
