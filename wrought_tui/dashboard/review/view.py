"""The diff view reads a change off the UI thread, and keeps the reader's place as it changes."""

import asyncio
from functools import partial
from pathlib import Path

from textual.worker import WorkType

from wrought_tui.dashboard.alerts import show_toast
from wrought_tui.dashboard.keymap import REVIEW_KEYS, bind_keys, format_command, name_key
from wrought_tui.dashboard.model import proofs
from wrought_tui.dashboard.model.timeline import Selection
from wrought_tui.dashboard.review.anchors import begin_comment
from wrought_tui.dashboard.review.cursor import StreamView
from wrought_tui.dashboard.review.notes import Note, list_placed_doubts, list_review_notes
from wrought_tui.dashboard.review.painter import HEADING_GUTTER
from wrought_tui.dashboard.review.patch import CODE, FileDiff, Kind
from wrought_tui.dashboard.review.source import (
    Reading,
    Source,
    choose_source,
    locate_comments,
    read_source,
)
from wrought_tui.dashboard.review.stream import Stream
from wrought_tui.errors import UserError
from wrought_tui.store.comments import Comment, read_comments
from wrought_tui.system.faults import explain_error

_USUAL_CONTEXT, _MORE_CONTEXT = 3, 20
_WIDEST_NOTE = 110


