"""The Tests tab shows tests by run. The column under the cursor is the selected run."""

import asyncio
import re
from collections.abc import Callable
from functools import partial

from textual import events
from textual.content import Content
from textual.worker import WorkType

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.model.feed.board import LoopEntry
from wrought_tui.dashboard.model.timeline import Selection, TimelineItem, read_run
from wrought_tui.dashboard.styles import BAD, DOUBT, GOOD, MUTED, fit, keep_end, line
from wrought_tui.dashboard.tabs import histories
from wrought_tui.dashboard.tabs.histories import History
from wrought_tui.dashboard.widgets.rows import Rows
from wrought_tui.views.status import LoopView

_MARKS = {histories.FAILED: BAD, histories.PASSED: GOOD, histories.VALID: GOOD}
_VERDICTS = {"fixed": GOOD, "broken, then fixed": GOOD, "valid": GOOD, "failed before": MUTED}
_VERDICTS |= dict.fromkeys(("flaky", "skipped", "removed", "unknown", "unchecked"), DOUBT)
_LEAST_NAME = _LEAST_REASON = 24
_ROOMY_CELL = 5


class Grid(Rows):
    HEADED = True

    def __init__(self, select_run: Callable[[int], None]) -> None:
        super().__init__(id="Tests")
        self._select_run = select_run
        self.filter = ""
        self._entry: LoopEntry | None = None
        self._items: tuple[TimelineItem, ...] = ()
        self._column = 0
        self._all: list[History] = []
        self._shown: list[History] = []
        self._names: list[Content] = []

    @property
    def selected(self) -> History | None:
        return self._shown[self.cursor] if self._shown else None

    def show(self, selection: Selection) -> None:
        self._column = selection.items.index(selection.item) if selection.item else 0
        if selection.entry != self._entry:
            if not (self._entry and selection.entry and self._entry.key == selection.entry.key):
                self._items, self._all = (), []
                self.search(self.filter)
                self.placeholder = ""
            self._entry = selection.entry
            load: WorkType[None] = partial(self._load, selection)
            self.run_worker(load, group="grid", exclusive=True)
        self.refresh()

    def search(self, text: str) -> None:
        self.filter, selected = text, self.selected
        self._shown = [test for test in self._all if text.casefold() in test.name.casefold()]
        self._names = _shorten_names([test.name for test in self._shown])
        if self._all:
            self.placeholder = f"No test matches. {name_key('back')} clears the filter."
        places = {test.name: n for n, test in enumerate(self._shown)}
        self.set_rows(len(self._shown), places.get(selected.name, 0) if selected else 0)

    async def _load(self, selection: Selection) -> None:
        view, items = selection.view, selection.items
        self._all = await asyncio.to_thread(_trace, view, items) if view else []
        self._items = items
        if not any(item.row for item in items):
            self.placeholder = "No run yet. Tests appear here once they have failed."
        elif view:
            self.placeholder = view.loop.preset.grading.no_items
        self.search(self.filter)

    def _plan(self, width: int) -> tuple[int, int, range]:
        """Return the width of the names and of a cell, and the runs that fit."""
        cell = 2 + max(len(item.label) for item in self._items[-2:])
        verdicts = 2 + max(len(test.verdict) for test in self._shown)
        longest = max(name.cell_length for name in self._names) + 2
        room = width - verdicts
        if longest + _ROOMY_CELL * len(self._items) <= room:
            cell = max(cell, _ROOMY_CELL)
        names = min(longest, max(_LEAST_NAME, room - cell * len(self._items), room // 3))
        fit = max(1, (room - names) // cell)
        first = max(0, min(self._column - fit // 2, len(self._items) - fit))
        return names, cell, range(first, min(first + fit, len(self._items)))

    def draw_heading(self, width: int) -> Content:
        names, cell, columns = self._plan(width)
        labels = ((n, _fit_label(self._items[n], cell).center(cell)) for n in columns)
        cells = [(label, "bold $text" if n == self._column else "") for n, label in labels]
        earlier = "‹" if columns.start else ""
        later = "›" if columns.stop < len(self._items) else ""
        return Content.assemble(fit(earlier, names, right=True), *cells, later)

    def draw_row(self, index: int, width: int) -> Content:
        test = self._shown[index]
        names, cell, columns = self._plan(width)
        cells = []
        for n in columns:
            mark = test.marks[n]
            boxed = f"[{mark}]" if (index, n) == (self.cursor, self._column) else mark
            cells.append(Content.styled(boxed.center(cell), _MARKS.get(mark, DOUBT)))
        verdicts = max(len(other.verdict) for other in self._shown)
        verdict = fit(line(test.verdict, _VERDICTS.get(test.verdict, BAD)), verdicts)
        row = Content.assemble(keep_end(self._names[index], names - 2), "  ", *cells, "  ", verdict)
        roomy = width - row.cell_length > _LEAST_REASON
        return Content.assemble(row, "  ", line(test.reason, MUTED)) if roomy else row

    def draw_below(self, width: int) -> list[Content]:
        test = self._shown[self.cursor]
        return [Content(), line(test.name), *line(test.reason, MUTED).wrap(max(1, width))]

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._shown and (offset := event.get_content_offset(self)):
            names, cell, columns = self._plan(self.scrollable_content_region.width - 2)
            if (column := columns.start + (offset.x - 1 - names) // cell) in columns:
                self._select_run(column)

    def action_scroll_left(self) -> None:
        self._select_run(self._column - 1)

    def action_scroll_right(self) -> None:
        self._select_run(self._column + 1)


def _trace(view: LoopView, items: tuple[TimelineItem, ...]) -> list[History]:
    trace = histories.TRACERS[view.loop.preset.grading.name]
    found = trace([read_run(view, item) for item in items])
    loop = view.loop
    old = set(loop.known_failures) if loop.ignore_known_failures else set()
    old -= set(loop.baseline.report.failing if loop.baseline else ())
    for number, test in enumerate(found):
        if test.name in old and test.verdict in ("stuck", "failing"):
            found[number] = test._replace(verdict="failed before")
    return sorted(found, key=lambda test: test.verdict == "failed before")


def _fit_label(item: TimelineItem, cell: int) -> str:
    return item.label if len(item.label) < cell else item.label[0]


def _shorten_names(names: list[str]) -> list[Content]:
    """Leave out the file or class that all of the names share."""
    first = names[0].partition("[")[0] if names else ""
    prefixes = [first[: match.end()] for match in re.finditer(r"::| [>›] |\.(?=test)", first)]
    shared = [prefix for prefix in prefixes if all(name.startswith(prefix) for name in names)]
    return [line(name.removeprefix(shared[-1] if shared else "")) for name in names]
