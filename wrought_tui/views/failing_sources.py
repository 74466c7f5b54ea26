"""Finds the source of a loop's failing tests. It may run git, and parses files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from wrought_tui.errors import UserError
from wrought_tui.evidence.change.definitions import find_title
from wrought_tui.evidence.change.second_tests import Definition, find_test, list_tests
from wrought_tui.git.command import run_git, split_records
from wrought_tui.interop.documents import read_project_file
from wrought_tui.system.masking import mask
from wrought_tui.views.status import LoopView

_MOST_TESTS, _MOST_FILES = 3, 20


def find_failing_sources(view: LoopView) -> list[tuple[str, Definition]]:
    """Return the first few, each with its file. One that can't be found is left out."""
    run = view.loop.last_run
    found = (_find(view, name) for name in (run.report.failing[:_MOST_TESTS] if run else ()))
    return list(dict.fromkeys(filter(None, found)))


def _find(view: LoopView, name: str) -> tuple[str, Definition] | None:
    for path in _list_likely_files(view, name):
        text = read_project_file(view.project, path)
        if test := text and find_test(name, list_tests(path, text)):
            return path, test._replace(source=mask(test.source))
    return None


def _list_likely_files(view: LoopView, name: str) -> Iterator[str]:
    """Some runners name no file, and others name it from the folder that they ran in."""
    yield re.split("::| [>›] ", name)[0]
    words, paths = set(re.findall(r"[\w-]+", name)), []
    search = ("grep", "-lzIF", "--untracked", "-e", find_title(name), "--", ":!docs/capsules")
    with suppress(UserError, ValueError):
        paths = split_records(run_git(view.project, *search, accept=(0, 1)))

    def count_shared_words(path: str) -> int:
        return len(words.intersection((*PurePosixPath(path).parts, PurePosixPath(path).stem)))

    yield from sorted(paths, key=count_shared_words, reverse=True)[:_MOST_FILES]
