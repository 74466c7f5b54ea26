"""What every view of a growing file shares: opening it, following its end, and the keys."""

from pathlib import Path
from typing import Any

from textual.geometry import Region
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.text import one_line


class Pager(ScrollView):
    """A subclass reads the file, and finds and draws the page."""

    DEFAULT_CSS = """
    Pager {
        background: $background;
        color: $foreground;
        /* Bars that came and went would change the page's size; a › marks a wider line. */
        overflow: scroll scroll;
        scrollbar-size: 0 1;
    }
    """

    class ModeChanged(Message):
        """Something that the pane's border tells has changed, such as `mode`."""

    def __init__(self, *, follows: bool, id: str | None) -> None:
        super().__init__(id=id)
        self.path: Path | None = None
        self._file: LogFile | None = None
        self._follows = self._following = follows
        self._unreadable = self._announced_mode = ""
        self._placed_while_hidden = False

    @property
    def mode(self) -> str:
        """Return a few words for the pane's border. They may hold typed text, so aren't markup."""
        raise NotImplementedError

    def poll(self) -> None:
        """Handle growth, truncation or replacement. It costs one `stat` if nothing changed."""
        if not self.is_attached:
            return
        if self._file and not self._file.catch_up():
            self._close_file()
        self._file = self._file or self._open_file()
        self._read_more()

    def follow(self) -> None:
        """Go to the end, and stay there as the file grows."""
        self.poll()
        self._following = self._follows
        self._place()

    def scroll_end(self, **options: Any) -> None:
        self.follow()

    def on_mount(self) -> None:
        self.poll()

    def on_unmount(self) -> None:
        if self._file:
            self._file.close()

    def on_show(self) -> None:
        self._place()

    def on_resize(self) -> None:
        self._place()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual sends no Show if anything asks for a region between the unhiding and the layout.
        if self._placed_while_hidden and self.scrollable_content_region.height:
            self.call_later(self._place)
        return super().render_lines(crop)

    def _read_more(self) -> None:
        """Take in a file that was just opened, or that may have grown."""
        raise NotImplementedError

    def _place(self) -> None:
        """Show the page where the view belongs, and set `_placed_while_hidden`."""
        raise NotImplementedError

    def _set_path(self, path: Path | None) -> None:
        if path != self.path:
            self.path = path
            self._close_file()
        self.poll()

    def _open(self, path: Path) -> LogFile:
        return LogFile(path)

    def _open_file(self) -> LogFile | None:
        file, unreadable = None, ""
        try:
            file = self._open(self.path) if self.path else None
        except (FileNotFoundError, NotADirectoryError, ValueError):
            pass
        except OSError as error:
            unreadable = one_line(f"{self.path} can't be read: {error.strerror}.", 500)
        if unreadable != self._unreadable:
            self._unreadable = unreadable
            self.refresh()
        return file

    def _close_file(self) -> None:
        if self._file:
            self._file.close()
        self._file, self._following = None, self._follows

    def _announce_mode(self) -> None:
        if (mode := self.mode) != self._announced_mode:
            self._announced_mode = mode
            self.post_message(self.ModeChanged())
