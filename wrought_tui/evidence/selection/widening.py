"""From a call that names files or tests to one that runs the suite around them."""

import posixpath
import re
from collections.abc import Callable

from wrought_tui.evidence.selection.calls import Argument, Call
from wrought_tui.evidence.selection.runners import CARGO, GO, NEXTEST, PYTEST, UNITTEST

_Exists = Callable[[str], bool]


def widen_call(call: Call, is_folder: _Exists, is_file: _Exists) -> str:
    """Return the wider step, or "" if it names no file or test."""

    def within(exists: _Exists) -> _Exists:
        return lambda path: exists(posixpath.normpath(posixpath.join(call.folder, path)))

    drop, last = _drop_filters(call)
    first: list[str] = []
    if call.runner is UNITTEST:
        names, first = _widen_unittest(call, within(is_folder), within(is_file))
    elif call.runner is GO:
        names = [target for target in call.targets if target.value.endswith(".go")]
        last = [name_package(name.value) for name in names[:1]]
    elif call.runner in (CARGO, NEXTEST):
        names = call.targets + ([] if call.find("--skip") else call.find("--exact"))
        first = keep_going(call)
    elif call.find("--pyargs") or any(within(is_folder)(t.value) for t in call.targets):
        names = []
    else:
        names = call.targets + call.find("--runTestsByPath", "--findRelatedTests")
    return call.edit(drop + names, first, last) if drop or names else ""


def is_whole(call: Call) -> bool:
    """The call names no part of the project, other than the usual folder of all its tests."""
    parts = call.find("--lib", "--doc", "--bin", "--package", "--project")
    parts += call.find("-p") if call.runner in (CARGO, NEXTEST) else []
    folders = call.targets + (call.find("-s") if call.runner is UNITTEST else [])
    paths = {posixpath.normpath(folder.value) for folder in folders}
    is_all = "..." in paths if call.runner is GO else paths <= {".", "test", "tests"}
    return is_all and call.folder == "." and not (parts or _drop_filters(call)[0])


def keep_going(call: Call) -> list[str]:
    """Cargo stops after the first binary with a failure, unless it is told not to."""
    return [] if call.find("--no-fail-fast") else ["--no-fail-fast"]


def name_package(file: str) -> str:
    folder = posixpath.dirname(posixpath.normpath(file))
    return posixpath.join(".", folder) if folder else "."


def _drop_filters(call: Call) -> tuple[list[Argument], list[str]]:
    """Return the filters that name tests, and words for what they also excluded."""
    drop, last = [], []
    for argument in call.find(*call.runner.filters.split()):
        terms = _split_terms(argument.value) if call.runner in (PYTEST, NEXTEST) else [""]
        excluded = [term for term in terms if re.match(r"not\b|!", term)]
        if excluded != terms and "(?!" not in argument.value:
            drop.append(argument)
            last += [argument.option, " and ".join(excluded)] if excluded else []
    return drop, last


def _split_terms(expression: str) -> list[str]:
    """Split `a and not (b or c)` at its outer `and`s. With an outer `or`, nothing is excluded."""
    terms, depth = [""], 0
    for token in re.findall(r"(?s)\w+|.", expression):
        depth += (token == "(") - (token == ")")
        if token == "or" and not depth:
            return [""]
        if token == "and" and not depth:
            terms.append("")
        else:
            terms[-1] += token
    return [term.strip() for term in terms]


def _widen_unittest(
    call: Call, is_folder: _Exists, is_file: _Exists
) -> tuple[list[Argument], list[str]]:
    if call.head[-1].text == "discover":
        named = [p for p in call.find("-p", "--pattern") if "*" not in p.value]
        return named, _match_files(named[0].value) if named else []
    paths = [target.value.removesuffix(".py").replace(".", "/") for target in call.targets]
    if not paths or any(map(is_folder, paths)):
        return [], []
    parts = paths[0].strip("/").split("/")
    folders = ["/".join(parts[:depth]) for depth in range(1, len(parts))]
    folders = [folder for folder in folders if is_folder(folder)]
    # Discovery enters only packages, so it has to start in the last folder that is not one.
    plain = [folder for folder in folders if not is_file(f"{folder}/__init__.py")]
    options = (["-s", plain[-1]] if plain else []) + _match_files(f"{parts[len(folders)]}.py")
    return call.targets, ["discover", *options]


def _match_files(example: str) -> list[str]:
    return ["-p", "*_test.py"] if example.endswith("_test.py") else []
