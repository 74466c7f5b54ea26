"""The Diff tab: one iteration's changes, or all since the start."""

import asyncio
import tempfile
from functools import partial
from pathlib import Path

from textual.worker import WorkType

from wrought_tui.dashboard.log.view import LogView
from wrought_tui.dashboard.timeline import Selection
from wrought_tui.store import capsules
from wrought_tui.system.faults import explain_error
from wrought_tui.views.redline_evidence import diff_since_start
from wrought_tui.views.status import LoopView

MAX_SPOOLED = 20_000_000


class DiffView(LogView):
    def __init__(self) -> None:
        super().__init__(diff=True, id="Diff")
        self.since_start = False
        self.file: Path | None = None
        self._spooled_for: object = None
        self._spool: tempfile.TemporaryDirectory[str] | None = None

    def select(self, selection: Selection) -> None:
        view, slot = selection.view, selection.slot
        upto = selection.slots[: selection.slots.index(slot) + 1] if slot else ()
        trees = [other.row.tree for other in upto if other.row and other.row.tree]
        if self.since_start and view and trees:
            if (wanted := (view.project, view.loop.loop_id, trees[-1])) != self._spooled_for:
                self._spooled_for = wanted
                self._present(None, "Asking git…")
                load: WorkType[None] = partial(self._load, view, trees[-1])
                self.run_worker(load, group="diff", exclusive=True)
            return
        self._spooled_for = None
        self.workers.cancel_group(self, "diff")
        self._present(selection.file(capsules.DIFF), _why_none(selection))

    def on_unmount(self) -> None:
        if self._spool:
            self._spool.cleanup()

    def _present(self, file: Path | None, placeholder: str) -> None:
        self.file = file
        self.show(file, placeholder)

    async def _load(self, view: LoopView, tree: str) -> None:
        try:
            if self._spool:
                self._spool.cleanup()
            self._spool = tempfile.TemporaryDirectory(".wrought-tui", ignore_cleanup_errors=True)
            file = Path(self._spool.name, "since-start.diff")
            await asyncio.to_thread(_spool, view, tree, file)
        except Exception as error:
            self._present(None, explain_error(error))
        else:
            self._present(file, "Nothing has changed since the start.")


def _spool(view: LoopView, tree: str, path: Path) -> None:
    with path.open("wb") as file:
        for chunk in diff_since_start(view, tree):
            file.write(chunk)
            if file.tell() > MAX_SPOOLED:
                file.write(b"\n[wrought-tui: the diff is cut here]\n")
                return


def _why_none(selection: Selection) -> str:
    view, slot = selection.view, selection.slot
    if view is None or slot is None:
        return "No run yet, so nothing has changed."
    if view.loop.kind.cites:
        return "An investigation changes no files, so it has no diffs."
    if not view.loop.trees:
        return "This loop has no checkpoints, so it has no diffs. They need git."
    if slot.row and (slot.row.added or slot.row.removed) and slot.kind == "iteration":
        return "This diff's capsule is gone. Press d for all changes since the start."
    return "Nothing changed for this run. Press d for all changes since the start."
