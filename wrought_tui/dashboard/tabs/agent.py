"""The Agent tab shows what the agent says and does, live."""

from pathlib import Path

from textual.scroll_view import ScrollView

from wrought_tui.views.status import LoopView


class AgentView(ScrollView, can_focus=True):
    def __init__(self) -> None:
        super().__init__(id="Agent")
        self.path: Path | None = None
        self.mode = ""

    def select(self, view: LoopView | None) -> None:
        raise NotImplementedError

    def poll(self) -> None:
        raise NotImplementedError
