"""The Agent tab shows what the agent says and does, live."""

from pathlib import Path
from typing import TYPE_CHECKING

from textual.cache import LRUCache
from textual.content import Content
from textual.events import MouseScrollDown, MouseScrollUp
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.timer import Timer
from textual.visual import Visual
from textual.widget import Widget

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.styles import MUTED, line, shorten_home
from wrought_tui.views import activity
from wrought_tui.views.status import LoopView

if TYPE_CHECKING:
    from wrought_tui.dashboard.tabs.agent_window import Place, Window

_Position = tuple[int, int]
"""This is the index of a step in the window, and a row of that step."""

_WHEEL_ROWS = 3
_NEXT_BATCH_AFTER = 0.005
_SHORTEST_REDRAW_GAP = 0.1


class AgentView(Widget, can_focus=True):
    """An AgentView never knows how many rows the whole file has, so it scrolls by itself."""

    ALLOW_SELECT = False
    DEFAULT_CSS = """
    AgentView {
        height: 1fr;
        padding: 0 1;
        background: $background;
        color: $foreground;
    }
    """

    def __init__(self) -> None:
        super().__init__(id="Agent")
        self.path: Path | None = None
        self.mode = ""
        self._view: LoopView | None = None
        self._window: Window | None = None
        self._unreadable = ""
        self._top: tuple[Place, int] | None = None
        """The page starts at this row of this step. With None, it follows the end."""
        self._size_followed = 0
        self._is_folded = True
        self._drawn: LRUCache[object, list[Content]] = LRUCache(300)
        self._strips: LRUCache[object, Strip] = LRUCache(300)
        self._page: list[Content] = []
        self._page_size = Size()
        self._next_batch: Timer | None = None
        self._next_poll: Timer | None = None

    def select(self, view: LoopView | None) -> None:
        path = activity.find_source(view) if view else None
        if path != self.path:
            self._close_file()
        self._view, self.path = view, path
        self.poll()

    def poll_soon(self) -> None:
        """Take a busy agent's events in batches, since each one would redraw the whole page."""
        self._next_poll = self._next_poll or self.set_timer(_SHORTEST_REDRAW_GAP, self.poll)

    def poll(self) -> None:
        """Handle growth, truncation or replacement."""
        self._next_poll = None
        if self._window and not self._window.file.catch_up():
            self._close_file()
        if self._window is None:
            self._open_file()
        self._update()

    def render_lines(self, crop: Region) -> list[Strip]:
        # A tab that was just opened has no size until now.
        if self._page_size != self.size:
            self._update()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width = self.size.width
        if y >= len(self._page) or not (row := self._page[y]):
            return Strip.blank(width, self.rich_style)
        if (key := (_identify(row), width)) not in self._strips:
            cropped = row.truncate(width, ellipsis=True)
            strips = Visual.to_strips(self, cropped, width, 1, self.visual_style, pad=True)
            self._strips[key] = strips[0]
        return self._strips[key]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._strips.clear()

    def on_unmount(self) -> None:
        self._close_file()

    def on_mouse_scroll_up(self, event: MouseScrollUp) -> None:
        event.stop()
        self._scroll_by(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self, event: MouseScrollDown) -> None:
        event.stop()
        self._scroll_by(_WHEEL_ROWS)

    def action_scroll_up(self) -> None:
        self._scroll_by(-1)

    def action_scroll_down(self) -> None:
        self._scroll_by(1)

    def action_page_up(self) -> None:
        self._scroll_by(-self.size.height)

    def action_page_down(self) -> None:
        self._scroll_by(self.size.height)

    def action_scroll_home(self) -> None:
        if self._window:
            self._window.move_to_start()
            self._top = (0, 0), 0
            self._update()
            self._scroll_by(0)

    def action_scroll_end(self) -> None:
        self._top = None
        self.poll()

    def action_scroll_left(self) -> None:
        self._is_folded = True
        self._update()

    def action_scroll_right(self) -> None:
        self._is_folded = False
        self._update()

    def _open_file(self) -> None:
        self._unreadable = ""
        if not (self._view and self.path):
            return
        # These load the clients, which the first frame must not wait for.
        from wrought_tui.dashboard.tabs.agent_window import Window
        from wrought_tui.views.agent_steps import StepReader

        try:
            file = LogFile(self.path)
        except (FileNotFoundError, NotADirectoryError, ValueError):
            return
        except OSError as error:
            self._unreadable = f"{self.path} can't be read: {error.strerror}."
            return
        reader = StepReader(activity.find_client(self._view), self._view.project)
        self._window = Window(file, reader)

    def _close_file(self) -> None:
        if self._window:
            self._window.file.close()
        self._window = self._top = None

    def _update(self) -> None:
        """Read what the page needs, and draw it."""
        self._page_size = self.size
        if not self.size:
            return
        is_whole = self._read_batch()
        page = self._list_rows() or self._explain_empty_page(is_whole=is_whole)
        if list(map(_identify, page)) != list(map(_identify, self._page)):
            self._page = page
            self.refresh()
        if (mode := self._describe_mode()) != self.mode:
            self.mode = mode
            self.post_message(LogView.ModeChanged())  # The pane redraws its border for this.

    def _read_batch(self) -> bool:
        """Read around the page, and return False if more is to come after the next frame."""
        if self._next_batch:
            self._next_batch.stop()
        if not (window := self._window):
            return True
        # A step takes a row or more, so this covers the page and one on either side.
        reach = 2 * self.size.height + 10
        if self._top is None:
            is_whole, self._size_followed = window.cover_end(reach), window.file.size
        else:
            is_whole = window.cover(self._top[0], reach)
        self._next_batch = None if is_whole else self.set_timer(_NEXT_BATCH_AFTER, self._update)
        return is_whole

    def _explain_empty_page(self, *, is_whole: bool) -> list[Content]:
        why = self._unreadable or (activity.explain_no_activity(self._view) if self._view else "")
        return line(shorten_home(why) if is_whole else "Reading…", MUTED).wrap(self.size.width)

    def _describe_mode(self) -> str:
        if not (self._window and self._window.steps):
            return ""
        fold = f"{name_key('right')} unfolds" if self._is_folded else f"{name_key('left')} folds"
        if self._top is None:
            return f"{fold} · following"
        size = self._window.file.size
        news = "new activity · " if size > self._size_followed else ""
        return f"{fold} · {100 * self._top[0][0] // size}% · {news}{name_key('end')} follows"

    def _draw_step(self, index: int) -> list[Content]:
        from wrought_tui.dashboard.tabs.agent_drawing import Layout, draw_step

        assert self._window
        steps, (width, height) = self._window.steps, self.size
        layout = Layout(width, max(3, height // 6) if self._is_folded else None)
        if (key := (steps[index], layout)) not in self._drawn:
            self._drawn[key] = draw_step(*key)
        has_gap = index and steps[index - 1].event.kind != steps[index].event.kind
        return [Content(), *self._drawn[key]] if has_gap else self._drawn[key]

    def _list_rows(self) -> list[Content]:
        if not (self._window and self._window.steps):
            return []
        first, row = self._find_top()
        rows = self._draw_step(first)[row:]
        for index in range(first + 1, len(self._window.steps)):
            if len(rows) >= self.size.height:
                break
            rows += self._draw_step(index)
        return rows[: self.size.height]

    def _find_top(self) -> _Position:
        assert self._window
        if self._top is None:
            return self._find_last_top()
        index = self._window.find_step(self._top[0])
        return index, min(self._top[1], len(self._draw_step(index)) - 1)

    def _find_last_top(self) -> _Position:
        """Return the top of the page that ends with the window's last row."""
        assert self._window
        last = len(self._window.steps) - 1
        return self._move((last, len(self._draw_step(last)) - 1), 1 - self.size.height)

    def _move(self, position: _Position, rows: int) -> _Position:
        assert self._window
        index, row = position[0], position[1] + rows
        while row < 0 < index:
            index -= 1
            row += len(self._draw_step(index))
        while index < len(self._window.steps) - 1 and row >= len(self._draw_step(index)):
            row -= len(self._draw_step(index))
            index += 1
        return index, max(0, row)

    def _scroll_by(self, rows: int) -> None:
        if not (self._window and self._window.steps):
            return
        index, row = self._move(self._find_top(), rows)
        is_near_end = len(self._window.steps) - index <= self.size.height
        if is_near_end and (index, row) >= (last := self._find_last_top()):
            index, row = last
            is_following = self._window.is_at_end
        else:
            is_following = False
        self._top = None if is_following else (self._window.steps[index].place, row)
        self._update()


def _identify(row: Content) -> object:
    # Contents are equal if their text is, whatever their colours.
    return row.plain, tuple(row.spans)
