"""Changes to comments or layout alone, which can't be what made a test pass."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from wrought_tui.evidence.change.scan import FileEdit
from wrought_tui.evidence.change.syntax import parse
from wrought_tui.evidence.change.test_files import PROSE_SUFFIXES

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_DIRECTIVE = (
    r"#!|#.*coding[:=]|# frozen_string|//go:|//export |// \+build|/// <reference"
    r"|(?s:.*)(?:@jsx|@ts-|#cgo|#include)"
)
_VERBATIM = r"string|heredoc|regex|comment"


def find_cosmetic_change(edits: list[FileEdit]) -> list[str]:
    """Return a line for each file, like the scan's, if no file's code has really changed."""
    edits = [edit for edit in edits if not edit.path.endswith(PROSE_SUFFIXES)]
    if not all(map(_is_cosmetic, edits)):
        return []
    return [
        f"{edit.path}:{_find_first_change(edit)} changes only comments or layout, so the tests "
        "may pass by chance."
        for edit in edits
    ]


def _is_cosmetic(edit: FileEdit) -> bool:
    # With equal texts, the change is to the mode, the encoding or whether the file exists.
    if edit.old == edit.new or not (edit.old and edit.new):
        return False
    old, new = parse(edit.path, edit.old), parse(edit.path, edit.new)
    if not (old and new):
        return False
    return all(a == b for a, b in zip_longest(_list_tokens(old), _list_tokens(new)))


def _list_tokens(root: "SgNode") -> Iterator[tuple[int, str, str]]:
    """The depth tells which block a statement is in, as Python's indentation does."""
    stack = [(0, root)]
    while stack:
        depth, node = stack.pop()
        kind = node.kind()
        if kind == "line_continuation" or (kind.endswith("comment") and not _has_effect(node)):
            continue
        children = [] if re.search(_VERBATIM, kind) else node.children()
        yield depth, kind, "" if children or not depth else node.text()
        stack += [(depth + 1, child) for child in reversed(children)]


def _has_effect(comment: "SgNode") -> bool:
    """Rust's doc comments hold its doctests, and macros read them."""
    return bool(comment.field("doc") or re.match(_DIRECTIVE, comment.text()))


def _find_first_change(edit: FileEdit) -> int:
    pairs = zip_longest(edit.old.split("\n"), edit.new.split("\n"))
    return next(number for number, (old, new) in enumerate(pairs, 1) if old != new)
