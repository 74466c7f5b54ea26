"""Which files of a change are tests, and which are code.

Tests are what decides the verdict: tests, their data, the runner's config, and the scripts that
the verifier executes. A file that may be either is swapped with the tests, but can't cause a
refusal.
"""

import fnmatch
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cached_property
from posixpath import basename, dirname, join, normpath, splitext
from typing import Literal, NamedTuple, Protocol

from wrought_tui.evidence.change import inline_tests, test_files
from wrought_tui.evidence.change.test_files import LOCK_FILES, SOURCE_SUFFIXES

Side = Literal["test", "either", "code"]

_MAX_SEARCHES = 20
_MAX_SCRIPTS = 100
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
_DEFAULT_TASK = ""
_EXECUTED = r"""(?mx) (?: (?:^|[;&|(@]|\b(?:then|do|exec|run)\s) [ \t]*
    (?:\w+=\S*[ \t]+){0,20} (?=["']?[\w.-]*/)
    | (?<![\w.-]) (?:(?:ba|da|z)?sh|source|python[\d.]*|node|tsx|ts-node|bun|ruby|perl|php)
      [ \t]+ (?:-[^m\s]\S*[ \t]+){0,20} (?P<module>-m\s+)? ) ["']? (?P<path>[\w.][\w./-]*)"""
_CHECK_NAME = (
    r"(?i:(?<!la)(?<!con)(?<!at)test|check|verif|validat|lint|repro(?!c)|smoke|(?<![a-z])specs?\b"
    r"|(?<![a-z])ci(?![a-z]))"
)
_DEFINES_TESTS = (
    r"(?m)^[ \t]*(?:(?:async )?def test"
    r"""|(?:await |Deno\.)?(?:it|test|describe)(?:\.each\b|(?:\.\w+)*\(\s*["'`]))"""
)
_PLAINLY_TEST = r"(?:tests?|specs?|e2e)/.*|.*(?:conftest\.py|_test\.go|\.(?:test|spec)\.\w+)"
_IMPORT = r"""^\s*(?:import|from|use|export|\} from)\s|require\(|^\s*(?:[\w.]+ )?"[^"]+"$"""


class ChangeReader(Protocol):
    def read_old(self, path: str) -> str: ...
    def read_new(self, path: str) -> str: ...
    def search_old(self, *texts: str) -> Iterable[tuple[str, str]]:
        """Yield the path and the line of each place where the starting files hold such a text."""


class Split(NamedTuple):
    tests: tuple[str, ...]
    code: tuple[str, ...]
    """A file is on both sides if its code and the tests inside it have changed."""
    guessed: tuple[str, ...]
    """Among the tests, but may be code."""


def split_change(
    paths: list[str], files: ChangeReader, command: str, globs: Iterable[str], *, checker: bool
) -> Split:
    """`checker` says that the verifier runs no tests, so that test files are its subject."""
    sorter = _Sorter(paths, files, command, checker)
    globs = tuple(globs)
    chosen = {path: side for path in paths if (side := _match_globs(path, globs))}
    sides = {path: chosen.get(path) or sorter.sort(path) for path in paths}
    for path in paths:
        if (manifest := LOCK_FILES.get(basename(path))) and path not in chosen:
            sides[path] = sides.get(join(dirname(path), manifest), sides[path])

    parts = {path: (side != "code", side == "code") for path, side in sides.items()}
    for path in paths:
        if path.endswith(".rs") and sides[path] == "code" and not (checker or path in chosen):
            old, new = files.read_old(path), files.read_new(path)
            parts[path] = inline_tests.find_changed_parts(path, old, new)
    return Split(
        tests=tuple(path for path, (has_tests, _) in parts.items() if has_tests),
        code=tuple(path for path, (_, has_code) in parts.items() if has_code),
        guessed=tuple(path for path in paths if sides[path] == "either"),
    )


def _match_globs(path: str, globs: Iterable[str]) -> Side | None:
    """The last glob that matches wins. One with no slash matches a name at any depth."""
    side: Side | None = None
    for glob in globs:
        pattern = glob.removeprefix("!").removeprefix("./").strip("/")
        patterns = {pattern, pattern.replace("**/", "")}
        patterns |= set() if "/" in pattern else {f"*/{pattern}"}
        if any(
            fnmatch.fnmatchcase(path, one) or fnmatch.fnmatchcase(path, f"{one}/*")
            for one in patterns
        ):
            side = "code" if glob.startswith("!") else "test"
    return side


def _describe_import(path: str) -> tuple[str, str]:
    """Return a word that any import of this test file holds, and a pattern for the import."""
    stem, folder = splitext(basename(path))[0], basename(dirname(path))
    if test_files.select_test_files([basename(path)]):
        return stem, re.escape(stem)
    if stem in ("__init__", "index", "mod") or path.endswith(".go"):
        return folder, re.escape(folder)
    return folder, rf"{re.escape(folder)}(?:[./]|::|\s+import\b.*\b){re.escape(stem)}"


