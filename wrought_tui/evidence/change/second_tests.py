"""Which of a writer's files are tests, what they hold, and what else they can be called."""

import re
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.change.outline import read_outline, walk
from wrought_tui.evidence.change.test_files import is_config, select_test_files

_QUOTES = "\"'`"


class Definition(NamedTuple):
    title: str
    line: int
    source: str
    suites: tuple[str, ...] = ()


def is_test_file(path: str, text: str) -> bool:
    """A new `conftest.py` or helper could steer the fixer's own tests, and holds none itself."""
    if is_config(path) or not select_test_files([path]):
        return False
    return bool(list_tests(path, text)) or read_outline(path, text) is None


def list_tests(path: str, text: str) -> list[Definition]:
    outline = read_outline(path, text)
    return [
        Definition(
            part.name,
            text.count("\n", 0, text.find(source)) + 1,
            source,
            tuple(suite.name for suite in suites),
        )
        for *suites, part in (walk(outline) if outline else ())
        if part.kind == "test" and (source := part.text.strip("\n"))
    ]


def find_test(name: str, tests: list[Definition]) -> Definition | None:
    """Of several with its title, choose the one whose classes or suites the name has."""
    title = find_title(name)

    def count_named_suites(test: Definition) -> int:
        suites = (re.escape(suite.strip(_QUOTES)) for suite in test.suites)
        return sum(1 if re.search(rf"(?<!\w){suite}(?!\w)", name) else -1 for suite in suites)

    namesakes = (test for test in tests if test.title.strip(_QUOTES) == title)
    return max(namesakes, key=count_named_suites, default=None)


def choose_path(path: str, is_taken: Callable[[str], bool]) -> str:
    """Return a free path that the runner still takes for a test."""
    found = re.fullmatch(r"(.*?)((?:_test)?\.[^/]*)", path[(cut := path.rfind("/") + 1) :])
    stem, ending = found.groups() if found else (path[cut:], "")
    others = (f"{path[:cut]}{stem}_{number}{ending}" for number in count(2))
    return next(other for other in others if not is_taken(other)) if is_taken(path) else path
