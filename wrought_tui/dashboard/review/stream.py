"""The stream is every row of a review, in order: notes, files, and what is said of their lines."""

import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence

from wrought_tui.dashboard.keymap import name_key
from wrought_tui.dashboard.review.anchors import locate_comment
from wrought_tui.dashboard.review.notes import Note
from wrought_tui.dashboard.review.patch import FileDiff, Kind, Row, reveal_controls
from wrought_tui.dashboard.review.source import Reading
from wrought_tui.store.comments import Comment
from wrought_tui.system.masking import mask
from wrought_tui.text import pluralize

_FILE_ROW = -1
_QUOTED_LINES = 3


class Stream:
    """Places in it are row numbers."""

    def __init__(
        self,
        reading: Reading,
        notes: Sequence[Note] = (),
        comments: Sequence[Comment] = (),
        unfolded: Collection[str] = (),
        width: int = 64,
        *,
        spaced: bool = True,
    ) -> None:
        self.files = reading.files
        self.rows: list[Row] = []
        self.file_rows: list[int] = []
        self.hunk_rows: list[int] = []
        self.doubted_rows: list[int] = []
        self.comments: dict[str, Comment] = {}
        """By id, with their line numbers as they are now."""
        self._unfolded, self._width = unfolded, max(20, width)
        self._by_path = {file.path: file for file in self.files}
        self._below: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
        for note in notes:
            self._place_note(note)
        for comment in comments:
            self._place_comment(comment, reading.tree)
        for file in self.files:
            if spaced and self.rows:
                self.rows.append(Row(Kind.REMARK))
            self._add_file(file)

    def find_file(self, row: int) -> int:
        """Return the number of the row's file, or -1 above the first."""
        return bisect_right(self.file_rows, row) - 1

    def _place_note(self, note: Note) -> None:
        rows = [Row(note.kind, text) for text in self._wrap(mask(note.text))]
        key = f"note {note.label} {note.text[:80]}"
        if 0 < note.most_rows < len(rows) and key not in self._unfolded:
            rows[note.most_rows - 1 :] = [_make_fold(len(rows) - note.most_rows + 1, key, "more ")]
        rows[0] = rows[0]._replace(label=note.label)
        if file := self._by_path.get(note.path):
            numbers = [row.old if note.is_old else row.new for row in file.rows]
            index = numbers.index(note.line) if note.line and note.line in numbers else _FILE_ROW
            self._below[note.path][index] += rows
        elif not note.path:
            self.rows += rows

    def _place_comment(self, comment: Comment, tree: str) -> None:
        file = self._by_path.get(comment.path)
        comment, index = locate_comment(comment, file, tree)
        self.comments[comment.id] = comment
        texts = self._wrap(comment.text)
        if index is None:
            quote = [reveal_controls(f"> {line}") for line in comment.lines[:_QUOTED_LINES]]
            texts = [*self._wrap(f"On {comment.place}:"), *quote, *texts]
        elif comment.last > comment.first:
            texts = self._wrap(f"Lines {comment.first}-{comment.last}: {comment.text}")
        rows = [Row(Kind.COMMENT, text, key=comment.id, label="┃") for text in texts]
        rows[0] = rows[0]._replace(label="you ┃")
        if file:
            self._below[file.path][_FILE_ROW if index is None else index] += rows
        else:
            self.rows += rows

    def _add_file(self, file: FileDiff) -> None:
        start, below = len(self.rows), self._below.get(file.path, {})
        self.file_rows.append(start)
        rows = [Row(Kind.FILE, file.title, label="tests" if file.is_test else "code "), *file.rows]
        key = f"file {file.path}"
        if file.is_generated and file.rows and not below and key not in self._unfolded:
            rows[1:] = [_make_fold(file.added + file.removed, key, "generated ")]
        done = 0
        for index in sorted(below):
            self.rows += rows[done : index + 2]
            done = index + 2
            if any(row.kind in (Kind.DOUBT, Kind.BAD) for row in below[index]):
                self.doubted_rows.append(len(self.rows) - 1)
            self.rows += below[index]
        self.rows += rows[done:]
        self.hunk_rows += [
            n for n, row in enumerate(self.rows[start:], start) if row.kind is Kind.HUNK
        ]

    def _wrap(self, text: str) -> list[str]:
        lines = reveal_controls(text).expandtabs(4).strip("\n").split("\n")
        wrapper = textwrap.TextWrapper(self._width, break_on_hyphens=False)
        return [part for line in lines for part in wrapper.wrap(line) or [""]]


def _make_fold(count: int, key: str, adjective: str) -> Row:
    text = f"⋯ {pluralize(count, f'{adjective}line')} ({name_key('open')} unfolds)"
    return Row(Kind.FOLD, text, key=key)