class _Sorter:
    def __init__(self, paths: list[str], files: ChangeReader, command: str, checker: bool) -> None:
        self._paths = paths
        self._files = files
        self._command = command
        self._checker = checker
        self._searches = 0

    def sort(self, path: str) -> Side:
        name, suffix = basename(path), splitext(path)[1]
        if (name in _RUNNER_SETTINGS or name in LOCK_FILES) and self._is_in_test_folder(path):
            return "test" if re.fullmatch(_PLAINLY_TEST, path) else "either"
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
        if suffix in SOURCE_SUFFIXES:
            return "test" if self._is_test_source(path) else "code"
        if test_files.select_test_files([path]):
            return "test"
        return "either" if self._is_test_data(path) else "code"

    def _is_in_test_folder(self, path: str) -> bool:
        return not self._checker and bool(test_files.select_test_files([join(dirname(path), "_")]))

    def _is_test_source(self, path: str) -> bool:
        if not test_files.select_test_files([path]):
            return self._is_named(path) and self._defines_tests(path)
        return self._is_plainly_test(path) or not self._is_imported_by_code(path)

    def _is_plainly_test(self, path: str) -> bool:
        return bool(re.fullmatch(_PLAINLY_TEST, path)) or self._defines_tests(path)

    def _defines_tests(self, path: str) -> bool:
        source = self._files.read_old(path) or self._files.read_new(path)
        return bool(re.search(_DEFINES_TESTS, source))

    def _is_named(self, path: str) -> bool:
        """Return whether the verifier names this file, or a folder or a glob that holds it."""
        words = {normpath(word) for word in re.findall(r"""[^\s"';&|():]+""", self._command)}
        return any(fnmatch.fnmatchcase(path, word) or path.startswith(f"{word}/") for word in words)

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
        """Executed by the verifier: directly, or through make, npm or a script."""
        found: set[str] = set()
        seen = {self._command}
        texts = [self._command]
        while texts and len(seen) < _MAX_SCRIPTS:
            text = texts.pop()
            executed = set(_find_executed(text))
            found |= executed
            reached = set(self._read_reached(text, executed)) - seen
            seen |= reached
            texts += sorted(reached)
        return found

    def _read_reached(self, text: str, executed: set[str]) -> Iterator[str]:
        """Yield the shell text that this text runs in turn, in its old and its new form."""
        for read in (self._files.read_old, self._files.read_new):
            for path in executed:
                if splitext(path)[1] in ("", ".sh", ".bash") and not path.startswith(".."):
                    yield read(path)
            for tool, names in _TASK_FILES.items():
                if re.search(tool, text):
                    yield from (_select_tasks(_read_tasks(n, read(n)), text) for n in names)

    def _search(self, text: str) -> list[tuple[str, str]]:
        self._searches += 1
        return list(self._files.search_old(text)) if self._searches <= _MAX_SEARCHES else []

    @cached_property
    def _imports(self) -> list[str]:
        """The code's imports that may name a changed test. A search reads every file."""
        words = {
            _describe_import(path)[0]
            for path in test_files.select_test_files(self._paths)
            if splitext(path)[1] in SOURCE_SUFFIXES and not self._is_plainly_test(path)
        }
        return [
            line
            for user, line in self._files.search_old(*sorted(words))
            if splitext(user)[1] in SOURCE_SUFFIXES
            and not test_files.select_test_files([user])
            and re.search(_IMPORT, line)
        ]

    def _is_imported_by_code(self, path: str) -> bool:
        _, wanted = _describe_import(path)
        return any(re.search(rf"(?<!\w){wanted}(?!\w)", line) for line in self._imports)

    def _is_test_data(self, path: str) -> bool:
        if path.endswith(test_files.PROSE_SUFFIXES):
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


def _find_executed(text: str) -> Iterator[str]:
    for match in re.finditer(_EXECUTED, text.replace("\\\n", " ")):
        yield normpath(
            f"{match['path'].replace('.', '/')}.py" if match["module"] else match["path"]
        )


def _read_tasks(name: str, text: str) -> dict[str, str]:
    """Map each task or variable of a task file to its text. The one named `*` always runs."""
    if name == "tox.ini":
        return {"*": text}
    if name == "package.json":
        try:
            settings = _read_settings(name, text)
        except (ValueError, RecursionError):
            return {}
        scripts = {key: str(body) for key, body in settings.items() if key.startswith("scripts.")}
        return {key.removeprefix("scripts."): body for key, body in scripts.items()}
    tasks: dict[str, str] = {}
    targets: list[str] = []
    for line in text.replace("\\\n", " ").split("\n"):
        if head := re.match(r"(?![\s#]|\.[A-Z])([^:=]+)(:*=|:)(.*)", line):
            targets = head[1].rstrip("?+").replace("%", "*").split()
            # The word in front keeps a prerequisite from being read as a command.
            line = f"needs {head[3]}" if head[2] == ":" else head[3]
            if head[2] == ":" and _DEFAULT_TASK not in tasks:
                targets.append(_DEFAULT_TASK)
        elif line.startswith((".", "#")):
            continue
        for target in targets:
            tasks[target] = f"{tasks.get(target, '')}\n{line}"
    return tasks


def _select_tasks(tasks: dict[str, str], command: str) -> str:
    """Return the text of the tasks that the command names, and of those that they name."""

    def find_named(text: str) -> set[str]:
        words = set(re.findall(r"[\w.][\w./:*-]*", text))
        words |= {"test"} if "t" in words else set()
        words |= {f"{hook}{word}" for word in words for hook in ("pre", "post")}
        return {
            *(words & tasks.keys()),
            *(task for word in words if "*" in word for task in fnmatch.filter(tasks, word)),
            *(task for task in tasks if "*" in task and fnmatch.filter(words, task)),
        }

    chosen: set[str] = set()
    named = find_named(command) or {_DEFAULT_TASK} & tasks.keys()
    while named:
        chosen |= named
        named = find_named("\n".join(tasks[task] for task in named)) - chosen
    return "\n".join(tasks[task] for task in sorted(chosen))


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
