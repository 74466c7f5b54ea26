"""A review's unsent comments. They lie in the user's state folder, out of the agent's reach."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pydantic import Field, ValidationError

from wrought_tui.errors import UserError
from wrought_tui.loop.record import LazyRecord
from wrought_tui.loop.rules.on_operator import MAX_NOTE
from wrought_tui.system.files import read_limited, write_atomically
from wrought_tui.system.locks import state_lock
from wrought_tui.text import one_line, pluralize, strip_controls

MAX_COMMENTS = 200
_LONGEST_QUOTED_LINE = 200
OPENING = "Review comments on your change. Deal with each. Quoted lines begin with `>`."


class Comment(LazyRecord):
    id: str = Field(default_factory=lambda: os.urandom(6).hex())
    text: str = ""
    path: str = ""
    """With none, it is about the whole change."""
    first: int = 0
    last: int = 0
    """With no line numbers, it is about the whole file."""
    is_old: bool = False
    """All its lines were removed, so the numbers are the old file's."""
    lines: tuple[str, ...] = ()
    """As the diff showed them, with their signs."""
    tree: str = ""
    is_outdated: bool = Field(default=False, exclude=True)

    @property
    def place(self) -> str:
        numbers = f"{self.first}-{self.last}" if self.last > self.first else self.first
        place = one_line(self.path, 300) + (f":{numbers}" if self.first else "")
        remark = " (since changed)" if self.is_outdated else " (removed)" * self.is_old
        return f"{place}{remark}" if self.path else "the whole change"


class _Comments(LazyRecord):
    comments: tuple[Comment, ...] = ()


def read_comments(path: Path) -> tuple[Comment, ...]:
    data = read_limited(path)
    try:
        return () if data is None else _Comments.model_validate_json(data).comments
    except ValidationError:
        raise UserError(
            f"{path} is damaged, so its comments can't be read. Move it away."
        ) from None


def save_comment(path: Path, comment: Comment) -> None:
    """Add the comment, or replace the one with its id."""
    comment = comment.replace(text=strip_controls(comment.text).strip("\n").rstrip())
    if not comment.text:
        raise UserError("The comment is empty.")

    def add(before: Sequence[Comment]) -> list[Comment]:
        after = list(({other.id: other for other in before} | {comment.id: comment}).values())
        if len(after) > MAX_COMMENTS:
            raise UserError(f"A review holds {pluralize(MAX_COMMENTS, 'comment')}. Send these.")
        if len(_format(after, 1)) > MAX_NOTE:
            raise UserError(
                f"A review holds {MAX_NOTE:,} characters. Shorten this, or send the others first."
            )
        return after

    _update(path, add)


def delete_comments(path: Path, ids: Collection[str]) -> None:
    _update(path, lambda before: [comment for comment in before if comment.id not in ids])


def format_comments(comments: Sequence[Comment]) -> str:
    """Return the agent's message. Quotes are shortened until it fits in a note."""
    texts = (_format(comments, most) for most in (60, 10, 3, 1))
    return next((text for text in texts if len(text) <= MAX_NOTE), _format(comments, 0))


def _format(comments: Sequence[Comment], most_lines: int) -> str:
    parts = [OPENING]
    for comment in sorted(comments, key=lambda comment: (comment.path, comment.first)):
        quote = [f"> {line[:_LONGEST_QUOTED_LINE]}" for line in comment.lines[:most_lines]]
        quote += ["> …"] * (0 < most_lines < len(comment.lines))
        parts.append("\n".join([f"On {comment.place}:", *quote, comment.text]))
    return "\n\n".join(parts)


def _update(path: Path, change: Callable[[Sequence[Comment]], list[Comment]]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with state_lock(path.with_name("lock"), writing=True):
        if comments := tuple(change(read_comments(path))):
            data = _Comments(comments=comments).model_dump_json(indent=2).encode()
            write_atomically(path, data, mode=0o600)
        else:
            path.unlink(missing_ok=True)
