from textual import events
from textual.widgets import Input

from wrought_tui.text import strip_controls


class LineInput(Input):
    """Its Submitted message has the text as it was at Enter, though `value` may have more."""

    def on_key(self, event: events.Key) -> None:
        # Input's own binding runs later, when the keys behind Enter have joined the text.
        if event.key == "enter":
            event.stop()
            self.post_message(self.Submitted(self, self.value))

    def on_paste(self, event: events.Paste) -> None:
        # Input would keep the first line and silently drop the rest.
        event.text = strip_controls(" ".join(event.text.expandtabs(1).splitlines()))
