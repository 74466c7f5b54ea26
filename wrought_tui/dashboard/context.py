"""These records tell an action how the dashboard was opened and what is selected."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

from textual.app import App
from textual.widget import Widget

from wrought_tui.dashboard.feed.board import Board, LoopEntry
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.views.status import LoopView


class DashboardOptions(NamedTuple):
    read_only: bool
    banner: str
    suggested_model: str
    clock: Callable[[], float]


class ActionContext(NamedTuple):
    app: App[Any]
    options: DashboardOptions
    board: Board
    selection: Selection
    pane: str
    tab: Widget
    reload: Callable[[], None]

    @property
    def entry(self) -> LoopEntry:
        assert self.selection.entry, "The action's availability must require a selection."
        return self.selection.entry

    @property
    def view(self) -> LoopView:
        assert self.selection.view, "The action's availability must require a loop."
        return self.selection.view

    def with_view(self, view: LoopView) -> Self:
        return self._replace(selection=Selection(replace(self.entry, view=view)))
