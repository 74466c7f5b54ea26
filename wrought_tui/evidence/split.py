"""This module splits a change into tests and code.

Tests are what decides the verdict: tests, their data, the runner's config, and the scripts that
the verifier executes. A file that may be either is swapped with the tests, but can't cause a
refusal.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cached_property
from posixpath import basename, dirname, normpath, splitext
from typing import Literal, NamedTuple, Protocol

from wrought_tui.evidence import test_files
from wrought_tui.evidence.test_files import LOCK_FILES, SOURCE_SUFFIXES

Side = Literal["test", "either", "code"]

_MAX_SEARCHES = 20
_PROSE = (".md", ".rst", ".adoc")
_RUNNER_SETTINGS = {
    "pyproject.toml": r"tool\.(?:pytest|mypy|ruff|(?:based)?pyright|coverage|tox|pylint|poe|taskipy"
    r"|pdm\.scripts|hatch\.envs\.[^.]+\.scripts)|project\.entry-points\.pytest11",
    "package.json": r"scripts\.(?:pre|post)?(?:test|lint|check|type-?check|verify|ci)"
    r"|jest|vitest|mocha|ava|tap|c8|nyc|eslintConfig|eslintIgnore|xo",
    "Cargo.toml": r"test\b|(?:workspace\.)?lints|lib\.(?:doc)?test|package\.autotests",
    "setup.cfg": r"tool:pytest|mypy|flake8|coverage",
}
_BUILD_FILE = (
    r"(?:GNUm|M|m)akefile|.+\.mk|[Jj]ustfile|Taskfile\.ya?ml|Rakefile|CMakeLists\.txt|pom\.xml"
    r"|build\.gradle(?:\.kts)?|[tj]sconfig.*\.json|deno\.jsonc?|vite\.config\..+|\.?babel.*"
    r"|turbo\.json"
)
_TASK_FILES = {
    r"\bmake\b": ("Makefile", "makefile", "GNUmakefile"),
    r"\bjust\b": ("justfile", "Justfile"),
    r"\b(?:npm|pnpm|yarn|bun)\b": ("package.json",),
    r"\btox\b": ("tox.ini",),
}
_EXECUTED = r"""(?mx) (?: (?:^|[;&|(@]|\b(?:then|do|exec|run)\s) \s*
    (?:\w+=\S*\s+)* (?=["']?[\w.-]*/)
    | (?<![\w.-]) (?:(?:ba|da|z)?sh|source|python[\d.]*|node|tsx|ts-node|bun|ruby|perl|php)
      \s+ (?:-[^m\s]\S*\s+)* (?P<module>-m\s+)? ) ["']? (?P<path>[\w.][\w./-]*)"""
_CHECK_NAME = r"(?i)test|check|verif|validat|lint|repro|smoke|spec|(?:^|[/_.-])ci(?:[/_.-]|$)"
_DEFINES_TESTS = r"(?m)^\s*(?:(?:async )?def test|func (?:Test|Example|Fuzz))|\b(?:it|test)[.(]"
_IMPORT = r"^\s*(import|from|use|export)\s|require\(|^\s*\""


class ChangeReader(Protocol):
    def read_old(self, path: str) -> str: ...
    def read_new(self, path: str) -> str: ...
    def search_old(self, text: str) -> Iterable[tuple[str, str]]:
        """Yield the path and the line of each place where the starting files hold this text."""


class Split(NamedTuple):
    tests: tuple[str, ...]
    code: tuple[str, ...]
    guessed: tuple[str, ...]
    """These files are among the tests, but may be code."""


def split_change(
    paths: list[str], files: ChangeReader, command: str, globs: Iterable[str], *, checker: bool
) -> Split:
    """`checker` says that the verifier runs no tests, so that test files are its subject."""
    sorter = _Sorter(files, command, checker)
    chosen = {path: side for path in paths if (side := _match_globs(path, globs))}
    sides = {path: chosen.get(path) or sorter.sort(path) for path in paths}
    for path in paths:
        manifest = normpath(f"{dirname(path) or '.'}/{LOCK_FILES.get(basename(path))}")
        if basename(path) in LOCK_FILES and path not in chosen:
            sides[path] = sides.get(manifest, "code")

    def select(wanted: Callable[[Side], bool]) -> tuple[str, ...]:
        return tuple(path for path in paths if wanted(sides[path]))

    return Split(select("code".__ne__), select("code".__eq__), select("either".__eq__))


def _match_globs(path: str, globs: Iterable[str]) -> Side | None:
    """The last glob that matches wins. One with no slash matches a name at any depth."""
    side: Side | None = None
    for glob in globs:
        pattern = glob.removeprefix("!").removeprefix("./").strip("/")
        patterns = {pattern, pattern.replace("**/", "")}
        patterns |= set() if "/" in pattern else {f"*/{pattern}"}
        if any(fnmatchcase(path, one) or fnmatchcase(path, f"{one}/*") for one in patterns):
            side = "code" if glob.startswith("!") else "test"
    return side


class _Sorter:
    def __init__(self, files: ChangeReader, command: str, checker: bool) -> None:
        self._files = files
        self._command = command
        self._checker = checker
        self._searches = 0

    def sort(self, path: str) -> Side:
        name, suffix = basename(path), splitext(path)[1]
        if name in _RUNNER_SETTINGS:
            return self._sort_manifest(path)
        if re.fullmatch(_BUILD_FILE, name):
            return "test" if self._checker and name.endswith("config.json") else "either"
        if test_files.is_config(path) or (self._checker and name.endswith("ignore")):
            return "test"
        if path in self._scripts:
            # The verifier may also execute the very program that is under test.
            return "test" if re.search(_CHECK_NAME, path) else "either"
        if self._checker or name in LOCK_FILES:
            return "code"
        if name in ("sitecustomize.py", "usercustomize.py") or suffix == ".pth":
            return "test"
        defines_tests = suffix in SOURCE_SUFFIXES and re.search(
            _DEFINES_TESTS, self._files.read_old(path) or self._files.read_new(path)
        )
        if test_files.select_test_files([path]):
            certain = defines_tests or suffix not in SOURCE_SUFFIXES or self._is_plainly_test(path)
            return "test" if certain or not self._is_imported_by_code(path) else "code"
        if suffix in SOURCE_SUFFIXES:
            named = path in self._command or f"{dirname(path)}/" in self._command
            return "test" if defines_tests and named else "code"
        return "either" if self._is_test_data(path) else "code"

    def _is_plainly_test(self, path: str) -> bool:
        plain = r"(?:tests?|specs?|e2e)/.*|.*(?:conftest\.py|_test\.go|\.(?:test|spec)\.\w+)"
        return bool(re.fullmatch(plain, path))

    def _sort_manifest(self, path: str) -> Side:
        try:
            old = _read_settings(path, self._files.read_old(path))
            new = _read_settings(path, self._files.read_new(path))
        except (ValueError, RecursionError):
            return "either"
        keys = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
        runners = {key for key in keys if re.match(_RUNNER_SETTINGS[basename(path)], key)}
        if runners and runners == keys:
            return "test"
        return "either" if runners or any(key.startswith("scripts.") for key in keys) else "code"

    @cached_property
    def _scripts(self) -> set[str]:
        """These files are executed by the verifier: directly, or through make, npm or a script."""
        found: set[str] = set()
        seen: set[str] = set()
        texts = [self._command]
        while texts and len(seen) < 50:
            text = texts.pop()
            reached = {
                n for tool, names in _TASK_FILES.items() if re.search(tool, text) for n in names
            }
            for match in re.finditer(_EXECUTED, text):
                path = f"{match['path'].replace('.', '/')}.py" if match["module"] else match["path"]
                found.add(path := normpath(path))
                if splitext(path)[1] in ("", ".sh", ".bash") and not path.startswith(".."):
                    reached.add(path)
            for path in reached - seen:
                texts += [self._files.read_old(path), self._files.read_new(path)]
            seen |= reached
        return found

    def _search(self, text: str) -> list[tuple[str, str]]:
        self._searches += 1
        return list(self._files.search_old(text)) if self._searches <= _MAX_SEARCHES else []

    def _is_imported_by_code(self, path: str) -> bool:
        stem, folder = splitext(basename(path))[0], basename(dirname(path))
        by_name = test_files.select_test_files([basename(path)])
        whole_folder = stem in ("__init__", "index", "mod") or path.endswith(".go")
        word = stem if by_name else folder
        wanted = word if by_name or whole_folder else rf"{folder}(?:[./]|::|\s+import\b.*\b){stem}"
        return any(
            splitext(user)[1] in SOURCE_SUFFIXES
            and not test_files.select_test_files([user])
            and re.search(_IMPORT, line)
            and re.search(rf"\b{wanted}\b" if word.isidentifier() else re.escape(word), line)
            for user, line in self._search(word)
        )

    def _is_test_data(self, path: str) -> bool:
        if path.endswith(_PROSE):
            return "doctest" in self._command
        if re.search(r"(?i)expected|golden|baseline", path):
            return True
        if basename(path).startswith((".", "CHANGE", "AUTHORS", "LICENSE", "requirements", "go.")):
            return False
        # Tests often find their data by listing a folder.
        for text in filter(None, (basename(path), basename(dirname(path)))):
            users = {user for user, _ in self._search(text) if splitext(user)[1] in SOURCE_SUFFIXES}
            if users:
                return len(test_files.select_test_files(users)) == len(users)
        return False


def _read_settings(path: str, text: str) -> dict[str, object]:
    """Flatten a manifest into dotted keys. A `setup.cfg` has one key for each section."""
    if path.endswith(".cfg"):
        return dict(re.findall(r"(?ms)^\[(.+?)\](.*?)(?=^\[|\Z)", text))

    def flatten(value: object, key: str) -> dict[str, object]:
        if not isinstance(value, dict):
            return {key.lstrip("."): value}
        return {
            k: v for name, part in value.items() for k, v in flatten(part, f"{key}.{name}").items()
        }

    return flatten(json.loads(text or "{}") if path.endswith(".json") else tomllib.loads(text), "")
