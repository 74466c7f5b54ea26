"""The Diff tab shows one iteration's changes, or all changes since the start."""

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

MAX_DIFF_BYTES = 20_000_000


class DiffView(LogView):
    def __init__(self) -> None:
        super().__init__(diff=True, id="Diff")
        self.since_start = False
        self._loaded_range: object = None
        self._temp_folder: tempfile.TemporaryDirectory[str] | None = None

    def select(self, selection: Selection) -> None:
        view, item = selection.view, selection.item
        upto = selection.items[: selection.items.index(item) + 1] if item else ()
        trees = [other.row.tree for other in upto if other.row and other.row.tree]
        if self.since_start and view and trees:
            if (wanted := (view.project, view.loop.loop_id, trees[-1])) != self._loaded_range:
                self._loaded_range = wanted
                self.show(None, "Asking git…")
                load: WorkType[None] = partial(self._load, view, trees[-1])
                self.run_worker(load, group="diff", exclusive=True)
            return
        self._loaded_range = None
        self.workers.cancel_group(self, "diff")
        self.show(selection.file(capsules.DIFF), _explain_missing_diff(selection))

    def on_unmount(self) -> None:
        if self._temp_folder:
            self._temp_folder.cleanup()

    async def _load(self, view: LoopView, tree: str) -> None:
        try:
            if self._temp_folder:
                self._temp_folder.cleanup()
            self._temp_folder = tempfile.TemporaryDirectory(
                ".wrought-tui", ignore_cleanup_errors=True
            )
            file = Path(self._temp_folder.name, "since-start.diff")
            await asyncio.to_thread(_write_diff, view, tree, file)
        except Exception as error:
            self.show(None, explain_error(error))
        else:
            self.show(file, "Nothing has changed since the start.")


def _write_diff(view: LoopView, tree: str, path: Path) -> None:
    with path.open("wb") as file:
        for chunk in diff_since_start(view, tree):
            file.write(chunk)
            if file.tell() > MAX_DIFF_BYTES:
                file.write(b"\n[wrought-tui: the diff is cut here]\n")
                return


def _explain_missing_diff(selection: Selection) -> str:
    view, item = selection.view, selection.item
    if view is None or item is None:
        return "No run yet, so nothing has changed."
    if view.store.investigation:
        return "An investigation changes no files, so it has no diffs."
    if not view.loop.trees:
        return "This loop has no checkpoints, so it has no diffs. They need git."
    if item.row and (item.row.added or item.row.removed) and item.kind == "iteration":
        return "This diff's capsule is gone. Press d for all changes since the start."
    return "Nothing changed for this run. Press d for all changes since the start."
