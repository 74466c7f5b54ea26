"""The file list names a change's files, and says which are code and which are tests."""

from bisect import bisect_right

from textual import events
from textual.content import Content
from textual.message import Message

from wrought_tui.dashboard.review.patch import Patch
from wrought_tui.dashboard.styles import DOUBT, fit, line
from wrought_tui.dashboard.widgets.cells import ROLE_STYLES, draw_counts, keep_end
from wrought_tui.dashboard.widgets.rows import Rows

_ROLE_WIDTH = 6


class FileList(Rows, can_focus=False):
    """Its cursor follows the diff, which keeps the focus."""

    class Chosen(Message):
        def __init__(self, index: int) -> None:
            super().__init__()
            self.index = index

    def __init__(self) -> None:
        super().__init__()
        self._patch = Patch()
        self._doubted: set[int] = set()
        self._counts_width = 0
        self.natural_width = 0
        """No path is cut at this width."""

    def show(self, patch: Patch, current: int) -> None:
        if patch is not self._patch:
            self._patch, files = patch, patch.files
            self._doubted = {bisect_right(patch.file_rows, row) - 1 for row in patch.doubted_rows}
            self._counts_width = max((len(f"+{f.added} −{f.removed}") for f in files), default=0)
            longest = max((len(file.path) for file in files), default=0)
            self.natural_width = _ROLE_WIDTH + longest + self._counts_width + 6
        self.set_rows(len(patch.files), current)

    def draw_row(self, index: int, width: int) -> Content:
        file = self._patch.files[index]
        role = fit(Content.styled(*ROLE_STYLES[file.is_test]), _ROLE_WIDTH)
        sign = Content.styled(" ? " if index in self._doubted else "   ", f"bold {DOUBT}")
        room = min(width, self.natural_width - 3) - _ROLE_WIDTH - len(sign) - self._counts_width
        counts = draw_counts(file.added, file.removed)
        return Content.assemble(role, keep_end(line(file.path), room), sign, counts)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if (index := self.find_row(event)) is not None:
            self.post_message(self.Chosen(index))
