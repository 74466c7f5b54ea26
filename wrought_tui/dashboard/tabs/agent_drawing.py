"""One step of an agent, as rows of text."""

from typing import NamedTuple

from textual.content import Content

from wrought_tui.dashboard.styles import BAD, BUSY, DOUBT, GOOD, MUTED, VERIFYING, fit, shorten_home
from wrought_tui.text import CUT_MARK, pluralize
from wrought_tui.times import parse_time
from wrought_tui.views.agent_steps import READ, RUN, Step

_WIDEST_WORDS = 130
_NARROWEST_WITH_TIMES = 100
_LABEL_WIDTH = 6
_RULE = "$border-blurred"
_WRITER = "Second tests: a fresh conversation, which can't see the fix"
_MARKS = {"": ("○", BUSY), "result": ("✓", GOOD), "failure": ("✗", BAD), "denial": ("⊘", DOUBT)}


class StepLayout(NamedTuple):
    width: int
    most_rows: int | None
    """A prompt, a command or a result is folded to this many rows. With None it is whole."""


def draw_step(step: Step, layout: StepLayout) -> list[Content]:
    if layout.width < _NARROWEST_WITH_TIMES:
        return _draw_marked(step, layout)
    margin = fit(Content.styled(_format_time(step.at), MUTED), 10)
    first, *rest = _draw_marked(step, layout._replace(width=layout.width - len(margin)))
    return [margin + first, *(row.pad_left(len(margin)) for row in rest)]


def wrap(text: str, width: int, style: str = "") -> list[Content]:
    content = Content.styled(text.expandtabs(4), style)
    width = max(1, min(width, _WIDEST_WORDS))
    return [row.rstrip() for row in content.wrap(width)] or [Content()]


def _format_time(at: str) -> str:
    moment = parse_time(at)
    # The first and the last year have no local time in some zones.
    return moment.astimezone().strftime("%H:%M:%S") if moment and 1 < moment.year < 9999 else ""


def _draw_marked(step: Step, layout: StepLayout) -> list[Content]:
    if not step.is_writers:
        return _draw_body(step, layout)
    mark = Content.styled("writer ", f"bold {VERIFYING}")
    rows = _hang(mark, _draw_body(step, layout._replace(width=layout.width - len(mark))))
    heading = (
        wrap(_WRITER, layout.width, f"bold {VERIFYING}") if step.event.kind == "prompt" else []
    )
    return [*heading, *rows]


def _draw_body(step: Step, layout: StepLayout) -> list[Content]:
    said, room = step.event.text, layout.width - 2
    match step.event.kind:
        case "call":
            return _draw_call(step, layout)
        case "prompt":
            rows = _fold(said, layout._replace(width=room), MUTED)
            return [Content.assemble(("┃ ", "$accent"), row) for row in rows]
        case "note":
            return _hang(Content.styled("! ", DOUBT), wrap(said, room, DOUBT))
    return wrap(said, layout.width)


def _draw_call(step: Step, layout: StepLayout) -> list[Content]:
    kind, output = (step.answer.kind, step.answer.text) if step.answer else ("", "")
    glyph, colour = _MARKS[kind]
    label = Content.assemble(
        (f"{glyph} ", colour),
        (f"{step.verb.label} ".ljust(_LABEL_WIDTH), "bold"),
        ("denied: " if kind == "denial" else "", f"bold {DOUBT}"),
    )
    room = layout._replace(width=layout.width - label.cell_length)
    rows = _hang(label, _fold(shorten_home(step.event.text), room, "$secondary"))
    if kind == "result" and step.verb is READ and layout.most_rows:
        count = _count_lines(output, len(output.splitlines()), "line")
        return [*rows[:-1], Content.assemble(rows[-1], (f"  {count}", MUTED))]
    if output:
        style, room = DOUBT if kind == "denial" else MUTED, layout._replace(width=layout.width - 4)
        # A command says how it went at its end.
        results = _fold(output, room, style, keeps_end=step.verb is RUN and kind != "denial")
        rows += [
            Content.assemble(("  │ ", BAD if kind == "failure" else _RULE), r) for r in results
        ]
    return rows


def _hang(label: Content, rows: list[Content]) -> list[Content]:
    return [label + rows[0], *(row.pad_left(label.cell_length) for row in rows[1:])]


def _fold(text: str, layout: StepLayout, style: str, *, keeps_end: bool = False) -> list[Content]:
    width, most = max(1, layout.width), layout.most_rows
    if most is None:
        return wrap(text, width, style)
    lines = [line for line in text.split("\n") if line.strip()] or [""]
    if len(lines) <= most and len(text) <= most * width:
        rows = wrap("\n".join(lines), width, style)
        if len(rows) <= most:
            return rows
    left_out = len(lines) - most + 1 if len(lines) > most else 0
    kept = lines[left_out:] if keeps_end else lines[: len(lines) - left_out]
    rows = [_crop(line, width, style) for line in kept]
    if len(lines) == 1:
        *rows, last = wrap(lines[0][: most * width], width, style)[:most]
        return [*rows, _crop(f"{last.plain} …", width, style)]
    count = _count_lines(text, left_out, "more line")
    notice = [Content.styled(f"… {count}", f"italic {MUTED}")] if left_out else []
    return [*notice, *rows] if keeps_end else [*rows, *notice]


def _count_lines(text: str, number: int, noun: str) -> str:
    """A long text has lost its middle, and so some of its lines."""
    return f"{'over ' if CUT_MARK in text else ''}{pluralize(number, noun)}"


def _crop(line: str, width: int, style: str) -> Content:
    return Content.styled(line[: width * 2].expandtabs(4), style).truncate(width, ellipsis=True)
