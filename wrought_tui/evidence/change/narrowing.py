"""Signs in the syntax tree that a change gives up, or answers only the test's input."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from wrought_tui.evidence.change.syntax import descend, parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_FUNCTION = r"(?:function|method)_(?:definition|declaration|item)"
_BRANCHES = ("if_statement", "if_expression", "expression_case", "switch_case", "match_arm")
_CONSTANT = r"""(?:return\s+)?(?:[Tt]rue|[Ff]alse|None|null|\d[\d.]*|"[^"]*"|'[^']*');?"""
_NUMBERS = ("integer", "number", "int_literal", "integer_literal")
_STRINGS = ("string", "string_literal", "interpreted_string_literal")
_HANDLERS = ("except_clause", "catch_clause")

_Fact = tuple[str, str]


def find_narrowing(
    path: str, old: str, new: str, gone: list[int], read_tests: Callable[[], str]
) -> Iterator[tuple[int, str]]:
    """Yield each suspect line's index, and what it does. `gone` has the old lines that left."""
    old_tree, new_tree = parse(path, old), parse(path, new)
    if not (old and old_tree and new_tree):
        return
    before, after = list(_list_facts(old_tree)), list(_list_facts(new_tree))
    had, has = (Counter(fact for fact, _ in facts) for facts in (before, after))
    for fact, node in after:
        kind, value = fact
        if has[fact] <= had[fact]:
            continue
        line = node.range().start.line
        if kind == "constant" and has["computes", value] < had["computes", value]:
            yield line, f"makes {value} return only a constant"
        elif kind == "number" and not re.search(rf"\b{re.escape(value)}\b", old):
            yield line, f"returns early for a particular number ({value})"
        elif (
            kind == "string"
            and value not in old
            and re.search(f"[\"'`]{re.escape(value)}[\"'`]", read_tests())
        ):
            yield line, "returns early for a failing test's own text"
    if has["raises", ""] < had["raises", ""]:
        lines = (
            node.range().start.line
            for (kind, _), node in before
            if kind == "raises" and not _is_still_raised(node, after, had, has)
        )
        yield from (
            (min(n, new.count("\n")), "no longer raises an error") for n in lines if n in gone
        )


def _is_still_raised(
    node: "SgNode", after: list[tuple[_Fact, "SgNode"]], had: Counter[_Fact], has: Counter[_Fact]
) -> bool:
    """An error outlives the handler that only reworded it, and the merging of two variants."""
    if any(outer.kind() in _HANDLERS for outer in node.ancestors()):
        return has["handles", ""] < had["handles", ""]
    name = _name_function(node)
    return 0 < has["computes", name] < had["computes", name] and any(
        other.text() == node.text() and _name_function(other) == name for _, other in after
    )


def _name_function(node: "SgNode") -> str:
    names = (n.field("name") for n in node.ancestors() if re.fullmatch(_FUNCTION, n.kind()))
    return next((name.text() for name in names if name), "")


def _list_facts(root: "SgNode") -> Iterator[tuple[_Fact, "SgNode"]]:
    for node in descend(root):
        kind = node.kind()
        if kind in ("raise_statement", "throw_statement"):
            yield ("raises", ""), node
        elif kind in _HANDLERS:
            yield ("handles", ""), node
        elif kind in _BRANCHES and "return" in node.text():
            test = node.field("condition") or node.field("value") or node.field("pattern")
            for part in descend(test) if test and "sys.version_info" not in test.text() else ():
                if part.kind() in _NUMBERS and part.text() not in ("0", "1", "2"):
                    yield ("number", part.text()), node
                elif part.kind() in _STRINGS and len(part.text()) > 3:
                    yield ("string", part.text()[1:-1]), node
        elif (
            re.fullmatch(_FUNCTION, kind)
            and (name := node.field("name"))
            and (body := node.field("body"))
        ):
            steps = [
                step.text() for step in body.named_children() if not step.kind().endswith("comment")
            ]
            code = "\n".join(step for step in steps if not step.startswith('"""'))
            yield ("constant" if re.fullmatch(_CONSTANT, code) else "computes", name.text()), node
