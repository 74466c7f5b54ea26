import gc
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import App
from textual.binding import Binding, BindingType
from textual.events import Event, Key, Paste
from textual.filter import LineFilter, NoColor
from textual.message import Message

from wrought_tui.dashboard.alerts import NAME, Alerts, show_toast
from wrought_tui.dashboard.input.context import DashboardOptions
from wrought_tui.dashboard.input.keys import install_keys
from wrought_tui.dashboard.input.type_ahead import TypeAhead
from wrought_tui.dashboard.model.feed.feed import Feed
from wrought_tui.dashboard.screen import MainScreen
from wrought_tui.dashboard.terminal_input import FilteringDriver
from wrought_tui.dashboard.themes import install_themes


class Dashboard(App[None]):
    TITLE = NAME
    CSS_PATH = "dashboard.tcss"
    ENABLE_COMMAND_PALETTE = False  # The `find_action` action opens it, and never over a dialog.
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+c", "quit", priority=True)]

    class FilesChanged(Message):
        def can_replace(self, message: Message) -> bool:
            return isinstance(message, Dashboard.FilesChanged)

    def __init__(
        self,
        projects: list[Path],
        *,
        everywhere: bool = False,
        read_only: bool = False,
        banner: str = "",
        suggested_model: str = "",
        clock: Callable[[], float] = time.time,
    ) -> None:
        super().__init__(driver_class=FilteringDriver)
        self.animation_level = "none"
        self._colourless = [NoColor()] if self.no_color else []
        self._config_errors = install_keys(self) + install_themes(self)
        self._alerts = Alerts(self, clock())
        self.feed = Feed(
            projects, lambda: self.post_message(self.FilesChanged()), everywhere=everywhere
        )
        self._options = DashboardOptions(read_only, banner, suggested_model, clock)
        self.type_ahead = TypeAhead(self, super().on_event)

    async def on_event(self, event: Event) -> None:
        if isinstance(event, Key | Paste) and not event.is_forwarded:
            await self.type_ahead.take(event)
        else:
            await super().on_event(event)

    def run_or_raise(self) -> None:
        """Textual keeps a crash to itself, so the command would exit 0 and log nothing."""
        self.run()
        if self.return_code:
            raise getattr(self, "_exception", None) or RuntimeError("the dashboard crashed")

    def get_default_screen(self) -> MainScreen:
        self.feed.start()
        self.main = MainScreen(self.feed, self._options)
        return self.main

    def get_line_filters(self) -> Sequence[LineFilter]:
        # Textual's own answer to NO_COLOR is shades of grey, which are colours all the same.
        return self._colourless or super().get_line_filters()

    def refresh_css(self, animate: bool = True) -> None:
        if self.screen_stack:
            super().refresh_css(animate)
        else:
            # For the first theme, Textual would parse all the CSS and throw the result away.
            self.stylesheet.set_variables(self.get_css_variables())

    def on_ready(self) -> None:
        if not gc.get_freeze_count():
            gc.freeze()
        gc.set_threshold(50_000)
        self.feed.read_the_rest()
        for message in self._config_errors:
            show_toast(self, message, "error")

    def on_unmount(self) -> None:
        self.feed.stop()
        self._alerts.close()

    def on_dashboard_files_changed(self) -> None:
        board = self.feed.board
        if not self.main.is_running:
            return
        if board is not self.main.board:
            self._alerts.update(board)
        self.main.show(board)
