"""The list's rows, with as many columns as the width allows."""

from textual.content import Content

from wrought_tui.dashboard import styles
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.styles import BAD, GOOD, MUTED, fit, justify, line
from wrought_tui.loop.proof import Proof
from wrought_tui.system.masking import mask
from wrought_tui.times import parse_time
from wrought_tui.views.overview import MOST_RUNS_SHOWN, PROOF_STANDINGS, Group, Row, format_cost
from wrought_tui.views.status import LoopView

_ROOM_FOR_WHY = 56
_ROOM_FOR_FIGURES = 112
_WORD_WIDTH = 10
_RUN_COLOURS = {"✗": BAD, "◐": styles.VERIFYING, "…": MUTED} | {
    style.glyph: style.colour for style in styles.PROOF_STYLES.values()
}


class Columns:
    def __init__(self, entries: list[LoopEntry], width: int) -> None:
        self.width = width
        self._widest_name = width * 3 // 10 if width >= _ROOM_FOR_WHY else width
        self._is_wide = width >= _ROOM_FOR_FIGURES
        self._several_projects = len({entry.checkout for entry in entries}) > 1
        self._name_width = self._measure_names(entries)
        rows = [entry.row for entry in entries]
        self._figures = {"runs": MOST_RUNS_SHOWN}
        if self._is_wide and (longest := max((len(row.lines) for row in rows), default=0)):
            self._figures["lines"] = max(longest, len("lines"))
        if self._is_wide and (total := format_cost(rows)):
            self._figures["cost"] = len(total)
        self._figures["age"] = 4

    def _measure_names(self, entries: list[LoopEntry]) -> int:
        """One long name must not take the room of every row's sentence."""
        names = list(map(self._draw_name, entries))
        titled = map(self._add_title, entries, names)
        widths = sorted(name.cell_length for name in names) or [0]
        usual = min(widths[len(widths) // 2], self.width * 2 // 5)
        every = (*widths, *(name.cell_length for name in titled))
        return max([usual, *(width for width in every if width <= self._widest_name)])

    def draw_titles(self) -> Content:
        titles = {title: Content.styled(title, MUTED) for title in self._figures}
        return self._join_figures(titles) if self._is_wide else Content()

    def draw(self, entry: LoopEntry, latest: str, now: float) -> Content:
        glyph, word, colour = styles.get_status_style(entry)
        name = self._draw_name(entry)
        titled = self._add_title(entry, name)
        if self.width < _ROOM_FOR_WHY:
            name, state = Content.assemble((glyph, colour), " ", titled), line(word, colour)
            return justify(name, state, self.width)
        # A name is never cut for its column: it takes room from the sentence.
        name = titled if titled.cell_length <= self._name_width else name
        cells = [line(glyph, colour) + " " + fit(name, max(self._name_width, name.cell_length))]
        cells += [fit(line(word, colour), _WORD_WIDTH)] if self._is_wide else []
        figures = self._join_figures(_draw_figures(entry.row, now))
        room = self.width - sum(cell.cell_length + 2 for cell in (*cells, figures))
        if self._is_wide and entry.row.group in (Group.READY, Group.PASSED) and entry.view:
            latest = mask(_describe_fix(entry.view))
        left = Content("  ").join([*cells, self._draw_why(entry.row, latest, room)])
        return justify(left, figures, self.width)

    def _draw_name(self, entry: LoopEntry) -> Content:
        name = line(entry.row.name, "" if entry.is_current else MUTED)
        if self._several_projects and entry.key[1]:
            return Content.assemble(line(entry.checkout.name, MUTED, 30), " ", name)
        return name

    def _add_title(self, entry: LoopEntry, name: Content) -> Content:
        if issue := entry.task and entry.task.task.spec.issue:  # Its name is only a number.
            titled = Content.assemble(name, " ", line(issue.title, MUTED))
            return titled.truncate(max(name.cell_length, self._widest_name), ellipsis=True)
        loop = None if entry.task else entry.view and entry.view.loop
        title = styles.split_name(loop)[1] if loop else ""
        return Content.assemble(name, " ", line(title, MUTED)) if title else name

    def _draw_why(self, row: Row, latest: str, room: int) -> Content:
        why = styles.shorten_home(row.why if self._is_wide else row.explain())
        if not self._is_wide and row.standing == PROOF_STANDINGS[Proof.UNPROVEN]:
            why = f"Unproven: {why}"
        if not latest:
            return line(why, MUTED if row.group in (Group.QUEUED, Group.FINISHED) else "")
        said, doing = line(why.rstrip(".")), line(latest, MUTED)
        share = (
            room
            if row.group in (Group.READY, Group.PASSED)
            else max(room // 2, room - doing.cell_length - 3)
        )
        return styles.join_with_dots(fit(said, min(said.cell_length, share)), doing)

    def _join_figures(self, cells: dict[str, Content]) -> Content:
        return Content("  ").join(
            fit(cells[title], width, right=title != "runs")
            for title, width in self._figures.items()
        )


def _describe_fix(view: LoopView) -> str:
    """A commit's subject sums up the whole change, where a reply speaks of the last attempt."""
    message = (view.task.message or view.task.proposed_message) if view.task else ""
    return message.partition("\n")[0] or "".join(row.summary for row in view.loop.attempts[-1:])


def _draw_figures(row: Row, now: float) -> dict[str, Content]:
    began = parse_time(row.started_at)
    age = styles.format_coarsely(now - began.timestamp()) if began else ""
    added, _, removed = row.lines.partition(" ")
    return {
        "runs": Content.assemble(*((glyph, _RUN_COLOURS[glyph]) for glyph in row.runs)),
        "lines": Content.assemble((added, GOOD), " ", (removed, BAD)),
        "cost": line(format_cost([row]), MUTED),
        "age": line(age, MUTED),
    }
