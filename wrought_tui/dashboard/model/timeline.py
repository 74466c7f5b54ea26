"""A timeline lists a loop's runs: the baseline, iterations, reruns and the one under way."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from wrought_tui.dashboard.model.feed.board import EntryKey, LoopEntry
from wrought_tui.dashboard.model.feed.file_changes import read_stamp
from wrought_tui.loop.fields import MAX_ITERATIONS
from wrought_tui.loop.results import Iteration, Run
from wrought_tui.loop.rules.on_redline import RERUNS
from wrought_tui.store import capsules
from wrought_tui.views import redline_evidence
from wrought_tui.views.status import LoopView

_RERUNS = "redline/reruns"
_runs: dict[object, Run | None] = {}


class TimelineItem(NamedTuple):
    kind: Literal["baseline", "reproduced", "iteration", "rerun", "generalize"]
    label: str
    folder: str
    """The capsule's folder is relative to the loop's, and stays the same when the run ends."""
    row: Iteration | None = None
    """The row is None until the run ends."""


class Selection(NamedTuple):
    entry: LoopEntry | None = None
    items: tuple[TimelineItem, ...] = ()
    item: TimelineItem | None = None

    @property
    def view(self) -> LoopView | None:
        return self.entry.view if self.entry else None

    @property
    def key(self) -> EntryKey | None:
        return self.entry.key if self.entry else None

    @property
    def folder(self) -> str:
        return self.item.folder if self.item else ""

    def file(self, name: str) -> Path | None:
        return self.view.capsules / self.item.folder / name if self.view and self.item else None


def build_timeline(view: LoopView) -> tuple[TimelineItem, ...]:
    loop = view.loop
    items = [_make_iteration(row.iteration or 0, row) for row in loop.history]
    if reruns := loop.escalation.reruns:
        at = sum(row.timestamp <= reruns[0].timestamp for row in loop.attempts)
        if not (loop.activity and loop.activity.kind == "rerun"):
            items[at:at] = [_make_rerun(number, row) for number, row in enumerate(reruns, 1)]
    if loop.reproduction:
        row = loop.reproduction.to_row(0, "")
        items.insert(0, TimelineItem("reproduced", "bug", capsules.REPRODUCED, row))
    if loop.baseline:
        items.insert(0, TimelineItem("baseline", "base", "baseline", loop.baseline.to_row(0, "")))
    if loop.generalized and loop.last_run and os.path.isdir(view.capsules / capsules.GENERALIZE):
        row = loop.last_run.to_row(0, "")
        items.append(TimelineItem("generalize", "gen", capsules.GENERALIZE, row))
    return (*items, *(_list_running(view) or _find_failed_start(view)))


def _make_iteration(index: int, row: Iteration | None) -> TimelineItem:
    return TimelineItem("iteration", str(index + 1), f"iter_{index}", row)


def _make_rerun(number: int, row: Iteration | None) -> TimelineItem:
    return TimelineItem("rerun", f"r{number}", f"{_RERUNS}/{number}", row)


def _list_running(view: LoopView) -> list[TimelineItem]:
    activity = view.loop.activity
    if activity is None or activity.kind == "redline":
        return []
    if activity.kind == "baseline":
        return [TimelineItem("baseline", "base", "baseline")]
    if activity.kind == "iteration":
        return [_make_iteration(view.loop.next_index, None)]
    # The state records the reruns only when all are over.
    items: list[TimelineItem] = []
    while run := capsules.read_result(view.capsules / _RERUNS / str(len(items) + 1)):
        items.append(_make_rerun(len(items) + 1, run.to_row(0, "")))
    return [*items, _make_rerun(len(items) + 1, None)][:RERUNS]


def _find_failed_start(view: LoopView) -> list[TimelineItem]:
    """Return a run that couldn't start. The history omits it, but its log says what is wrong."""
    loop = view.loop
    if not (loop.active and loop.failed_starts):
        return []
    item = _make_iteration(loop.next_index, None)
    run = capsules.read_result(view.capsules / item.folder)
    return [item._replace(row=run.to_row(loop.next_index, ""))] if run else []


def read_run(view: LoopView, item: TimelineItem) -> Run | None:
    """Return the run, or None if it is under way, was cancelled or has lost its capsule."""
    if item.row is None or item.row.result == "cancelled":
        return None
    if item.kind == "baseline":
        return view.loop.baseline
    if item.kind == "reproduced":
        return view.loop.reproduction
    folder = view.capsules / item.folder
    key = folder, read_stamp(folder / capsules.RESULT) or read_stamp(folder / capsules.LOG)
    with suppress(KeyError):
        return _runs[key]
    if len(_runs) > 2 * MAX_ITERATIONS:
        _runs.clear()
    is_iteration = item.kind == "iteration"
    run = redline_evidence.run_of(view, item.row) if is_iteration else capsules.read_result(folder)
    _runs[key] = run
    return run
