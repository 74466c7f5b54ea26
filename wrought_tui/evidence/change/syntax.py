"""Syntax trees of source files."""

from collections.abc import Iterator
from functools import lru_cache
from posixpath import splitext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MAX_TEXT, _MAX_LINE = 1_000_000, 4_000  # A long, broken line can take minutes to parse.
_GRAMMARS = {
    **dict.fromkeys((".py", ".pyi"), "python"),
    **dict.fromkeys((".js", ".jsx", ".cjs", ".mjs"), "javascript"),
    **dict.fromkeys((".ts", ".cts", ".mts"), "typescript"),
    **dict.fromkeys((".cc", ".cpp", ".hpp", ".h"), "cpp"),
    **dict.fromkeys((".ex", ".exs"), "elixir"),
    **dict.fromkeys((".sh", ".bash"), "bash"),
    ".rs": "rust",
    ".kt": "kotlin",
    ".cs": "csharp",
    ".rb": "ruby",
    **{f".{name}": name for name in ("tsx", "go", "java", "scala", "swift", "c", "php", "lua")},
}


@lru_cache(maxsize=8)
def parse(path: str, text: str) -> "SgNode | None":
    """Return None for a file that has no grammar, is huge, or does not parse."""
    grammar = _GRAMMARS.get(splitext(path)[1])
    if not grammar or len(text) > _MAX_TEXT or max(map(len, text.split("\n"))) > _MAX_LINE:
        return None
    # Not at the top: most stops parse nothing.
    from ast_grep_py import SgRoot

    root = SgRoot(text, grammar).root()
    return None if root.find(kind="ERROR") else root


def descend(root: "SgNode") -> Iterator["SgNode"]:
    stack = [root]
    while stack:
        yield (node := stack.pop())
        stack += reversed(node.named_children())
