"""A source says which patch to review: one run's from its capsule, or git's between two trees."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wrought_tui.dashboard.model import changes, proofs
from wrought_tui.dashboard.model.feed.file_changes import read_stamp
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.review.patch import FileDiff, read_patch
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.loop.proof import ProofReport
from wrought_tui.store import capsules
from wrought_tui.store.layout import digest
from wrought_tui.store.second_tests import Failure
from wrought_tui.system.files import open_without_waiting
from wrought_tui.system.masking import build_masker
from wrought_tui.system.paths import project_state_folder
from wrought_tui.views.status import LoopView

MAX_DIFF_BYTES = 20_000_000


class Source(NamedTuple):
    """Equal sources give the same reading."""

    capsule: Path | None = None
    base: str = ""
    tree: str = ""
    """The change from `base` to this checkpoint is wanted. With "", only the run's own is."""
    stamp: object = None
    report: ProofReport = ProofReport()
    wording: tuple[str, ...] | None = None
    """What the commit message is made from. It is None in the Diff tab, which shows none."""


class Reading(NamedTuple):
    files: Sequence[FileDiff] = ()
    base: str = ""
    tree: str = ""
    """This is "" if the run's capsule stands in."""
    is_whole: bool = False
    message: str = ""
    failures: tuple[Failure, ...] = ()


def choose_source(
    selection: Selection, *, since_start: bool, since_review: bool, in_review: bool
) -> Source:
    view, item, capsule = selection.view, selection.item, selection.file(capsules.DIFF)
    if not (view and item and capsule):
        return Source()
    tree = changes.find_tree(selection) if since_start or in_review else ""
    base = (since_review and view.loop.reviewed_tree) or "".join(view.loop.trees[:1])
    wording = (view.task.message, view.task.proposed_message) if view.task else ()
    report, stamp = changes.find_report(selection), read_stamp(capsule)
    return Source(capsule, base, tree, stamp, report, wording if in_review else None)


def locate_comments(view: LoopView) -> Path:
    """A task's comments outlast a redo, which gives it another loop."""
    task = view.task
    root = Path(task.project) if task else view.project
    name = f"{task.name} {task.created_at}" if task else view.loop.loop_id
    return project_state_folder(root) / "comments" / f"{digest(name.encode())}.json"


def read_source(selection: Selection, source: Source, contexts: Mapping[str, int]) -> Reading:
    """Git drops old checkpoints, and the run's capsule then stands in for the whole change."""
    view, item, reading = selection.view, selection.item, None
    if not (view and item):
        return Reading()
    if source.tree:
        with suppress(UserError):
            files = _compare(view, source)
            files = [_widen(view, source, file, contexts.get(file.path, 0)) for file in files]
            reading = Reading(files, source.base, source.tree, source.base == view.loop.trees[0])
    reading = reading or Reading(read_patch(_join(_read_capsule(source.capsule)), source.report))
    if source.wording is None:
        return reading
    from wrought_tui.views.commit_message import write_description  # Only a review needs it.

    message = write_description(view.task) if view.task else ""
    return reading._replace(message=message, failures=proofs.list_second_failures(view, item))


def _compare(
    view: LoopView, source: Source, context: int = 3, only: Sequence[str] = ()
) -> list[FileDiff]:
    if (checkpoints := Checkpoints.open(view.project)) is None:
        raise UserError("This loop has no checkpoints, so it has no diffs.")

    def read() -> Iterator[bytes]:
        masker = build_masker(for_diff=True)
        pieces = checkpoints.diff(
            source.base, source.tree, only=only, context=context, renames=True
        )
        yield from map(masker.feed, pieces)
        yield masker.flush()

    return read_patch(_join(read()), source.report)


def _widen(view: LoopView, source: Source, file: FileDiff, context: int) -> FileDiff:
    wider = _compare(view, source, context, (file.old_path, file.path)) if context else []
    if len(wider) != 1:
        return file
    return file._replace(rows=wider[0].rows, last_number=wider[0].last_number)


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
