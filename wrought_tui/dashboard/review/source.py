"""A source says which patch to review: one run's from its capsule, or git's since the start."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wrought_tui.dashboard.model import changes, proofs
from wrought_tui.dashboard.model.feed.file_changes import read_stamp
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.review.patch import Patch, lay_out
from wrought_tui.errors import UserError
from wrought_tui.loop.proof import ProofReport
from wrought_tui.store import capsules
from wrought_tui.system.files import open_without_waiting
from wrought_tui.system.masking import mask
from wrought_tui.views.redline_evidence import diff_since_start
from wrought_tui.views.status import LoopView

MAX_DIFF_BYTES = 20_000_000


class Source(NamedTuple):
    """Equal sources give the same review."""

    capsule: Path | None = None
    tree: str = ""
    """The whole change up to this checkpoint is wanted. With "", only the run's own is."""
    stamp: object = None
    report: ProofReport = ProofReport()
    doubts: tuple[str, ...] = ()


class Reading(NamedTuple):
    patch: Patch = Patch()
    text: bytes = b""
    is_whole: bool = False


def choose_source(selection: Selection, *, since_start: bool) -> Source:
    view, item, capsule = selection.view, selection.item, selection.file(capsules.DIFF)
    if not (view and item and capsule):
        return Source()
    tree = changes.find_tree(selection) if since_start else ""
    report, doubts = changes.find_report(selection), proofs.list_doubts(view, item)
    return Source(capsule, tree, read_stamp(capsule), report, doubts)


def read_source(view: LoopView, source: Source) -> Reading:
    """Git drops old checkpoints, and the run's capsule then stands in for the whole change."""
    whole = None
    if source.tree:
        with suppress(UserError):
            whole = _join(diff_since_start(view, source.tree))
    data = _join(_read_capsule(source.capsule)) if whole is None else whole
    patch, text = lay_out(data, source.report, list(map(mask, source.doubts)))
    return Reading(patch, text, is_whole=whole is not None)


def _read_capsule(path: Path | None) -> Iterator[bytes]:
    if path:
        with suppress(FileNotFoundError, NotADirectoryError), open_without_waiting(path) as file:
            yield from iter(partial(file.read, 1 << 16), b"")


def _join(chunks: Iterable[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_DIFF_BYTES:
            return bytes(data) + b"\n[wrought-tui: the diff is cut here]\n"
    return bytes(data)
