"""The panes are laid out in one of two ways: as the overview, or around one loop."""

from collections.abc import Callable

from textual.containers import Container, Vertical
from textual.widget import Widget

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.keymap import Hints
from wrought_tui.dashboard.model.feed.board import Board, LoopEntry
from wrought_tui.dashboard.styles import line
from wrought_tui.dashboard.tabs.about import build_about
from wrought_tui.dashboard.tabs.detail import Detail
from wrought_tui.dashboard.tabs.summary import build_preview
from wrought_tui.dashboard.widgets.iterations import Iterations
from wrought_tui.dashboard.widgets.loops import Loops
from wrought_tui.dashboard.widgets.page import Page

_WIDE, _VERY_WIDE = 120, 170
_BORDERS, _TABLE_FRAME, _HEADER_AND_FOOTER = 2, 3, 5
_SHORTEST_PREVIEW, _ROOM_FOR_SUMMARY, _USUAL_PREVIEW = 4, 7, 12


class Panes(Container):
    def __init__(self, clock: Callable[[], float], redraw: Callable[[], None]) -> None:
        self._redraw = redraw
        self.loops, self.iterations = Loops(clock), Iterations()
        self.detail = Detail(self.iterations.move_to)
        self._about, self._preview = Page(id="about"), Page(id="preview")
        self._about.can_focus = self._preview.can_focus = self._preview.auto_links = False
        self._about.border_title = "About"
        side = Vertical(self.loops, self._about, self._preview, id="side")
        # The likeliest layout, so that the first frame need not style every pane twice.
        likeliest = "-wide" if self.app.size.width >= _WIDE else ""
        super().__init__(side, self.iterations, self.detail, classes=likeliest)
        self.in_overview = self.is_zoomed = False

    @property
    def current(self) -> Widget:
        """Return the list in the overview, and else the visible tab."""
        return self.loops if self.in_overview else self.detail.current

    @property
    def in_review(self) -> bool:
        """The Diff tab then has the whole screen, with the verdict and comments."""
        return self.detail.diff.in_review

    @property
    def focus_name(self) -> str:
        return (self.screen.focused and self.screen.focused.id) or ""

    def switch(self, *, overview: bool) -> None:
        """Show the overview, or the selected loop."""
        self.in_overview, self.detail.diff.in_review = overview, False
        self.is_zoomed &= not overview
        self._redraw()
        has_runs = self.iterations.selection.view and not overview
        self.screen.set_focus(self.iterations if has_runs else self.current)

    def open_review(self) -> None:
        if not _has_change(self.loops.selected):
            show_toast(self.app, "This loop has no checkpoints, so it has no change to review.")
            return
        self.iterations.show(self.loops.selected, hold=False)
        self.iterations.move_to(self.iterations.count - 1)
        self.in_overview, self.detail.diff.in_review = False, True
        self._redraw()
        self.screen.set_focus(self.current)

    def leave_overview(self) -> None:
        """Show the selected loop's panes, also from a review."""
        if (self.in_overview or self.in_review) and self.loops.selected:
            self.switch(overview=False)

    def step_run(self, by: int) -> None:
        self.leave_overview()
        self.iterations.move_to(self.iterations.cursor + by)

    def show_tab(self, name: str) -> None:
        self.leave_overview()
        if why := "No row is selected." if self.in_overview else self.detail.explain_hidden(name):
            show_toast(self.app, why)
            return
        self.detail.switch(name)
        self.screen.set_focus(self.current)
        self._redraw()

    def show_check(self, folder: str) -> None:
        self.leave_overview()
        self.detail.switch("Log")
        self.detail.chosen_check = folder
        self.show_tab("Log")

    def toggle_zoom(self) -> None:
        self.leave_overview()
        if not self.in_overview:
            self.is_zoomed = not self.is_zoomed
            self.screen.set_focus(self.current)
            self._redraw()

    def show_overview(self, board: Board, height: int, steps: Hints) -> None:
        """The list gets the lines that it needs, but a wide terminal always has a preview."""
        entry = self.loops.selected
        self.iterations.show(entry, hold=False)
        self._set_layout("-overview")
        self.styles.grid_rows = "1fr"
        lines = height - max(1, self.loops.count) - _BORDERS
        if self.app.size.width >= _WIDE:
            lines = max(lines, min(height // 3, _USUAL_PREVIEW))
        self._preview.display = lines >= _SHORTEST_PREVIEW
        if self._preview.display:
            latest = board.latest.get(entry.key, "") if entry else ""
            selection, brief = self.iterations.selection, lines < _ROOM_FOR_SUMMARY
            self._preview.styles.height = lines
            self._preview.border_title = line(entry.row.name if entry else "")
            self._preview.show(build_preview(selection, latest, steps, brief=brief))

    def show_loop(self, board: Board) -> None:
        entry = self.loops.selected
        self.iterations.show(entry, hold=self.detail.is_being_read and not self.in_review)
        if self.in_review and not _has_change(entry):
            self.detail.diff.in_review = False
        is_narrow = self.app.size.width < _WIDE or self.is_zoomed or self.in_review
        self._arrange_around_loop(is_narrow=is_narrow)
        # About needs the clients, which are loaded after the first frame.
        self.detail.with_about = is_narrow and board.complete
        self.detail.choose_tab(self.iterations.selection)
        self.detail.show(self.iterations.selection)
        self._about.show(build_about(entry) if entry and board.complete and not is_narrow else [])

    def _arrange_around_loop(self, *, is_narrow: bool) -> None:
        (width, height), view = self.app.size, self.iterations.selection.view
        has_list = self.loops.several and not is_narrow
        table = min(max(1, self.iterations.count) + _TABLE_FRAME, max(5, height * 3 // 8))
        beside = height - _HEADER_AND_FOOTER
        self._about.styles.max_height = max(beside * 2 // 5, beside - self.loops.count - _BORDERS)
        is_bare = self.is_zoomed or self.in_review or (view is None and not has_list)
        classes = {
            "-bare": is_bare,
            "-wide": not (is_bare or is_narrow),
            "-very-wide": width >= _VERY_WIDE,
            "-loopless": view is None,
        }
        self._set_layout(*(name for name, holds in classes.items() if holds))
        self.styles.grid_rows = "1fr" if is_bare else f"{table} 1fr"
        self._preview.display = False

    def _set_layout(self, *classes: str) -> None:
        if self.classes != set(classes):  # Setting them styles every pane again.
            self.set_classes(classes)


def _has_change(entry: LoopEntry | None) -> bool:
    return bool(entry and entry.view and entry.view.loop.trees and entry.view.loop.has_verifier)
