"""Colours and cells. Untrusted text must go through `line` or `prose`."""

import re
from pathlib import Path
from typing import NamedTuple

from textual.content import Content
from textual.style import Style

from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.loop.state import Loop
from wrought_tui.text import clip, one_line, strip_controls
from wrought_tui.times import format_duration
from wrought_tui.views.overview import PROOF_STANDINGS, Group, Standing, name_loop

MUTED = "$text-muted"
KEY = "bold $accent"
GOOD, BAD, DOUBT, BUSY = "$success", "$error", "$warning", "$primary"
VERIFYING = "$secondary"
CHECK_COLOURS = {"held": GOOD, "failed": BAD, "skipped": MUTED, "unknown": DOUBT}
CHECK_COLOURS |= {"running": VERIFYING, "waiting": MUTED}
ROLE_STYLES = {False: ("code", BUSY), True: ("tests", VERIFYING)}  # by whether a file is a test
_LONGEST_PROSE = 20_000


class StatusStyle(NamedTuple):
    """A StatusStyle pairs a colour with a glyph and a word, so that colour is never needed."""

    glyph: str
    word: str
    colour: str


_TONES = {"good": GOOD, "bad": BAD, "doubt": DOUBT, "busy": BUSY, "checking": VERIFYING}
GROUP_COLOURS = dict(zip(Group, (DOUBT, GOOD, VERIFYING, BUSY, MUTED, MUTED), strict=True))


def _colour_standing(standing: Standing) -> StatusStyle:
    return StatusStyle(standing.glyph, standing.word, _TONES.get(standing.tone, MUTED))


PROOF_STYLES = {proof: _colour_standing(standing) for proof, standing in PROOF_STANDINGS.items()}


def get_status_style(entry: LoopEntry) -> StatusStyle:
    return _colour_standing(entry.row.standing)


def split_name(loop: Loop) -> tuple[str, str]:
    """Return the name and the title, or only the title if the name was made from it."""
    made_from = [word for word in loop.finding_id.lower().split("-") if word != loop.preset.name]
    repeats = all(word.isalpha() and word in loop.title.lower() for word in made_from)
    if len(made_from) > 1 and repeats and not loop.task:
        return loop.title, ""
    return name_loop(loop), "" if loop.title == loop.finding_id else loop.title


def line(text: str, style: str = "", limit: int = 400) -> Content:
    return Content.styled(one_line(text, limit), style)


def prose(text: str, style: str = "") -> Content:
    text = strip_controls(clip(text, _LONGEST_PROSE))
    return Content.styled(text.strip("\n").expandtabs(4), style)


def fit(content: Content | str, width: int, *, right: bool = False) -> Content:
    """Pad or cut the content to this width. A `str` must be trusted text."""
    content = Content(content) if isinstance(content, str) else content
    if width <= 0:
        return Content()
    if content.cell_length > width:
        content = content.truncate(width, ellipsis=True)
    gap = " " * (width - content.cell_length)
    return Content.assemble(gap, content) if right else Content.assemble(content, gap)


def justify(left: Content, right: Content, width: int) -> Content:
    """Put the two at the ends of a line, and cut the left one if they don't fit."""
    if not right:
        return fit(left, width)
    return Content.assemble(fit(left, width - right.cell_length - 2), "  ", right)


def draw_counts(added: int, removed: int) -> Content:
    return Content.assemble((f"+{added}", GOOD), " ", (f"−{removed}", BAD))


def keep_end(name: Content, width: int) -> Content:
    """A test's or a file's own name comes last, so a long one loses its start."""
    if name.cell_length > width:
        name = Content("…") + name[-max(1, width - 1) :]
    return fit(name, width)


def join(gap: str, *parts: Content | None) -> Content:
    return Content(gap).join(filter(None, parts))


def join_with_dots(*parts: Content | None) -> Content:
    return Content.styled(" · ", MUTED).join(filter(None, parts))


def link(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": f"screen.{action}"}))


def shorten_home(text: str) -> str:
    return re.sub(rf"(?<![\w./:-]){re.escape(str(Path.home()))}/", "~/", text)


def format_seconds(seconds: float) -> str:
    """Return a short duration, such as 4.1s, 38s or 2m05."""
    if not 0 <= seconds < 360_000:
        return ""
    if seconds < 60:
        return f"{seconds:.1f}s" if seconds < 9.95 else f"{seconds:.0f}s"
    return f"{int(seconds // 60)}m{int(seconds % 60):02}"


def format_coarsely(seconds: float) -> str:
    """Hide the seconds, because a redraw every second would double the idle cost."""
    return format_duration(seconds) if seconds >= 60 else "<1m"
