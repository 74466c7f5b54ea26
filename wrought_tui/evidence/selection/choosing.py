"""From a call to one that runs only certain tests or files."""

import posixpath
import re
from collections.abc import Sequence

from wrought_tui.evidence.selection.calls import Argument, Call
from wrought_tui.evidence.selection.runners import CARGO, GO, JEST, NEXTEST, NODE, PYTEST, UNITTEST
from wrought_tui.evidence.selection.widening import keep_going, name_package
from wrought_tui.loop.compare import drop_file

_NAMES = {
    "pytest": r"([^:]+\.\w+::[^\[]+)(?:\[.*)?",
    "unittest": r"(\w+(?:\.\w+)*?)(?:\.(?:setUp|tearDown)(?:Class|Module))?",
    "jest": r"(?:.*? )??(\S+\.[cm]?[jt]sx?) > .*",  # A project's name may come first.
    "vitest": r"(?:.*? )??(\S+\.[cm]?[jt]sx?) > .*",
    "node:test": r"(.+?\.[cm]?[jt]sx?) > .*",
    "go test": r"(?:\S+?::)??((?:Test|Example|Fuzz)\w*)(?:/[^:]*|/.*)?",
    "cargo test": r"(\w[\w:#]*|\w\S*\.(?:rs|md))(?: - .*| -)?",
    "nextest": r"(\w[\w:#]*)",
}
"""The part of a test's name that each runner can be asked for."""
_CARGO_TEST = r"(?:.*/)?tests/(\w[\w-]*)(?:/main)?\.rs"


def shorten_name(name: str, runner: str) -> str:
    """Return what to ask `runner` for, or "" if this is no name of one of its tests."""
    if runner in (CARGO.name, NEXTEST.name):
        name = drop_file(name)
    found = re.fullmatch(_NAMES[runner], name) if runner in _NAMES else None
    return found[1] if found and _is_inside(found[1]) else ""


def choose_tests(call: Call, runner: str, names: Sequence[str]) -> str:
    filters = call.find(*call.runner.filters.split())
    if call.runner is UNITTEST:
        return call.edit(filters, [word for name in names for word in ("-k", name)])
    if call.runner is GO:
        return _edit_go(call, filters, ["-run", f"^({'|'.join(names)})$"])
    if call.runner in (CARGO, NEXTEST):
        drop = [f for f in filters if f.option != "--test"] + call.targets + call.find("--exact")
        return call.edit(drop, keep_going(call), [*([] if call.find("--") else ["--"]), *names])
    if runner == NODE.name:  # It may give the path from the project's root.
        names = [name.removeprefix(f"{call.folder}/") for name in names]
    return _replace_files(call, runner, names, filters)


def choose_files(call: Call, paths: Sequence[str]) -> str:
    """Return "" if the call can't run every one of these paths, which start at the root."""
    prefix = "" if call.folder == "." else f"{call.folder}/"
    if not all(_is_inside(path) and path.startswith(prefix) for path in paths):
        return ""
    paths = [path.removeprefix(prefix) for path in paths]
    filters = call.find(*call.runner.filters.split())
    if call.runner is GO:
        packages = list(dict.fromkeys(map(name_package, paths)))
        return _edit_go(call, filters + call.targets, packages)
    if call.runner in (CARGO, NEXTEST):
        tests = [re.fullmatch(_CARGO_TEST, path) for path in paths]
        kinds = call.find(
            "--exact", "--lib", "--bin", "--bins", "--doc", "--tests", "--all-targets"
        )
        words = [word for test in tests if test for word in ("--test", test[1])]
        step = call.edit(filters + call.targets + kinds, keep_going(call) + words)
        return step if all(tests) else ""
    if call.runner is UNITTEST and call.head[-1].text == "discover":
        # Discovery decides what the tests can import, so it stays.
        modules = [posixpath.basename(path).removesuffix("py") for path in paths]
        words = [word for module in modules for word in ("-k", f"*{module}*")]
        return call.edit(filters + call.find("-p", "--pattern"), [*words, "-p", "*test*.py"])
    return _replace_files(call, call.runner.name, paths, filters)


def _edit_go(call: Call, drop: list[Argument], words: list[str]) -> str:
    # `-C` has to be the first option, and whatever follows `-args` is the test's own.
    return call.edit(drop, last=words) if call.find("-C") else call.edit(drop, words)


def _replace_files(call: Call, runner: str, files: Sequence[str], filters: list[Argument]) -> str:
    drop = filters + call.targets + call.find("--pyargs", "--runTestsByPath", "--findRelatedTests")
    if runner == JEST.name:
        words = [re.sub(r"^-|[^\w/-]", lambda mark: f"\\{mark[0]}", file) for file in files]
    else:
        words = [f"./{file}" if file.startswith(("-", "@")) else file for file in files]
    # A list option would take the files as its own, and node takes no option after one.
    comes_first = call.runner is PYTEST or call.find(*JEST.lists.split())
    return call.edit(drop, words) if comes_first else call.edit(drop, last=words)


def _is_inside(path: str) -> bool:
    return path.isprintable() and not path.startswith("/") and ".." not in path.split("/")
