"""Skips as the source shows them, since pytest without -v only counts them."""

import ast
from collections.abc import Callable, Iterable, Iterator

_UNCONDITIONAL = ("skip", "xfail", "expectedFailure")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def find_marked_skips(test_ids: Iterable[str], source_of: Callable[[str], str]) -> Iterator[str]:
    """Yield each id whose function, class or module carries a skip mark with no condition."""
    modules: dict[str, list[ast.stmt]] = {}
    for test_id in test_ids:
        path, *names = test_id.partition("[")[0].split("::")
        if names and path.endswith(".py"):
            if path not in modules:
                modules[path] = _parse(source_of(path))
            if any(map(_skips, _find_marks(modules[path], names))):
                yield test_id


def _parse(source: str) -> list[ast.stmt]:
    try:
        return ast.parse(source).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return []


def _find_marks(body: list[ast.stmt], names: list[str]) -> Iterator[ast.expr]:
    for node in body:
        match node:
            case ast.Assign([ast.Name("pytestmark")], value):
                yield from value.elts if isinstance(value, ast.List) else [value]
            case _ if isinstance(node, _Definition) and [node.name] == names[:1]:
                yield from node.decorator_list
                yield from _find_marks(node.body, names[1:])


def _skips(mark: ast.expr) -> bool:
    if isinstance(mark, ast.Call):
        has_condition = mark.args or any(keyword.arg == "condition" for keyword in mark.keywords)
        return _skips(mark.func) and not (has_condition and _name(mark.func) == "xfail")
    return _name(mark) in _UNCONDITIONAL


def _name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")
