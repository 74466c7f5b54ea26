"""The Iterations pane lists a loop's runs, and shows whether they are improving."""

from typing import NamedTuple

from textual.content import Content

from wrought_tui.dashboard import styles
from wrought_tui.dashboard.model import proofs
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.timeline import Selection, TimelineItem, build_timeline, read_run
from wrought_tui.dashboard.styles import (
    BAD,
    DOUBT,
    GOOD,
    MUTED,
    StatusStyle,
    draw_counts,
    fit,
    line,
)
from wrought_tui.dashboard.widgets.rows import Rows
from wrought_tui.loop.citations import CITATIONS_NEEDED
from wrought_tui.loop.results import Iteration
from wrought_tui.views.status import LoopView


class _Column(NamedTuple):
    name: str
    width: int
    right: bool = False


_NUMBER, _TOOK = _Column("#", 4, right=True), _Column("took", 5, right=True)
_FAILING, _SIGNATURE = _Column("failing", 7), _Column("signature", 9)
_CHANGED = _Column("changed", 9)
_GIVING_WAY = ((_SIGNATURE, 40), (_TOOK, 28), (_CHANGED, 16))
"""In turn, each column goes if it leaves the agent's words less than this much room."""
_NOTES = {"baseline": "before any edit", "rerun": "same tree", "generalize": "after Generalize"}


def get_result_style(item: TimelineItem, view: LoopView) -> StatusStyle:
    row, activity = item.row, view.loop.activity
    if row is None:
        step = activity.step if activity else "verifier"
        word = "proving" if proofs.is_proving(view.loop) else step
        return StatusStyle("◐", "running" if step == "verifier" else word, styles.VERIFYING)
    if item.kind == "reproduced":
        return StatusStyle("✗", "reproduced", styles.BUSY)
    if standing := proofs.find_standing(view, item):
        return styles.PROOF_STYLES[standing]
    if row.result == "cancelled":
        return StatusStyle("⊘", "cancelled", MUTED)
    if row.result == "pass":
        return StatusStyle("✓", "pass", GOOD)
    if row.step == "regression" and row.outcome != "refused":
        return StatusStyle("✗", "regression", BAD)
    words = {"timeout": "timeout", "refused": "refused", "cannot_start": "can't run"}
    return StatusStyle("✗", words.get(row.outcome or "", "fail"), BAD)


