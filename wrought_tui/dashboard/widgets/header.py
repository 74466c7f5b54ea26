"""The lines that answer "does anything need me?" and "why did it stop?"."""

from textual.content import Content
from textual.widget import Widget

from wrought_tui.dashboard import looks
from wrought_tui.dashboard.feed.board import Board, Entry
from wrought_tui.dashboard.keys import CONTROLS
from wrought_tui.dashboard.looks import BUSY, DOUBT, KEY, MUTED, dotted, line, look_of
from wrought_tui.dashboard.settings import Settings
from wrought_tui.loop.model import Loop, Redline, Status
from wrought_tui.text import pluralize
from wrought_tui.times import format_duration, parse_time
from wrought_tui.views.status import LoopView

_LONGEST_GAUGE = 10
_Phrase = tuple[str, str]
"""Words and their style."""


class Header(Widget):
    ALLOW_SELECT = False

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.auto_links = False
        self._settings = settings
        self._board = Board()
        self._entry: Entry | None = None
        self._can_act = False
        self._content = Content()
        self._times: list[_Phrase] = []

    def show(self, board: Board, entry: Entry | None, *, can_act: bool) -> None:
        self._board, self._entry, self._can_act = board, entry, can_act
        self._redraw()

    def tick(self) -> None:
        """Does next to nothing unless a time reads otherwise, to keep an idle dashboard idle."""
        view = self._entry.view if self._entry else None
        if view and (times := _times(view.loop, self._settings.clock())) != self._times:
            self._times = times
            self._redraw()

    def _redraw(self) -> None:
        width = self.size.width or self.app.size.width - 2
        content = Content("\n").join([self._title(width), self._news(width)])
        if not content.is_same(self._content):
            reflow = _height(content, width) != _height(self._content, width)
            self._content = content
            self.refresh(layout=reflow)

    def on_resize(self) -> None:
        self._redraw()

    def render(self) -> Content:
        return self._content

    def _title(self, width: int) -> Content:
        entry = self._entry
        if entry is None:
            return line("wrought-tui", "bold")
        look = look_of(entry)
        state = line(f"{look.glyph} {look.word.upper()}", f"bold {look.colour}")
        name = line(entry.project.name, "bold", 30)
        if entry.view is None:
            return looks.spread(name, state, width)
        loop = entry.view.loop
        naming = looks.naming(loop)
        name = dotted(name, line(" ".join(naming)))
        count = Content(f"{loop.current_iteration}/{loop.max_iterations}")
        times = (line(*phrase) for phrase in _times(loop, self._settings.clock()))
        state = Content.assemble(
            state, "  ", _gauge(loop, look.colour, width), " ", dotted(count, *times)
        )
        whole = name if loop.kind.name in naming else dotted(name, line(loop.kind.name, MUTED))
        fits = whole.cell_length + state.cell_length + 2 <= width
        return looks.spread(whole if fits else name, state, width)

    def _news(self, width: int) -> Content:
        entry = self._entry
        if entry is None:
            return line("No loop matches the filter." if self._board.complete else "", MUTED)
        if entry.view is None:
            news = line(looks.homely(entry.problem) or "No loop has run here yet.", limit=2 * width)
            return Content("  ").join(filter(None, (news, self._others())))
        view = entry.view
        stale = line(f"Stale: {view.stale}.", DOUBT) if view.stale else None
        offers = _offers(view) if self._can_act else None
        reason = Content(" ").join(filter(None, (stale, line(view.loop.reason))))
        asides = Content("  ").join(filter(None, (offers, _warnings(view), self._others())))
        on_last_line = reason.wrap(width)[-1].cell_length if reason and width > 0 else 0
        gap = "  " if on_last_line + asides.cell_length + 2 <= width else "\n"
        news = Content(gap).join(filter(None, (reason, asides)))
        pane = view.loop.owner.tmux_pane if view.loop.active else ""
        place = dotted(line(entry.branch, MUTED, 40), line(pane and f"tmux {pane}", MUTED, 20))
        fits = news.cell_length + place.cell_length + 2 <= width
        return looks.spread(news, place, width) if fits else news

    def _others(self) -> Content | None:
        assert self._entry
        others = [entry for entry in self._board.entries if entry.key != self._entry.key]
        if waiting := sum(entry.needs_operator for entry in others):
            words = f"▲ {pluralize(waiting, 'other')} need{'s' if waiting == 1 else ''} you"
            return line(words, f"bold {DOUBT}")
        # The selection stays on a loop that has ended, which must not pass for the latest news.
        if not _is_open(self._entry) and (running := sum(map(_is_open, others))):
            return line(f"● {pluralize(running, 'other')} running", BUSY)
        return None


