"""Ties a comment to its lines, and finds them again after the change has moved on."""

from collections.abc import Sequence

from wrought_tui.dashboard.review.patch import CODE, FileDiff, Kind, Row
from wrought_tui.store.comments import Comment

_MOST_LINES = 200
_LONGEST_LINE = 400


def begin_comment(path: str, rows: Sequence[Row], tree: str) -> Comment:
    code = [row for row in rows if row.kind in CODE]
    new = [row.new for row in code if row.new]
    numbers = new or [row.old for row in code] or [0]
    return Comment(
        path=path,
        first=numbers[0],
        last=numbers[-1],
        is_old=bool(code) and not new,
        lines=tuple(row.text[:_LONGEST_LINE] for row in code[:_MOST_LINES]),
        tree=tree,
    )


def locate_comment(
    comment: Comment, file: FileDiff | None, tree: str
) -> tuple[Comment, int | None]:
    """Return it with today's line numbers, and its last row in the file if that is shown."""
    wanted = [line[1:] for line in comment.lines if line.startswith("-") == comment.is_old]
    if file and wanted:
        side = [
            (index, row.old if comment.is_old else row.new, row.text[1:_LONGEST_LINE])
            for index, row in enumerate(file.rows)
            if (row.kind is Kind.REMOVED if comment.is_old else row.new)
        ]
        texts = [text for _, _, text in side]
        numbers = [
            side[start][1]
            for start, text in enumerate(texts)
            if text == wanted[0] and texts[start : start + len(wanted)] == wanted
        ]
        # Among equal lines, such as `}`, a guess would put the comment on the wrong one.
        is_plain = len(numbers) == 1 and comment.tree != tree
        if is_plain or comment.first in numbers:
            first = numbers[0] if is_plain else comment.first
            last = first + comment.last - comment.first
            end = max(index for index, number, _ in side if number <= last)
            return comment.replace(first=first, last=last), end
    has_moved = comment.tree != tree and bool(comment.path) and bool(wanted or not file)
    return comment.replace(is_outdated=has_moved), None
