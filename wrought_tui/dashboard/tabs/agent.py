from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.cache import LRUCache
from textual.content import Content
from textual.strip import Strip
from textual.timer import Timer
from textual.visual import Visual

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.log.file import LogFile
from wrought_tui.dashboard.log.pager import Pager
from wrought_tui.dashboard.styles import MUTED, line, shorten_home
from wrought_tui.store.tasks import locate_project, locate_writers_top
from wrought_tui.views import activity, second_tests
from wrought_tui.views.status import LoopView

if TYPE_CHECKING:
    from wrought_tui.dashboard.tabs.agent_window import Place, Window

_Position = tuple[int, int]
"""The index of a step in the window, and a row of that step."""

_WHEEL_ROWS = 3
_NEXT_BATCH_AFTER = 0.005
_SHORTEST_REDRAW_GAP = 0.1


class AgentView(Pager, can_focus=True):
    """It never knows how many rows the whole file has, so its position is a step and a row."""

    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__(follows=True, id="Agent")
        self._view: LoopView | None = None
        self._window: Window | None = None
        self._top: tuple[Place, int] = (0, 0), 0
        """Unless it follows the end, the page starts at this row of this step."""
        self._size_followed = 0
        self._is_folded = True
        self._drawn: LRUCache[object, list[Content]] = LRUCache(300)
        self._strips: LRUCache[object, Strip] = LRUCache(300)
        self._page: list[Content] = []
        self._next_batch: Timer | None = None
        self._next_poll: Timer | None = None

    @property
    def mode(self) -> str:
        if not (self._window and self._window.steps):
            return ""
        fold = f"{name_key('right')} unfolds" if self._is_folded else f"{name_key('left')} folds"
        if self._following:
            return f"{fold} · following"
        size = self._window.file.size
        news = "new activity · " if size > self._size_followed else ""
        return f"{fold} · {100 * self._top[0][0] // size}% · {news}{name_key('end')} follows"

    @property
    def growing_path(self) -> Path | None:
        """Return the log of the agent whose turn it is."""
        view = self._view
        is_writing = view and second_tests.are_running(view)
        return activity.find_writers_source(view) if view and is_writing else self.path

    def select(self, view: LoopView | None) -> None:
        self._view = view
        self._set_path(activity.find_source(view) if view else None)

    def poll_soon(self) -> None:
        """Take a busy agent's events in batches, since each one would redraw the whole page."""
        self._next_poll = self._next_poll or self.set_timer(_SHORTEST_REDRAW_GAP, self.poll)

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

    def on_mouse_scroll_up(self) -> None:
        self._scroll_by(-_WHEEL_ROWS)

    def on_mouse_scroll_down(self) -> None:
        self._scroll_by(_WHEEL_ROWS)

    def scroll_to(self, x: float | None = None, y: float | None = None, **options: Any) -> None:
        # Textual's own offset stays at 0, so its keys ask for a distance.
        if y:
            self._scroll_by(round(y))

    def scroll_home(self, **options: Any) -> None:
        if self._window:
            self._window.move_to_start()
            self._top, self._following = ((0, 0), 0), False
            self._place()
            self._scroll_by(0)

    def action_scroll_left(self) -> None:
        self._is_folded = True
        self._place()

    def action_scroll_right(self) -> None:
        self._is_folded = False
        self._place()

    def _open(self, path: Path) -> LogFile:
        from wrought_tui.dashboard.log.merged import MergedLog

        writers = activity.find_writers_source(self._view) if self._view else None
        return MergedLog(path, writers) if writers else LogFile(path)

    def _read_more(self) -> None:
        self._next_poll = None
        if self._file and self._view and not self._window:
            # These load the clients, which the first frame must not wait for.
            from wrought_tui.dashboard.tabs.agent_window import Window
            from wrought_tui.views.agent_steps import StepReader

            reader = StepReader(activity.find_client(self._view), *_list_roots(self._view))
            self._window = Window(self._file, reader)
        self._place()

    def _close_file(self) -> None:
        super()._close_file()
        self._window = None

    def _place(self) -> None:
        self._placed_while_hidden = not self.size
        if not self.size:
            return
        is_whole = self._read_batch()
        page = self._list_rows() or self._explain_empty_page(is_whole=is_whole)
        if list(map(_identify, page)) != list(map(_identify, self._page)):
            self._page = page
            self.refresh()
        self._announce_mode()

    def _read_batch(self) -> bool:
        """Read around the page, and return False if more is to come after the next frame."""
        if self._next_batch:
            self._next_batch.stop()
        if not (window := self._window):
            return True
        # A step takes a row or more, so this covers the page and one on either side.
        reach = 2 * self.size.height + 10
        if self._following:
            is_whole, self._size_followed = window.cover_end(reach), window.file.size
        else:
            is_whole = window.cover(self._top[0], reach)
        self._next_batch = None if is_whole else self.set_timer(_NEXT_BATCH_AFTER, self._place)
        return is_whole

    def _explain_empty_page(self, *, is_whole: bool) -> list[Content]:
        why = self._unreadable or (activity.explain_no_activity(self._view) if self._view else "")
        return line(shorten_home(why) if is_whole else "Reading…", MUTED).wrap(self.size.width)

    def _draw_step(self, index: int) -> list[Content]:
        from wrought_tui.dashboard.tabs.agent_drawing import StepLayout, draw_step

        assert self._window
        steps, (width, height) = self._window.steps, self.size
        layout = StepLayout(width, max(3, height // 6) if self._is_folded else None)
        if (key := (steps[index], layout)) not in self._drawn:
            self._drawn[key] = draw_step(*key)
        before, step = steps[max(0, index - 1)], steps[index]
        has_gap = (before.event.kind, before.is_writers) != (step.event.kind, step.is_writers)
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
        if self._following:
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
        self._following = False
        is_near_end = len(self._window.steps) - index <= self.size.height
        if is_near_end and (index, row) >= (last := self._find_last_top()):
            (index, row), self._following = last, self._window.is_at_end
        self._top = self._window.steps[index].place, row
        self._place()


def _list_roots(view: LoopView) -> list[Path]:
    if not (task := view.task):
        return [view.project]
    return [view.project, locate_project(task), locate_writers_top(task) / task.prefix]


def _identify(row: Content) -> object:
    # Contents are equal if their text is, whatever their colours.
    return row.plain, tuple(row.spans)