def _is_open(entry: Entry) -> bool:
    return bool(entry.view and entry.view.loop.active)


def _height(content: Content, width: int) -> int:
    return content.get_height({}, width)


def _gauge(loop: Loop, colour: str, width: int) -> Content:
    cells = min(loop.max_iterations, _LONGEST_GAUGE, max(1, width // 13))
    spent = min(cells, -(-loop.current_iteration * cells // loop.max_iterations))
    return Content.assemble(("■" * spent, colour), ("□" * (cells - spent), MUTED))


def _times(loop: Loop, now: float) -> list[_Phrase]:
    """How long the loop has taken, and then how long its run has, or since it last moved."""
    began, ended = _moment(loop.started_at), _moment(loop.ended_at)
    until = now if loop.active else ended
    took = _slow_span if loop.active else format_duration
    elapsed = [(took(until - began), MUTED)] if began and until else []
    if loop.activity and (since := _moment(loop.activity.started_at)):
        running = max(0, int(now - since))
        if doing := {"redline": "asking", "rerun": "rerunning"}.get(loop.activity.kind):
            return [*elapsed, (f"{doing} for {format_duration(running)}", "")]
        style = DOUBT if running > 0.8 * loop.timeout else ""
        return [*elapsed, (f"run {running}s of {loop.timeout:g}s", style)]
    last_row = loop.history[-1].timestamp if loop.history else ""
    last = _moment(loop.owner.last_stop_at or last_row) if loop.active else ended
    word = "last stop" if loop.active else "ended"
    return [*elapsed, (f"{word} {_slow_span(now - last)} ago", MUTED)] if last else elapsed


def _slow_span(seconds: float) -> str:
    """A redraw every second would double what an idle dashboard costs."""
    return format_duration(seconds) if seconds >= 60 else "<1m"


def _moment(text: str) -> float | None:
    parsed = parse_time(text)
    return parsed.timestamp() if parsed else None


def _warnings(view: LoopView) -> Content | None:
    count = len(view.warnings) - bool(view.stale)
    words = line(f"! {pluralize(count, 'warning')}", DOUBT)
    return looks.clickable(words, "tab('Summary')") if count else None


def _offers(view: LoopView) -> Content:
    """The keys that move on a loop that won't move by itself."""
    loop = view.loop
    offers = {}
    if not view.current:
        pass
    elif loop.untrusted:
        offers = {"pause": "adopt"}
    elif loop.status is Status.REDLINE and loop.redline is Redline.OFFERED and not loop.activity:
        offers = {"approve": "review and approve", "cancel": "cancel"}
    elif loop.status is Status.PAUSED:
        offers = {"pause": "resume"} | (
            {"fix_oracle": "fix verifier"} if loop.failed_starts else {}
        )
    elif loop.status is Status.EXHAUSTED and loop.max_iterations != loop.kind.hard_cap:
        offers = {"extend": "extend"}
    elif view.stale:
        offers = {"hand_over": "hand over"}
    return dotted(
        *(
            looks.clickable(
                Content.assemble((CONTROLS[name].shown, KEY), f" {words}"), CONTROLS[name].action
            )
            for name, words in offers.items()
        )
    )
