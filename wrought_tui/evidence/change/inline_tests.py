"""Tests inside a source file: Rust's `#[cfg(test)]` and `#[test]` items."""

import re
from typing import TYPE_CHECKING, NamedTuple

from wrought_tui.evidence.change.syntax import parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_MARK = r"#\[(?:cfg\((?:all\((?:[^()]*,)?)?test[,)]|(?:\w+::)*(?:test|rstest|test_case)[](])"

_Scope = tuple[str, ...]
"""The heads of the modules and `impl` blocks around an item."""


class _Outline(NamedTuple):
    tests: dict[tuple[_Scope, str], slice]
    """Each takes in its attributes, its comments and the space before them."""
    ends: dict[_Scope, int]


def _outline(path: str, text: str) -> _Outline:
    found = _Outline({}, {})
    root = parse(path, text) if path.endswith(".rs") and text else None
    blocks: list[tuple[_Scope, SgNode]] = [((), root)] if root else []
    while blocks:
        scope, block = blocks.pop()
        start, is_test = block.range().start.index + 1 if scope else 0, False
        for node in block.named_children():
            if node.kind() == "attribute_item":
                is_test = is_test or bool(re.match(_MARK, "".join(node.text().split())))
            elif not node.kind().endswith("comment"):
                end, body = node.range().end.index, node.field("body")
                if is_test:
                    name = (node.field("name") or node).text()
                    while (scope, name) in found.tests:
                        name += "'"
                    found.tests[scope, name] = slice(start, end)
                elif body and body.kind() == "declaration_list":
                    blocks.append(((*scope, node.text().removesuffix(body.text())), body))
                start, is_test = end, False
        found.ends[scope] = start
    return found


def _replace(text: str, edits: list[tuple[slice, str]]) -> str:
    for span, new in sorted(edits, key=lambda edit: edit[0].start)[::-1]:
        text = text[: span.start] + new + text[span.stop :]
    return text


def extract_tests(path: str, text: str) -> str:
    return "".join(text[span] for span in _outline(path, text).tests.values())


def blank_tests(path: str, text: str) -> str:
    """Return the code alone, with every line in its place."""
    spans = _outline(path, text).tests.values()
    return _replace(text, [(span, "\n" * text[span].count("\n")) for span in spans])


def splice(path: str, *, code: str, tests: str) -> str:
    """Return one form of a file with the tests of another. Those of a missing module drop out."""
    here, there = _outline(path, code), _outline(path, tests)
    wanted = {key: tests[span] for key, span in there.tests.items()}
    # A macro must stand above its uses, so an item that both forms have keeps its place.
    edits = [(span, wanted.pop(key, "")) for key, span in here.tests.items()]
    for (scope, _), item in wanted.items():
        if (end := here.ends.get(scope)) is not None:
            edits.append((slice(end, end), item))
    return _replace(code, edits)


def find_changed_parts(path: str, old: str, new: str) -> tuple[bool, bool]:
    """Return whether the tests changed, and the code. A file that can't be split is all code."""
    if not (_outline(path, old).ends and _outline(path, new).ends):
        return False, True
    if extract_tests(path, old).strip() == extract_tests(path, new).strip():
        return False, True
    before, after = (splice(path, code=text, tests="").strip() for text in (old, new))
    return True, before != after
