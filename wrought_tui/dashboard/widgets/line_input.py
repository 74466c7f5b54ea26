from textual import events
from textual.widgets import Input

from wrought_tui.text import strip_controls


class LineInput(Input):
    def on_paste(self, event: events.Paste) -> None:
        # Input would keep the first line and silently drop the rest.
        event.text = strip_controls(" ".join(event.text.expandtabs(1).splitlines()))