class DiffView(StreamView):
    BINDINGS = bind_keys({n: f"screen.{format_command(n)}" for n in REVIEW_KEYS}, priority=True)

    def __init__(self) -> None:
        super().__init__(id="Diff")
        self.since_start = self.since_review = self.in_review = False
        self.reading = Reading()
        self._selection, self._source = Selection(), Source()
        self._notes: list[Note] = []
        self._comments: tuple[Comment, ...] = ()
        self._comments_problem = ""
        self._unfolded: set[str] = set()
        self._contexts: dict[str, int] = {}
        self._laid_out_for = 0
        self._is_loaded = asyncio.Event()
        self._is_loaded.set()

    @property
    def capsule(self) -> Path | None:
        """Return the selected run's patch, which may still be being written."""
        return self._source.capsule

    @property
    def lacks_checkpoints(self) -> bool:
        return bool(self._source.tree) and self._is_loaded.is_set() and not self.reading.tree

    @property
    def file(self) -> FileDiff | None:
        number = self.stream.find_file(self.cursor)
        return self.stream.files[number] if number >= 0 else None

    @property
    def comment(self) -> Comment | None:
        return self.stream.comments.get(self.row.key)

    def select(self, selection: Selection) -> None:
        is_other, before = selection.key != self._selection.key, self._source
        self._selection = selection
        self.since_review &= self.in_review and not is_other
        self._source = source = choose_source(
            selection,
            since_start=self.since_start,
            since_review=self.since_review,
            in_review=self.in_review,
        )
        if source == before and not is_other:
            if self._is_loaded.is_set() and self._list_notes() != self._notes:
                self._lay_out()
            return
        # A run that ends adds its proof, and the reader keeps their place. So does a reviewer.
        has_moved = (source.capsule, source.tree) != (before.capsule, before.tree)
        is_reframed = (source.base, source.wording is None) != (before.base, before.wording is None)
        if is_other or is_reframed or (has_moved and not self.in_review):
            self._unfolded.clear()
            self._contexts.clear()
            self.reading, self._comments, self._remark = Reading(), (), ""
            self.placeholder = source.tree and "Asking git…"
            self.show_stream(Stream(self.reading), 0)
        self._reload()

    async def wait_until_loaded(self) -> None:
        """A key that opens the change arrives before its patch does."""
        await self._is_loaded.wait()

    def reread_comments(self) -> None:
        self._comments, self._comments_problem = (), ""
        if self.in_review and (view := self._selection.view):
            try:
                self._comments = read_comments(locate_comments(view))
            except (UserError, OSError) as error:
                self._comments_problem = explain_error(error)
        self._lay_out()

    def begin_comment(self) -> Comment:
        """Return an empty comment on the chosen lines, or else on their file or the change."""
        stream, chosen, file = self.stream, self.chosen, self.file
        if stream.find_file(chosen[0]) != stream.find_file(chosen[-1]):
            raise UserError("A comment's lines must be in one file.")
        rows = stream.rows[chosen.start : chosen.stop]
        if file and len(rows) == 1 and self.row.kind in (Kind.DOUBT, Kind.BAD):
            rows = [stream.rows[max(n for n in stream.doubted_rows if n < self.cursor)]]
        return begin_comment(file.path if file else "", rows, self.reading.tree)

    def find_line(self) -> int:
        """Return the line of the new file that is nearest to the cursor."""
        stream, rows = self.stream, self.stream.rows
        number = stream.find_file(self.cursor)
        start, end = [*stream.file_rows, len(rows)][number : number + 2]
        below, above = rows[self.cursor : end], rows[start : self.cursor][::-1]
        is_note = self.row.kind in (Kind.COMMENT, Kind.DOUBT, Kind.BAD)
        return next(
            (row.new for row in (above + below if is_note else below + above) if row.new), 1
        )

    def unfold(self) -> None:
        """Open the fold at the cursor, or else show more context in its file."""
        if self.row.kind is Kind.FOLD:
            self._unfolded.add(self.row.key)
            self._lay_out()
        elif self.file and self.reading.tree:
            path = self.file.path
            self._contexts[path] = self._contexts.get(path, _USUAL_CONTEXT) + _MORE_CONTEXT
            self._reload()
        elif self.file:
            show_toast(self.app, "Only the whole change, read from checkpoints, has more context.")

    async def go_to_doubt(self) -> None:
        view, item = self._selection.view, self._selection.item
        doubts = proofs.list_doubts(view, item) if view and item else ()
        if doubts:
            self.since_start, self.since_review = True, False  # It may be an earlier run's line.
            self.select(self._selection)
            await self.wait_until_loaded()
        if self.stream.doubted_rows:
            self.cycle(self.stream.doubted_rows, "doubt")
        elif doubts:
            key = name_key("show_proof")
            show_toast(self.app, f"No doubt names a line of this diff. Press {key} to read them.")
        elif view and view.loop.doubts:
            key = name_key("next_run")
            show_toast(self.app, f"The doubts are about a later run. Press {key} to select it.")
        else:
            show_toast(self.app, "This run has no doubts.")

    def on_resize(self) -> None:
        if self._is_loaded.is_set() and self._room.width not in (0, self._laid_out_for):
            self._lay_out()
        elif self.cursor not in self._page or self._remark:
            self.move_to(self.cursor, self._remark)

    def _reload(self) -> None:
        self._is_loaded.clear()
        load: WorkType[None] = partial(self._load, self._selection, self._source)
        self.run_worker(load, group="diff", exclusive=True)

    async def _load(self, selection: Selection, source: Source) -> None:
        try:
            reading = await asyncio.to_thread(read_source, selection, source, dict(self._contexts))
            self.placeholder = _explain_missing_diff(selection, reading)
        except Exception as error:
            reading, self.placeholder = Reading(tree=source.tree), explain_error(error)
        was_empty, self.reading = not self.stream.files, reading
        self._is_loaded.set()
        self.reread_comments()
        if was_empty:
            self.go_to_match(0)

    def _list_notes(self) -> list[Note]:
        notes = list_review_notes(self._selection, self.reading) if self.in_review else []
        notes += [Note(Kind.BAD, "!", self._comments_problem)] * bool(self._comments_problem)
        return notes + list_placed_doubts(self._selection, self.reading)

    def _lay_out(self) -> None:
        self._notes, self._laid_out_for = self._list_notes(), self._room.width
        width = min(_WIDEST_NOTE, (self._room.width or self.app.size.width) - HEADING_GUTTER - 2)
        # A review's notes take rows from the change, so only their headings part its files.
        stream = Stream(
            self.reading,
            self._notes,
            self._comments,
            self._unfolded,
            width,
            spaced=not self.in_review,
        )
        self.show_stream(stream, self._find_cursor_in(stream))

    def _find_cursor_in(self, stream: Stream) -> int:
        paths, before = [file.path for file in stream.files], self.stream
        if not (self.file and self.file.path in paths):
            return 0 if self.file else self.cursor
        number = paths.index(self.file.path)
        start, end = [*stream.file_rows, len(stream.rows)][number : number + 2]
        old_start = before.file_rows[before.find_file(self.cursor)]
        # More context merges hunks, so a hunk's heading is found by its first line.
        at = self.cursor + (self.row.kind is Kind.HUNK and self.cursor + 1 < len(before.rows))
        row = before.rows[at]
        if row.kind in CODE and row in stream.rows[start:end]:
            return stream.rows.index(row, start, end) - (at - self.cursor)
        return min(start + self.cursor - old_start, end - 1)


def _explain_missing_diff(selection: Selection, reading: Reading) -> str:
    item = selection.item
    if item is None:
        return "No run yet, so nothing has changed."
    if reading.tree:
        return (
            f"Nothing has changed since {'the start' if reading.is_whole else 'the last review'}."
        )
    hint = f"{name_key('toggle_diff_range')} switches between a run and the whole change."
    if item.row and (item.row.added or item.row.removed) and item.kind == "iteration":
        return f"This diff's capsule is gone. {hint}"
    return f"Nothing changed for this run. {hint}"
