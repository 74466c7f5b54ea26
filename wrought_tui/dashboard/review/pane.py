"""The review puts the list of files above the diff, or beside it where there is room."""

from textual.app import ComposeResult
from textual.containers import Container

from wrought_tui.dashboard.review.files import FileList
from wrought_tui.dashboard.review.view import DiffView

_ROOM_FOR_DIFF = 90
_LEAST_SIDE = 36


class Review(Container):
    DEFAULT_CSS = """
    Review FileList { border-bottom: solid $border-blurred; }
    Review.-beside { layout: horizontal; }
    Review.-beside FileList { border-bottom: none; border-right: solid $border-blurred; }
    Review DiffView { width: 1fr; height: 1fr; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.files, self.diff = FileList(), DiffView()
        self.files.display = False

    def compose(self) -> ComposeResult:
        yield self.files
        yield self.diff

    def on_diff_view_moved(self) -> None:
        self.files.show(self.diff.patch, self.diff.current_file)
        self._arrange()

    def on_file_list_chosen(self, message: FileList.Chosen) -> None:
        # A message that was posted from here would bubble no further than here.
        self.diff.call_later(self.diff.show_file, message.index)
        self.diff.focus()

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
        files.styles.height = "1fr" if beside else min(files.count, max(2, height // 4)) + 1