class Iterations(Rows):
    HEADED = True

    def __init__(self) -> None:
        super().__init__(id="Iterations")
        self.border_title = "Iterations"
        self._entry: LoopEntry | None = None
        self._items: tuple[TimelineItem, ...] = ()
        self._result_width = 0

    @property
    def selection(self) -> Selection:
        item = self._items[self.cursor] if self._items else None
        return Selection(self._entry, self._items, item)

    def show(self, entry: LoopEntry | None, *, hold: bool) -> None:
        """Show this loop. A cursor on the newest run follows new runs, unless `hold` is set."""
        before = self.selection
        if entry != before.entry:
            self._replace(entry, before, hold)
        active = entry and entry.view and entry.view.loop.active
        if (later := self.count - 1 - self.cursor) > 0:
            self.border_subtitle = f"{later} later"
        else:
            self.border_subtitle = "following" if active and self.count else ""

    def _replace(self, entry: LoopEntry | None, before: Selection, hold: bool) -> None:
        view = entry.view if entry else None
        self._entry, self._items = entry, build_timeline(view) if view else ()
        cursor = len(self._items) - 1
        same_loop = entry and entry.key == before.key
        if same_loop and before.item and (hold or self.cursor < self.count - 1):
            places = {item.folder: n for n, item in enumerate(self._items)}
            cursor = places.get(before.item.folder, cursor)
        words = {get_result_style(item, view).word for item in self._items} if view else set()
        self._result_width = 2 + max(map(len, {"running", *words}))
        self.placeholder = "No run yet." if view else ""
        if view and view.loop.active:
            self.placeholder = "No run yet. The first begins when the agent stops."
        self.set_rows(len(self._items), cursor)

    def _choose_columns(self, width: int) -> list[_Column]:
        assert self.selection.view
        preset = self.selection.view.loop.preset
        runs_commands = preset.grading.runs_commands
        graded = (_FAILING, _SIGNATURE, _CHANGED, _TOOK)
        middle = graded if runs_commands else (_Column("citations", 20),)
        columns = [_NUMBER, _Column("result", self._result_width), *middle]
        rest = width - sum(column.width + 2 for column in columns)
        for column, least in _GIVING_WAY:
            if rest < least and column in columns:
                columns.remove(column)
                rest += column.width + 2
        last = _Column("summary" if runs_commands and not preset.heading else "hypothesis", rest)
        return [*columns, last] if rest >= len(last.name) else columns

    def draw_heading(self, width: int) -> Content:
        columns = self._choose_columns(width)
        return Content("  ").join(fit(c.name, c.width, right=c.right) for c in columns)

    def draw_row(self, index: int, width: int) -> Content:
        columns = self._choose_columns(width)
        cells = self._draw_cells(index, has_signature=_SIGNATURE in columns)
        return Content("  ").join(
            fit(cells.get(column.name, ""), column.width, right=column.right) for column in columns
        )

    def _draw_cells(self, index: int, *, has_signature: bool) -> dict[str, Content]:
        view, item = self.selection.view, self._items[index]
        assert view
        glyph, word, colour = get_result_style(item, view)
        cells = {"#": line(item.label, MUTED), "result": line(f"{glyph} {word}", colour)}
        row = item.row
        if row is None:
            checks = proofs.list_running_checks(view)
            marks = Content(" ").join(line(c.glyph, styles.CHECK_COLOURS[c.state]) for c in checks)
            return cells | {"failing": marks}
        if row.result == "cancelled":
            return cells
        earlier = [other.row for other in self._items[:index] if other.row]
        note = line(_NOTES[item.kind], MUTED) if item.kind in _NOTES else line(row.summary)
        failing = _draw_failing(row, earlier[-1] if earlier else None)
        repeat = _draw_repeat(row, earlier)
        # That a failure repeats is worth more than its signature, so it stays where it fits.
        if not has_signature and len(failing + repeat) <= _FAILING.width:
            failing += repeat
        cells |= {
            "failing": failing,
            "signature": line(row.signature[:4], MUTED) + repeat,
            "changed": draw_line_counts(row),
            "took": line("" if row.seconds is None else styles.format_seconds(row.seconds), MUTED),
            "summary": note,
            "hypothesis": line(row.hypothesis) or note.stylize(MUTED),
        }
        if row.outcome == "refused" and (run := read_run(view, item)) and run.cause:
            # That cause starts with a test's name, which would fill the cell.
            cause = "edits to tests made it pass" if run.proof and run.proof.blames_tests else ""
            cells["summary"] = cells["hypothesis"] = line(cause or run.cause, BAD)
        if view.store.investigation and (run := read_run(view, item)) and run.citation_report:
            valid = run.citation_report.valid_citations
            rejected = len(run.citation_report.citations) - valid
            cells["citations"] = styles.join_with_dots(
                line(f"{valid} valid", GOOD if valid >= CITATIONS_NEEDED else ""),
                line(f"{rejected} not", BAD) if rejected else None,
            )
        return cells


def _draw_failing(row: Iteration, previous: Iteration | None) -> Content:
    if row.failed is None:
        return line("–", MUTED)
    if row.result == "pass" and row.failed:
        return line(f"{row.failed} old", MUTED)
    if not previous or previous.failed in (None, row.failed) or previous.step != row.step:
        return Content(str(row.failed))
    change = row.failed - (previous.failed or 0)
    trend = (f"↑{change}", BAD) if change > 0 else (f"↓{-change}", GOOD)
    return Content.assemble(f"{row.failed} ", trend)


def _draw_repeat(row: Iteration, earlier: list[Iteration]) -> Content:
    if not row.signature or all(other.signature != row.signature for other in earlier):
        return Content()
    return Content.styled(" same" if earlier[-1].signature == row.signature else " seen", DOUBT)


def draw_line_counts(row: Iteration) -> Content:
    if row.added is None or row.removed is None:
        return Content()
    if not (row.added or row.removed):
        return line("no lines", DOUBT)
    return draw_counts(row.added, row.removed)
