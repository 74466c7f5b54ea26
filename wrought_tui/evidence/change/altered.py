"""Which of an earlier change's tests a later change removes or alters."""

from collections import Counter
from typing import NamedTuple

from wrought_tui.evidence.change.outline import Body, read_outline, walk
from wrought_tui.evidence.change.test_files import is_config, select_test_files


class _Test(NamedTuple):
    text: str
    rows: frozenset[str]
    marks: tuple[str, ...]
    """What can switch it off from outside: the heads of its suites, and `pytestmark`."""


def find_altered_tests(path: str, head: str, before: str, after: str) -> list[str]:
    """The earlier change leads from `head` to `before`. A missing file is empty."""
    old, earlier, later = (_list_tests(read_outline(path, text)) for text in (head, before, after))
    if not earlier:
        if not select_test_files([path]) or (is_config(path) and not path.endswith(".py")):
            return []
        was, added, left = (Counter(map(str.strip, t.split("\n"))) for t in (head, before, after))
        return [path] if any(left[line] < added[line] for line in added - was if line) else []
    altered = []
    for name, test in earlier.items():
        previous, now = old.get(name), later.get(name)
        if previous and previous[:2] == test[:2]:
            continue
        rows = test.rows - previous.rows if previous else test.rows
        is_hidden = f"{name} #2" in later.keys() - earlier.keys()
        if (
            is_hidden
            or not now
            or (now.text, now.marks) != (test.text, test.marks)
            or rows - now.rows
        ):
            altered.append(f"{path}::{name}")
    return altered


def _list_tests(outline: Body | None) -> dict[str, _Test]:
    tests = {}
    for *suites, part in walk(outline) if outline else ():
        if not outline or not (part.kind == "test" or (part.kind == "suite" and not part.body)):
            continue
        bodies = [outline, *(suite.body for suite in suites if suite.body)]
        marks = [body.head for body in bodies]
        marks += [p.text for body in bodies for p in body.parts if p.name == "pytestmark"]
        text = part.body.head + part.body.tail if part.body else part.text
        rows = frozenset(row.text.strip() for row in part.body.parts) if part.body else frozenset()
        name = "::".join(p.name for p in (*suites, part))
        tests[name] = _Test(text.rstrip(), rows, tuple(marks))
    return tests
