"""How states look, and the one door through which other people's text reaches the screen."""

import re
from pathlib import Path
from typing import NamedTuple

from textual.content import Content
from textual.style import Style

from wrought_tui.dashboard.feed.board import Entry
from wrought_tui.loop.model import Loop, Status
from wrought_tui.text import clip, one_line, strip_controls

MUTED = "$text-muted"
KEY = "bold $accent"
GOOD, BAD, DOUBT, BUSY = "$success", "$error", "$warning", "$primary"
_LONGEST_PROSE = 20_000


class Look(NamedTuple):
    """A colour never comes without its glyph or its word."""

    glyph: str
    word: str
    colour: str

    @property
    def content(self) -> Content:
        return line(f"{self.glyph} {self.word}", self.colour)


_STATUSES = {
    Status.RUNNING: Look("●", "running", BUSY),
    Status.VERIFYING: Look("◐", "verifying", "$secondary"),
    Status.PAUSED: Look("‖", "paused", DOUBT),
    Status.REDLINE: Look("▲", "redline", BAD),
    Status.PASSED: Look("✓", "passed", GOOD),
    Status.EXHAUSTED: Look("✗", "exhausted", BAD),
    Status.CANCELLED: Look("⊘", "cancelled", MUTED),
}


def look_of(entry: Entry) -> Look:
    if entry.view is None:
        return Look("!", "unreadable", BAD) if entry.problem else Look("○", "no loop", MUTED)
    loop = entry.view.loop
    if loop.untrusted and loop.active:
        return Look("!", "untrusted", DOUBT)
    if loop.alert == "waiting":
        return Look("!", "waiting", DOUBT)
    if entry.view.stale and loop.status is Status.RUNNING:
        return Look("!", "stale", DOUBT)
    return _STATUSES[loop.status]


def naming(loop: Loop) -> tuple[str, str]:
    """The finding id and the title, or the title alone if the id was only made from it."""
    made_from = [word for word in loop.finding_id.lower().split("-") if word != loop.kind.name]
    if len(made_from) > 1 and all(
        word.isalpha() and word in loop.title.lower() for word in made_from
    ):
        return loop.title, ""
    return loop.finding_id, "" if loop.title == loop.finding_id else loop.title


def line(text: str, style: str = "", limit: int = 400) -> Content:
    return Content.styled(one_line(text, limit), style)


def prose(text: str, style: str = "") -> Content:
    return Content.styled(
        strip_controls(clip(text, _LONGEST_PROSE)).strip("\n").expandtabs(4), style
    )


def fitted(content: Content | str, width: int, *, right: bool = False) -> Content:
    """Exactly this wide. A `str` must be our own words."""
    content = Content(content) if isinstance(content, str) else content
    if width <= 0:
        return Content()
    if content.cell_length > width:
        content = content.truncate(width, ellipsis=True)
    gap = " " * (width - content.cell_length)
    return Content.assemble(gap, content) if right else Content.assemble(content, gap)


def spread(left: Content, right: Content, width: int) -> Content:
    """At the two ends of a line. The left one gives way."""
    if not right:
        return fitted(left, width)
    return Content.assemble(fitted(left, width - right.cell_length - 2), "  ", right)


def dotted(*parts: Content | None) -> Content:
    return Content.styled(" · ", MUTED).join(part for part in parts if part)


def clickable(content: Content, action: str) -> Content:
    target = action if action.startswith("app.") else f"screen.{action}"
    return content.stylize(Style.from_meta({"@click": target}))


def homely(text: str) -> str:
    return re.sub(rf"(?<![\w./:-]){re.escape(str(Path.home()))}/", "~/", text)


def duration(seconds: float) -> str:
    """Such as 4.1s, 38s or 2m05."""
    if not 0 <= seconds < 360_000:
        return ""
    if seconds < 60:
        return f"{seconds:.1f}s" if seconds < 9.95 else f"{seconds:.0f}s"
    return f"{int(seconds // 60)}m{int(seconds % 60):02}"
