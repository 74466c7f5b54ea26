"""One line with the keys that apply now."""

from collections.abc import Iterable

from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard import keys
from wrought_tui.dashboard.keys import Key
from wrought_tui.dashboard.looks import KEY, MUTED, clickable, line, spread

_MOST_KEYS = 7
_MOST_CONTROLS = 3


def hints(shown: Iterable[Key]) -> Content:
    return Content("  ").join(
        clickable(Content.assemble((key.shown, KEY), f" {key.label}"), key.action) for key in shown
    )


class Footer(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._keys: list[Key] = []
        self._remark = ""

    def show(self, controls: list[Key], others: Iterable[Key], remark: str) -> None:
        useful = [*controls[:_MOST_CONTROLS], *(key for key in others if key.footer)]
        shown = [*useful[: _MOST_KEYS - 2], keys.HELP, keys.QUIT]
        if (shown, remark) != (self._keys, self._remark):
            self._keys, self._remark = shown, remark
            self.refresh()

    def render(self) -> Content:
        shown, remark = list(self._keys), line(self._remark, MUTED)
        while (
            len(shown) > 2 and hints(shown).cell_length + remark.cell_length + 2 > self.size.width
        ):
            del shown[-3]
        return spread(hints(shown), remark, self.size.width)
