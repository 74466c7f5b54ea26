"""The header says whether a loop needs the operator, and why it stopped."""

from collections.abc import Callable

from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard import styles
from wrought_tui.dashboard.keymap import Hints, format_command
from wrought_tui.dashboard.model import proofs
from wrought_tui.dashboard.model.feed.board import Board, LoopEntry
from wrought_tui.dashboard.styles import (
    BAD,
    BUSY,
    DOUBT,
    MUTED,
    join,
    join_with_dots,
    justify,
    line,
)
from wrought_tui.dashboard.widgets.footer import format_hints
from wrought_tui.loop.proof import Proof
from wrought_tui.loop.state import Loop
from wrought_tui.text import pluralize
from wrought_tui.times import format_duration, parse_time
from wrought_tui.views.overview import PROOF_STANDINGS, Group
from wrought_tui.views.status import LoopView

_LONGEST_GAUGE = 10
_Phrase = tuple[str, str]
"""A phrase is a text and its style."""


class Header(Widget):
    ALLOW_SELECT = False

    def __init__(self, clock: Callable[[], float]) -> None:
        super().__init__()
        self.auto_links = False
        self._clock = clock
        self._board = Board()
        self._entry: LoopEntry | None = None
        self._steps: Hints = {}
        self._content = Content()
        self._times: list[_Phrase] = []

    def show(self, board: Board, entry: LoopEntry | None, steps: Hints) -> None:
        self._board, self._entry, self._steps = board, entry, steps
        self._redraw()

    def tick(self) -> None:
        """Redraw only if a displayed time has changed, so that an idle dashboard stays idle."""
        view = self._entry.view if self._entry else None
        if view and (times := _format_times(view.loop, self._clock())) != self._times:
            self._times = times
            self._redraw()

    def _redraw(self) -> None:
        width = max(1, self.size.width or self.app.size.width - 2)
        content = Content("\n").join([self._draw_title(width), self._draw_reason(width)])
        if not content.is_same(self._content):
            reflow = content.get_height({}, width) != self._content.get_height({}, width)
            self._content = content
            self.refresh(layout=reflow)

    def on_resize(self) -> None:
        self._redraw()

    def render(self) -> Content:
        return self._content

    def _draw_title(self, width: int) -> Content:
        entry = self._entry
        if entry is None:
            return line("wrought-tui", "bold")
        style, state = styles.get_status_style(entry), _draw_status(entry)
        name = line(entry.checkout.name, "bold", 30)
        if entry.view is None:
            task = line(entry.task.name) if entry.task else None
            return justify(join_with_dots(name, task), state, width)
        loop = entry.view.loop
        name_parts = styles.split_name(loop)
        name = join_with_dots(name, join(" ", line(name_parts[0]), line(name_parts[1], MUTED)))
        count = Content(f"{loop.current_iteration}/{loop.max_iterations}")
        times = (line(*phrase) for phrase in _format_times(loop, self._clock()))
        gauge = _draw_gauge(loop, style.colour, width)
        state = Content.assemble(state, "  ", gauge, " ", join_with_dots(count, *times))
        preset = "" if loop.preset.name in name_parts else loop.preset.name
        whole = join_with_dots(name, line(preset, MUTED))
        fits = whole.cell_length + state.cell_length + 2 <= width
        return justify(whole if fits else name, state, width)

    def _draw_reason(self, width: int) -> Content:
        entry = self._entry
        if entry is None:
            return line("No loop matches the filter." if self._board.complete else "", MUTED)
        hints = format_hints(self._steps)
        if entry.view is None:
            note = line(styles.shorten_home(entry.row.explain()), limit=2 * width)
            return join("  ", note, hints, self._draw_other_loops())
        view = entry.view
        stale = line(f"Stale: {view.stale}.", DOUBT) if view.stale else None
        cut_off = line(entry.cut_off and "! A proof was cut off: see Summary.", f"bold {BAD}")
        # An unproven loop's reason repeats a doubt, and would take the Proof tab's room.
        why = "Passed, but not proven." if view.loop.proof is Proof.UNPROVEN else view.loop.reason
        if view.loop.rewound or (entry.task and entry.task.task.reason):
            why = entry.row.explain()
        reason = join(" ", cut_off, stale, _draw_checks(view) or line(why))
        extras = join(
            "  ", _draw_doubts(view.loop), hints, _draw_warnings(view), self._draw_other_loops()
        )
        on_last_line = reason.wrap(width)[-1].cell_length if reason and width > 0 else 0
        gap = "  " if on_last_line + extras.cell_length + 2 <= width else "\n"
        text = join(gap, reason, extras)
        pane = view.loop.session.tmux_pane if view.loop.active else ""
        tmux = line(pane and f"tmux {pane}", MUTED, 20)
        place = join_with_dots(line(entry.branch, MUTED, 40), tmux)
        fits = text.cell_length + place.cell_length + 2 <= width
        return justify(text, place, width) if fits else text

    def _draw_other_loops(self) -> Content | None:
        assert self._entry
        others = [entry for entry in self._board.entries if entry.key != self._entry.key]
        if waiting := sum(entry.needs_operator for entry in others):
            words = f"▲ {pluralize(waiting, 'other')} need{'s' if waiting == 1 else ''} you"
            return line(words, f"bold {DOUBT}")
        # The selection stays on a loop that has ended, which must not look like the latest one.
        if not _is_open(self._entry) and (running := sum(map(_is_open, others))):
            return line(f"● {pluralize(running, 'other')} running", BUSY)
        return None


