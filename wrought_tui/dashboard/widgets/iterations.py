"""The table of a loop's runs, which answers "is it getting better?"."""

from typing import NamedTuple

from textual.content import Content

from wrought_tui.dashboard import looks
from wrought_tui.dashboard.feed.board import Entry
from wrought_tui.dashboard.looks import BAD, DOUBT, GOOD, MUTED, Look, fitted, line
from wrought_tui.dashboard.timeline import Selection, Slot, run_of, slots_of
from wrought_tui.dashboard.widgets.rows import Rows
from wrought_tui.loop.findings import CITATIONS_NEEDED
from wrought_tui.loop.model import Loop
from wrought_tui.loop.runs import Iteration


class _Column(NamedTuple):
    name: str
    width: int
    needs: int = 0
    """The least width of the table at which it is shown."""
    right: bool = False


_NUMBER, _TOOK = _Column("#", 4, right=True), _Column("took", 5, 62, right=True)
_GRADED = (
    _Column("failing", 7),
    _Column("signature", 9),
    _Column("changed", 9, 48),
    _TOOK,
)
_NOTES = {"baseline": "before any edit", "rerun": "same tree", "generalize": "after Generalize"}


def result_of(slot: Slot, loop: Loop) -> Look:
    row = slot.row
    if row is None:
        regression = loop.activity and loop.activity.step == "regression"
        return Look("◐", "regression" if regression else "running", "$secondary")
    if row.result == "cancelled":
        return Look("⊘", "cancelled", MUTED)
    if row.result == "pass":
        return Look("✓", "pass", GOOD)
    if row.step == "regression":
        return Look("✗", "regression", BAD)
    words = {"timeout": "timeout", "refused": "refused", "cannot_start": "can't run"}
    return Look("✗", words.get(row.outcome or "", "fail"), BAD)


class Iterations(Rows):
    HEADED = True

    def __init__(self) -> None:
        super().__init__(id="Iterations")
        self.border_title = "Iterations"
        self._entry: Entry | None = None
        self._slots: tuple[Slot, ...] = ()
        self._result_width = 0

    @property
    def selection(self) -> Selection:
        return Selection(
            self._entry, self._slots, self._slots[self.cursor] if self._slots else None
        )

    def show(self, entry: Entry | None, *, hold: bool) -> None:
        """A cursor on the newest run stays on the newest, unless the operator is reading."""
        before = self.selection
        if entry != before.entry:
            self._replace(entry, before, hold)
        active = entry and entry.view and entry.view.loop.active
        if (later := self.count - 1 - self.cursor) > 0:
            self.border_subtitle = f"{later} later"
        else:
            self.border_subtitle = "following" if active and self.count else ""

    def _replace(self, entry: Entry | None, before: Selection, hold: bool) -> None:
        view = entry.view if entry else None
        self._entry, self._slots = entry, slots_of(view) if view else ()
        cursor = len(self._slots) - 1
        same_loop = entry and before.entry and entry.key == before.entry.key
        if same_loop and before.slot and (hold or self.cursor < self.count - 1):
            places = {slot.folder: n for n, slot in enumerate(self._slots)}
            cursor = places.get(before.slot.folder, cursor)
        words = {result_of(slot, view.loop).word for slot in self._slots} if view else set()
        self._result_width = 2 + max(map(len, {"running", *words}))
        self.placeholder = "No run yet." if view else ""
        if view and view.loop.active:
            self.placeholder = "No run yet. The first begins when the agent stops."
        self.set_rows(len(self._slots), cursor)

    def _columns(self, width: int) -> list[_Column]:
        assert self._entry
        assert self._entry.view
        kind = self._entry.view.loop.kind
        middle = (_Column("citations", 20),) if kind.cites else _GRADED
        every = (_NUMBER, _Column("result", self._result_width), *middle)
        columns = [column for column in every if width >= column.needs]
        rest = width - sum(column.width + 2 for column in columns)
        last = _Column("hypothesis" if kind.cites or kind.pass_heading else "summary", rest)
        return [*columns, last] if rest >= len(last.name) else columns

    def heading(self, width: int) -> Content:
        return Content("  ").join(
            fitted(c.name, c.width, right=c.right) for c in self._columns(width)
        )

    def row(self, index: int, width: int) -> Content:
        cells = self._cells(index)
        return Content("  ").join(
            fitted(cells.get(column.name, ""), column.width, right=column.right)
            for column in self._columns(width)
        )

    def _cells(self, index: int) -> dict[str, Content]:
        assert self._entry
        view, slot = self._entry.view, self._slots[index]
        assert view
        cells = {"#": line(slot.label, MUTED), "result": result_of(slot, view.loop).content}
        row = slot.row
        if row is None or row.result == "cancelled":
            return cells
        earlier = [other.row for other in self._slots[:index] if other.row]
        note = line(_NOTES[slot.kind], MUTED) if slot.kind in _NOTES else line(row.summary)
        cells |= {
            "failing": _failing(row, earlier[-1] if earlier else None),
            "signature": _signature(row, earlier),
            "changed": changed(row),
            "took": line("" if row.seconds is None else looks.duration(row.seconds), MUTED),
            "summary": note,
            "hypothesis": line(row.hypothesis) or note.stylize(MUTED),
        }
        if view.loop.kind.cites and (run := run_of(view, slot)) and run.inquiry:
            valid = run.inquiry.valid_citations
            rejected = len(run.inquiry.citations) - valid
            cells["citations"] = looks.dotted(
                line(f"{valid} valid", GOOD if valid >= CITATIONS_NEEDED else ""),
                line(f"{rejected} not", BAD) if rejected else None,
            )
        return cells


def _failing(row: Iteration, previous: Iteration | None) -> Content:
    if row.failed is None:
        return line("–", MUTED)
    if not previous or previous.failed in (None, row.failed) or previous.step != row.step:
        return Content(str(row.failed))
    change = row.failed - (previous.failed or 0)
    trend = (f"↑{change}", BAD) if change > 0 else (f"↓{-change}", GOOD)
    return Content.assemble(f"{row.failed} ", trend)


def _signature(row: Iteration, earlier: list[Iteration]) -> Content:
    short = line(row.signature[:4], MUTED)
    if not short or all(other.signature != row.signature for other in earlier):
        return short
    word = " same" if earlier[-1].signature == row.signature else " seen"
    return Content.assemble(short, (word, DOUBT))


def changed(row: Iteration) -> Content:
    if row.added is None or row.removed is None:
        return Content()
    if not (row.added or row.removed):
        return line("no lines", DOUBT)
    return Content.assemble((f"+{row.added}", GOOD), " ", (f"−{row.removed}", BAD))
