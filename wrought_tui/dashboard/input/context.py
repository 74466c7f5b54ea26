"""An action, and what it is told: how the dashboard was opened, and what is selected."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, NamedTuple, Self

from textual.app import App
from textual.screen import Screen

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.feed.feed import Feed
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.panes import Panes
from wrought_tui.views.status import LoopView


class DashboardOptions(NamedTuple):
    read_only: bool
    banner: str
    suggested_model: str
    clock: Callable[[], float]


class ActionContext(NamedTuple):
    app: App[Any]
    options: DashboardOptions
    feed: Feed
    panes: Panes
    selection: Selection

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


Outcome = Screen[Any] | None
Requirement = Callable[[DashboardOptions, LoopEntry | None], str]
"""Returns why an action is unavailable, or ""."""


class Action(NamedTuple):
    name: str
    label: str
    help: str
    handler: Callable[[ActionContext], Outcome | Awaitable[Outcome]] = lambda _: None
    """A screen that it returns is opened. A dialog handles its own actions, which have none."""
    why_unavailable: Requirement = lambda *_: ""
    footer: bool = False
