"""A loop's runs in order: the baseline, iterations, reruns, and the one under way."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from wrought_tui.dashboard.feed.board import Entry
from wrought_tui.dashboard.feed.stamps import stamp
from wrought_tui.loop.model import MAX_ITERATIONS
from wrought_tui.loop.rules.redline import RERUNS
from wrought_tui.loop.runs import Iteration, Run
from wrought_tui.store import capsules
from wrought_tui.views import redline_evidence
from wrought_tui.views.status import LoopView

_RERUNS = "redline/reruns"
_runs: dict[object, Run | None] = {}


class Slot(NamedTuple):
    kind: Literal["baseline", "iteration", "rerun", "generalize"]
    label: str
    folder: str
    """Its capsule, relative to the loop's. It stays the same when the run ends."""
    row: Iteration | None = None
    """None while it runs."""


class Selection(NamedTuple):
    entry: Entry | None = None
    slots: tuple[Slot, ...] = ()
    slot: Slot | None = None

    @property
    def view(self) -> LoopView | None:
        return self.entry.view if self.entry else None

    def file(self, name: str) -> Path | None:
        return self.view.capsules / self.slot.folder / name if self.view and self.slot else None


def slots_of(view: LoopView) -> tuple[Slot, ...]:
    loop = view.loop
    slots = [_iteration(row.iteration or 0, row) for row in loop.history]
    if reruns := loop.escalation.reruns:
        at = sum(row.timestamp <= reruns[0].timestamp for row in loop.attempts)
        if not (loop.activity and loop.activity.kind == "rerun"):
            slots[at:at] = [_rerun(number, row) for number, row in enumerate(reruns, 1)]
    if loop.baseline:
        slots.insert(0, Slot("baseline", "base", "baseline", loop.baseline.row(0, "")))
    if loop.generalized and loop.last_run and os.path.isdir(view.capsules / capsules.GENERALIZE):
        slots.append(Slot("generalize", "gate", capsules.GENERALIZE, loop.last_run.row(0, "")))
    return (*slots, *(_under_way(view) or _failed_start(view)))


def _iteration(index: int, row: Iteration | None) -> Slot:
    return Slot("iteration", str(index + 1), f"iter_{index}", row)


def _rerun(number: int, row: Iteration | None) -> Slot:
    return Slot("rerun", f"r{number}", f"{_RERUNS}/{number}", row)


def _under_way(view: LoopView) -> list[Slot]:
    activity = view.loop.activity
    if activity is None or activity.kind == "redline":
        return []
    if activity.kind == "baseline":
        return [Slot("baseline", "base", "baseline")]
    if activity.kind == "iteration":
        return [_iteration(view.loop.next_index, None)]
    # The state hears of reruns only when all are over.
    slots: list[Slot] = []
    while run := capsules.read_result(view.capsules / _RERUNS / str(len(slots) + 1)):
        slots.append(_rerun(len(slots) + 1, run.row(0, "")))
    return [*slots, _rerun(len(slots) + 1, None)][:RERUNS]


def _failed_start(view: LoopView) -> list[Slot]:
    """It spends no budget, so the history lacks it, but only its log says what is wrong."""
    loop = view.loop
    if not (loop.active and loop.failed_starts):
        return []
    slot = _iteration(loop.next_index, None)
    run = capsules.read_result(view.capsules / slot.folder)
    return [slot._replace(row=run.row(loop.next_index, ""))] if run else []


def run_of(view: LoopView, slot: Slot) -> Run | None:
    """None while it runs, after a cancel, or if its capsule is gone."""
    if slot.row is None or slot.row.result == "cancelled":
        return None
    if slot.kind == "baseline":
        return view.loop.baseline
    folder = view.capsules / slot.folder
    key = folder, stamp(folder / capsules.RESULT) or stamp(folder / capsules.LOG)
    with suppress(KeyError):
        return _runs[key]
    if len(_runs) > 2 * MAX_ITERATIONS:
        _runs.clear()
    is_iteration = slot.kind == "iteration"
    run = redline_evidence.run_of(view, slot.row) if is_iteration else capsules.read_result(folder)
    _runs[key] = run
    return run