def _is_open(entry: LoopEntry) -> bool:
    return entry.row.group is Group.WORKING or bool(entry.view and entry.view.loop.active)


def _draw_status(entry: LoopEntry) -> Content:
    glyph, word, colour = styles.get_status_style(entry)
    if entry.row.standing == PROOF_STANDINGS[Proof.UNPROVEN]:
        return Content.styled(f" {glyph} {word} ", f"bold reverse {colour}")
    passed = "passed, " if entry.row.standing == PROOF_STANDINGS[Proof.UNCHECKED] else ""
    return line(f"{glyph} {passed}{word}".upper(), f"bold {colour}")


def _draw_checks(view: LoopView) -> Content | None:
    rows = proofs.list_running_checks(view)
    if not rows or view.loop.pause_requested:
        return None
    checks = (line(row.label, styles.CHECK_COLOURS[row.state]) for row in rows)
    return styles.link(join("  ", line("Proving:"), *checks), format_command("show_proof"))


def _draw_doubts(loop: Loop) -> Content | None:
    words = line(f"? {pluralize(len(loop.doubts), 'doubt')}", DOUBT)
    return styles.link(words, format_command("show_proof")) if loop.doubts else None


def _draw_gauge(loop: Loop, colour: str, width: int) -> Content:
    cells = min(loop.max_iterations, _LONGEST_GAUGE, max(1, width // 13))
    spent = min(cells, -(-loop.current_iteration * cells // loop.max_iterations))
    return Content.assemble(("■" * spent, colour), ("□" * (cells - spent), MUTED))


def _format_times(loop: Loop, now: float) -> list[_Phrase]:
    """Return the loop's duration, then the current run's or the time since the last stop."""
    began, ended = _parse_timestamp(loop.started_at), _parse_timestamp(loop.ended_at)
    until = now if loop.active else ended
    took = styles.format_coarsely if loop.active else format_duration
    elapsed = [(took(until - began), MUTED)] if began and until else []
    if loop.activity and (since := _parse_timestamp(loop.activity.started_at)):
        running = max(0, int(now - since))
        if doing := {"redline": "asking", "rerun": "rerunning"}.get(loop.activity.kind):
            return [*elapsed, (f"{doing} for {format_duration(running)}", "")]
        style = DOUBT if running > 0.8 * loop.timeout else ""
        return [*elapsed, (f"run {running}s of {loop.timeout:g}s", style)]
    last_row = loop.history[-1].timestamp if loop.history else ""
    last = _parse_timestamp(loop.session.last_stop_at or last_row) if loop.active else ended
    word = "last stop" if loop.active else "ended"
    return (
        [*elapsed, (f"{word} {styles.format_coarsely(now - last)} ago", MUTED)] if last else elapsed
    )


def _parse_timestamp(text: str) -> float | None:
    parsed = parse_time(text)
    return parsed.timestamp() if parsed else None


def _draw_warnings(view: LoopView) -> Content | None:
    count = sum(text not in view.loop.doubts for text in view.warnings) - bool(view.stale)
    words = line(f"! {pluralize(count, 'warning')}", DOUBT)
    return styles.link(words, format_command("show_summary")) if count else None
