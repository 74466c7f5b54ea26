"""The footer shows the keys that apply now."""

from collections.abc import Iterable

from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard.actions import ACTIONS, Action
from wrought_tui.dashboard.styles import KEY, MUTED, justify, line, link

_MOST_KEYS = 7
_MOST_CONTROLS = 3


def format_hint(action: Action, label: str = "") -> Content:
    text = Content.assemble((action.key_name, KEY), f" {label or action.label}")
    return link(text, action.command)


def _join_hints(actions: list[Action]) -> Content:
    return Content("  ").join(map(format_hint, actions))


class Footer(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._shown: list[Action] = []
        self._remark = ""

    def show(self, controls: list[Action], others: Iterable[Action], remark: str) -> None:
        useful = [*controls[:_MOST_CONTROLS], *(action for action in others if action.footer)]
        shown = [*useful[: _MOST_KEYS - 2], ACTIONS["help"], ACTIONS["quit"]]
        if (shown, remark) != (self._shown, self._remark):
            self._shown, self._remark = shown, remark
            self.refresh()

    def render(self) -> Content:
        shown, remark = list(self._shown), line(self._remark, MUTED)
        room = self.size.width - remark.cell_length - 2
        while len(shown) > 2 and _join_hints(shown).cell_length > room:
            del shown[-3]
        return justify(_join_hints(shown), remark, self.size.width)
