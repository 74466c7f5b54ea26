"""The review puts the list of files above the diff, or beside it where there is room."""

from textual import events
from textual.containers import Container
from textual.content import Content

from wrought_tui.dashboard.review.stream import Stream
from wrought_tui.dashboard.review.view import DiffView
from wrought_tui.dashboard.styles import DOUBT, ROLE_STYLES, draw_counts, fit, keep_end, line
from wrought_tui.dashboard.widgets.rows import Rows

_ROOM_FOR_DIFF = 90
_LEAST_SIDE = 36
_ROLE_WIDTH = 6


class FileList(Rows, can_focus=False):
    """Its cursor follows the diff, which keeps the focus."""

    def __init__(self, diff: DiffView) -> None:
        super().__init__()
        self._diff = diff
        self._stream = diff.stream
        self._doubted: set[int] = set()
        self._counts_width = 0
        self.natural_width = 0
        """No path is cut at this width."""

    def show(self, stream: Stream, current: int) -> None:
        if stream is not self._stream:
            self._stream, files = stream, stream.files
            self._doubted = set(map(stream.find_file, stream.doubted_rows))
            self._counts_width = max((len(f"+{f.added} −{f.removed}") for f in files), default=0)
            longest = max((len(file.path) for file in files), default=0)
            self.natural_width = _ROLE_WIDTH + longest + self._counts_width + 6
        self.set_rows(len(stream.files), current)

    def draw_row(self, index: int, width: int) -> Content:
        file = self._stream.files[index]
        role = fit(Content.styled(*ROLE_STYLES[file.is_test]), _ROLE_WIDTH)
        sign = Content.styled(" ? " if index in self._doubted else "   ", f"bold {DOUBT}")
        room = min(width, self.natural_width - 3) - _ROLE_WIDTH - len(sign) - self._counts_width
        counts = draw_counts(file.added, file.removed)
        return Content.assemble(role, keep_end(line(file.path), room), sign, counts)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if (index := self.find_row(event)) is not None:
            self._diff.call_later(self._diff.show_file, index)
            self._diff.focus()


class Review(Container):
    def __init__(self) -> None:
        self.diff = DiffView()
        self.files = FileList(self.diff)
        self.files.display = False
        super().__init__(self.files, self.diff)

    def on_stream_view_changed(self) -> None:
        self.files.show(self.diff.stream, self.diff.current_file)
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        (width, height), files = self.size, self.files
        beside = width >= _ROOM_FOR_DIFF + _LEAST_SIDE
        self.set_class(beside, "-beside")
        # Above the diff, a list of one would only repeat the row below it.
        files.display = files.count > (0 if beside else 1)
        side = min(max(_LEAST_SIDE, files.natural_width + 1), width - _ROOM_FOR_DIFF, width // 3)
        files.styles.width = side if beside else "1fr"
        most = max(2, height // (12 if self.diff.in_review else 4))
        files.styles.height = "1fr" if beside else min(files.count, most) + 1
