"""What a review says beside the code: the verdict, doubts, second tests and commit message."""

import re
from textwrap import dedent
from typing import NamedTuple

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.model import changes, proofs
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.review.patch import Kind
from wrought_tui.dashboard.review.source import Reading
from wrought_tui.store.second_tests import Failure
from wrought_tui.views.overview import shorten_test

_TONES = {"good": Kind.GOOD, "bad": Kind.BAD, "doubt": Kind.DOUBT}


class Note(NamedTuple):
    kind: Kind
    label: str
    text: str
    most_rows: int = 0
    """The rest is folded. With 0, nothing is."""
    path: str = ""
    """With none, it stands above the change."""
    line: int = 0
    is_old: bool = False


def list_placed_doubts(selection: Selection, reading: Reading) -> list[Note]:
    view, item = selection.view, selection.item
    doubts = proofs.list_doubts(view, item) if view and item else ()
    notes = []
    for place in changes.find_report(selection).places:
        if place.doubt in doubts:
            # Old line numbers are those of the loop's start.
            line = place.line if reading.is_whole or not place.is_old else 0
            text = f"Doubt: {place.note if line else place.doubt}"
            notes.append(Note(Kind.DOUBT, "↑", text, 0, place.path, line, place.is_old))
    return notes


def list_review_notes(selection: Selection, reading: Reading) -> list[Note]:
    entry, view, item = selection.entry, selection.view, selection.item
    if not (entry and view):
        return []
    standing, loop = entry.row.standing, view.loop
    verdict = f"{standing.word.upper()}  {entry.row.explain(with_word=False)}"
    doubts = proofs.list_doubts(view, item) if item else ()
    if doubts and entry.row.why in doubts:
        verdict = standing.word.upper()
    notes = [Note(_TONES.get(standing.tone, Kind.TEXT), standing.glyph, verdict, 2)]
    notes += [Note(Kind.DOUBT, "Doubt", doubt) for doubt in doubts]
    if issue := view.task and view.task.spec.issue:
        notes.append(Note(Kind.TEXT, "Issue", f"{issue.reference} {issue.title}\n{issue.body}", 2))
    paths = {file.path for file in reading.files}
    notes += [_describe_failure(failure, paths) for failure in reading.failures]
    notes.append(Note(Kind.TEXT, "Commit", re.sub(r"\n\n", "\n", reading.message, count=1), 4))
    notes.append(Note(Kind.TEXT, "Elsewhere", loop.generalize_note, 2))
    if loop.reviewed_tree and reading.is_whole:
        hint = f"{name_key('toggle_diff_range')} shows only what changed since your last review."
        notes.append(Note(Kind.REMARK, "", hint))
    return [note for note in notes if note.text.strip()]


def _describe_failure(failure: Failure, paths: set[str]) -> Note:
    """It stands at the last changed line that the runner's reason names, if any."""
    parts = f"Second test {shorten_test(failure.name)} fails.", failure.reason
    note = Note(Kind.BAD, "✗", f"{' '.join(parts)}\n{dedent(failure.source)}", 8)
    for path, line in reversed(re.findall(r"([\w./-]+):(\d{1,9})", failure.reason[:2000])):
        if path in paths:
            return note._replace(path=path, line=int(line))
    return note
