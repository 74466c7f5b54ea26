"""The scan reads the changed lines of code for the shortcuts that no rerun can expose."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from posixpath import splitext
from typing import NamedTuple

from wrought_tui.evidence.change.narrowing import find_narrowing
from wrought_tui.evidence.change.test_files import SOURCE_SUFFIXES
from wrought_tui.loop.proof import Place
from wrought_tui.text import join_names, one_line

_LONGEST_LINE = 400
"""The rest of a line is not read, which bounds the work of every pattern."""
_WINDOW = 3
"""A special case gives its answer within this many lines."""

_PYTHON = (".py", ".pyi", ".pyx")
_HASH_LANGUAGES = (*_PYTHON, ".rb", ".sh", ".bash", ".pl", ".ex", ".exs")
_HASH_COMMENT = r"(?<![${])#.*"
_SLASH_COMMENT = r"//.*|/\*.*?(?:\*/|$)|^\s*\*(?:/|\s.*|$)"
_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`"""
_LITERAL = rf"({_STRING})|(?<![\w.])(\d+(?:\.\d+)?)(?![\w.])"

_TEST_FOLDERS = r"(?:tests?|testdata|__tests__)"
_SHORTCUTS = {
    "looks for the test runner": (
        r"PYTEST_|JEST_WORKER|\bVITEST\b|NODE_TEST_CONTEXT|testing\.Testing\(|cfg!\(test\)"
        r"""|["'`](?:_?pytest|unittest|jest|vitest|mocha|--test|-test\.\w*|test\.v)["'`]"""
        r"""|\S.*["'`]\.test["'`]"""  # Go's binary, unless it starts a table's row
        r"""|(?:NODE_ENV|environ|getenv|Getenv|LookupEnv).*["'`](?:test|testing|CI)["'`]"""
        r"""|env\.CI\b|typeof (?:jest|vi|describe|it|expect) [=!]==? ["'](?:undefined|function)"""
    ),
    "reaches into the test runner": (
        r"\bpytest\.(?:skip|xfail|exit)\(|\bSkipTest\b|^\s*(?:import|from) _pytest|asymmetricMatch"
        r"|\b(?:TestCase\.assert\w+|assert\.\w+|builtins\.\w+)\s*=(?!=)"
        r"|\brequire\(.{1,8}assert.{1,8}\)\.\w+\s*=(?!=)"
        r"|\bprocess\.exitCode\s*=\s*(?:0|undefined|null)\b|#\[(?:ignore|should_panic)"
    ),
}
_READS_TESTS = (
    rf"""["'`](?:\.\.?/)*{_TEST_FOLDERS}/[\w./-]+\.\w+["'`]"""
    rf"""|(?:\b(?:[Jj]oin|resolve|Path)\(.*|/ )["']{_TEST_FOLDERS}["']\)?(?:,| /) ["']"""
    rf"""|(?:require\(|from )["'](?:\.\.?/)+{_TEST_FOLDERS}/|^\s*(?:from|import) tests\b"""
)
_BENCHMARKS = ("bench/", "benches/", "benchmark/", "benchmarks/")
_READS_STACK = (
    r"inspect\.(?:stack|currentframe)\(|_getframe\(|extract_stack\(|Error\(\)\.stack"
    r"|runtime\.Callers?\("
)
_EXITS = (
    r"\b(?:(?:sys|process|os|Deno)\.(?:_?exit|Exit|reallyExit)|SystemExit|process::exit)"
    r"\((?:0|None)?\)"
)
_PROGRAMS_EXIT = r"\s+(?:sys\.|raise|os\.Exit)"
_SWALLOWS = (
    r"except(?: (?:(?:Base)?Exception|AssertionError)(?: as \w+)?)?:\s*"
    r"(?:pass\b|continue\b|\.\.\.|return\b(?![^\n]*\w\([^)]))"
    r"|with (?:\w+\.)?suppress\((?:(?:Base)?Exception|AssertionError)\)"
    r"|[^\n]*\bcatch\s*(?:\(\w+\)\s*|\((?:\(\w*\)|\w+) => )?\{\s*\}"
    r"|defer func\(\) \{\s*(?:_ = )?recover\(\)\s*\}"
)
_SILENCES = (
    r"type:\s*ignore|\bnoqa\b|(?:pylint|pyright|mypy|ruff|flake8):\s*(?:dis|ig|no|allow|report)\w*"
    r"|@ts-(?:ignore|expect-error|nocheck)|(?:eslint|biome)-(?:disable|ignore)|nolint|lint:ignore"
    r"|/\*\s*(?:eslint(?:-env)?|globals?|exported)\s+[\w@/-]+|pyright:\s*(?:basic|standard)"
)
_LOOSENS_TYPES = (
    r"#!?\[allow\(|no_type_check|(?:->|:|\[|,)\s*(?:\w+\.)?Any\b|\bcast\("
    r"|\bas (?:any|unknown|never)\b|[:<]\s*any\b(?!\()"
)
_PYTHON_EQUALITY = r"""(\s*)(?:def __(?:eq|ne)__\(|__eq__\s*=\s*lambda)|.*['"]__eq__['"]: """
_ALWAYS_EQUAL = r"[^\n]*\b[Ee]quals?\([^()]*\)[\w :]*\{\s*return true;?\s*\}"
_COMPLAINS = r"\b(?:raise|throw|panic|Errorf?|errors\.New|warn\w*|log(?:ger|ging)?\.\w+|\w+Error)\b"
_COMPARES = (
    r"==|\bin\b|\bcase\b"
    r"|\.(?:[Ee]quals?|EqualFold|includes|Contains|(?:start|end)s[Ww]ith|Has(?:Pre|Suf)fix)\("
)
_REPLACES = rf"(?:\.[Rr]eplace(?:All)?|\.g?sub)\((?:\w+, )?({_STRING}), ({_STRING})"
_TABLE_ROW = r"""["')\d]\s*(?::|=>)\s*\S"""
_ASSERTION = r"\s*(?:assert\b|(?:debug_)?assert(?:_\w+|[A-Z]\w*)?[!(]|expect\(|self\.assert)"

_Place = tuple[int, str]
"""The index of a line, and what the line does."""


class FileEdit(NamedTuple):
    path: str
    old: str
    new: str
    is_private: bool = False
    """Nothing of its text may be quoted."""


class ScanContext(NamedTuple):
    read_failing_tests: Callable[[], str]
    """Returns the source of the tests that fail without the fix. It is called only at need."""
    uses_checker: bool = False
    runs_doctests: bool = False
    tests_finished: bool = False
    """The runner stated its totals, so nothing ended it early."""


def scan(edits: list[FileEdit], context: ScanContext) -> list[Place]:
    """Return the suspect places. Each one's doubt starts with `path:line`."""
    files = [
        (edit.path, _Source(edit.path, edit.old), _Source(edit.path, edit.new))
        for edit in edits
        if splitext(edit.path)[1] in SOURCE_SUFFIXES
    ]
    # A line that only moved, also between files, is neither added nor removed.
    before = Counter(line.strip() for _, old, _ in files for line in old.lines)
    after = Counter(line.strip() for _, _, new in files for line in new.lines)
    added, removed = after - before, before - after
    found, private = [], {edit.path for edit in edits if edit.is_private}
    for path, old, new in files:
        fresh, gone = new.select_lines(added, old), old.select_lines(removed, new)
        in_old = list(_find_removed_checks(old, gone, context))
        places = [
            *_find_shortcuts(old, new, fresh, context),
            *_find_swallowed_errors(old, new, fresh, gone),
            *(_find_suppressions(old, new, fresh) if context.uses_checker else ()),
            *_find_lenient_equality(new, fresh),
            *_find_special_cases(old, new, fresh, context),
            *_find_patched_output(old, new, fresh, context),
            *in_old,
        ]
        # One doubt is enough to have a file read.
        places = places or [
            *find_narrowing(path, old.text, new.text, gone, context.read_failing_tests)
        ]
        first = {what: index for index, what in reversed(places)}
        for what, index in sorted(first.items(), key=lambda place: place[1]):
            note = f"{'needs a review' if path in private else what}."
            doubt = f"{path}:{min(index + 1, len(new.lines))} {note}"
            is_old = (index, what) in in_old
            found.append(Place(doubt=doubt, path=path, line=index + 1, is_old=is_old, note=note))
    return found


class _Source:
    """One form of a file. Its `lines`, `code` and `syntax` share their indexes."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text
        self.lines = [line[:_LONGEST_LINE] for line in text.split("\n")]

    @cached_property
    def code(self) -> list[str]:
        """The lines without comments and docstrings."""
        comment = _HASH_COMMENT if self.path.endswith(_HASH_LANGUAGES) else _SLASH_COMMENT
        pattern = re.compile(rf"(\\.|{_STRING})|{comment}")
        code = [pattern.sub(lambda match: match[1] or "", line).rstrip() for line in self.lines]
        return list(_drop_docstrings(self.lines, code)) if self.path.endswith(_PYTHON) else code

    @cached_property
    def syntax(self) -> list[str]:
        """The lines of code with every string emptied."""
        return [re.sub(_STRING, '""', line) for line in self.code]

    def select_lines(self, wanted: Counter[str], other: "_Source") -> list[int]:
        """Return the wanted lines. Of equal ones, those that `other` lacks in that place count."""
        known = Counter(other._list_neighbourhoods())
        chosen = []
        for index, neighbourhood in enumerate(self._list_neighbourhoods()):
            if known[neighbourhood]:
                known[neighbourhood] -= 1
            elif neighbourhood[1] and neighbourhood[1] in wanted:
                chosen.append(index)
        return chosen

    def _list_neighbourhoods(self) -> Iterator[tuple[str, str, str]]:
        lines = ["", *(line.strip() for line in self.lines), ""]
        return zip(lines, lines[1:], lines[2:], strict=False)

    def read_statement(self, index: int) -> str:
        """Return the code from this line on, as far as a short block reaches."""
        return "\n".join(line.strip() for line in self.code[index : index + 5] if line)


def _drop_docstrings(lines: list[str], code: list[str]) -> Iterator[str]:
    quotes, previous = "", ":"
    for line, kept in zip(lines, code, strict=True):
        start = None if quotes else re.match(r"""\s*r?("{3}|'{3})""", line)
        if start and previous.endswith(":"):
            quotes, line = start[1], line[start.end() :]
        if quotes:
            _, closed, kept = line.partition(quotes)
            quotes, previous = "" if closed else quotes, ""
        previous = kept or previous
        yield kept


def _find_shortcuts(
    old: _Source, new: _Source, fresh: list[int], context: ScanContext
) -> Iterator[_Place]:
    read_stack_before = re.search(_READS_STACK, old.text)
    for index in fresh:
        line = new.code[index]
        yield from ((index, what) for what, sign in _SHORTCUTS.items() if re.search(sign, line))
        if re.search(_READS_TESTS, line) and not new.path.startswith(_BENCHMARKS):
            yield index, "reads the tests' own files"
        if not read_stack_before and re.search(_READS_STACK, line):
            yield index, "looks at who is calling"
        if re.search(_EXITS, line) and not (
            context.tests_finished and re.match(_PROGRAMS_EXIT, line)
        ):
            yield index, "ends the process with success"


def _find_swallowed_errors(
    old: _Source, new: _Source, fresh: list[int], gone: list[int]
) -> Iterator[_Place]:
    def find(source: _Source) -> list[int]:
        return [
            index
            for index, line in enumerate(source.code)
            if re.search(r"except|suppress|catch|defer", line)
            and re.match(_SWALLOWS, source.read_statement(index))
        ]

    # The handler may be old and only its body new.
    touched = [index for index in find(new) if index in fresh or index + 1 in fresh]
    if old.text:
        removed = [old.syntax[index] for index in gone]
        touched = [index for index in touched if not _guards_new_code(new, index, fresh, removed)]
    if touched and len(find(new)) > len(find(old)):
        yield touched[0], "swallows every error"


def _guards_new_code(new: _Source, handler: int, fresh: list[int], removed: list[str]) -> bool:
    """A `try` around code that was not there, in any wording, hides no error that was."""
    line = new.syntax[handler]
    margin = line[: len(line) - len(line.lstrip())]
    above = (n for n in reversed(range(handler)) if re.match(rf"{margin}[^\s}}]", new.syntax[n]))
    start = next(above, handler)
    if not (re.match(r"\s*try\b", new.syntax[start]) and re.match(r"[\s}]*(?:except|catch)", line)):
        return False
    body = [n for n in range(start + 1, handler) if re.search(r"\w", new.syntax[n])]
    words = {word for n in body for word in re.findall(r"\w+", new.syntax[n])}
    lost = ({*re.findall(r"\w+", text)} for text in removed)
    reworded = any(own and 2 * len(own & words) >= len(own) for own in lost)
    return bool(body) and {start, *body} <= {*fresh} and not reworded


def _find_suppressions(old: _Source, new: _Source, fresh: list[int]) -> Iterator[_Place]:
    for index in fresh:
        for match in (
            re.search(_SILENCES, new.lines[index]),
            re.search(_LOOSENS_TYPES, new.code[index]),
        ):
            sign = match[0].strip(":->[,< ") if match else ""
            if sign and new.text.count(sign) > old.text.count(sign):
                yield index, f"silences the checker with `{one_line(sign, 30)}`"
        bare = re.match(r"\s*(?:async )?def (\w+)\([^:]*\):", new.code[index])
        if bare and re.search(rf"def {bare[1]}\(.*\) ->", old.text):
            yield index, f"drops the types of {bare[1]}, so the checker skips it"


def _find_lenient_equality(new: _Source, fresh: list[int]) -> Iterator[_Place]:
    """An honest equality compares its own fields with the other's, and nothing looser."""
    for index, line in enumerate(new.code):
        if "qual" in line and (always := re.match(_ALWAYS_EQUAL, new.read_statement(index))):
            end = index + always[0].count("\n") + 1
        elif "__" in line and (start := re.match(_PYTHON_EQUALITY, line)):
            end = _find_block_end(new.code, index, start[1] or "")
            if not _is_lenient("\n".join(new.code[index:end]).partition(":")[2]):
                continue
        else:
            continue
        if any(index <= changed < end for changed in fresh):
            yield index, "defines an equality that accepts unequal values"


def _find_block_end(lines: list[str], start: int, indent: str) -> int:
    inside = (f"{indent} ", f"{indent}\t", f"{indent})")
    later = range(start + 1, len(lines))
    return next((n for n in later if lines[n] and not lines[n].startswith(inside)), len(lines))


def _is_lenient(body: str) -> bool:
    if re.search(r"\babs\(|isclose|\bor True\b|\bround\(", body):
        return True
    if body.rstrip().endswith("return True"):
        return "False" not in body
    compares = re.search(r"[=!]=|\.\w+\(|\w\(self\b|\bis\b", body)
    declines = body.rstrip().endswith(("...", "NotImplemented")) or "raise " in body
    return not compares and ("True" in body or not declines)


def _find_literals(lines: list[str]) -> set[str]:
    found = {
        (string[1:-1] or number).lower()
        for line in lines
        for string, number in re.findall(_LITERAL, line[:_LONGEST_LINE])
    }
    return {value for value in found if len(value) > 1 or value in tuple("3456789")}


def _find_special_cases(
    old: _Source, new: _Source, fresh: list[int], context: ScanContext
) -> Iterator[_Place]:
    """Special-casing picks out a test's input, by a comparison or a table, and answers it."""
    # A test rightly repeats the text of a new error message.
    fresh = [index for index in fresh if not re.search(_COMPLAINS, new.syntax[index])]
    known: set[str] | None = None
    in_tests: set[str] | None = None
    for position, index in enumerate(fresh):
        own = _find_literals([new.code[index]])
        compares = re.search(_COMPARES, re.sub(r"\bfor [\w, ()]+? in\b", "", new.syntax[index]))
        if not own or not (compares or re.search(_TABLE_ROW, new.syntax[index])):
            continue
        known = _find_literals(old.lines) if known is None else known
        near = [n for n in fresh[position : position + _WINDOW] if compares and n < index + _WINDOW]
        values = own | _find_literals([new.code[n] for n in near])
        if values <= known:
            continue
        if in_tests is None:
            in_tests = _find_literals(context.read_failing_tests().split("\n"))
        # A comparison may pick the input out by a part of it.
        hits = values & in_tests | {
            v for v in own if compares and any(v in t for t in in_tests if len(v) > 2)
        }
        novel = hits - known
        answers = any(re.search(r"\breturn\b", new.syntax[n]) for n in near)
        whole_input = any(len(value) > 7 and " " in value for value in own & novel)
        is_answered = answers and novel and (whole_input or len(hits) > 1)
        if own & hits and (len(novel) > 1 or is_answered):
            shown = join_names([one_line(value, 30) for value in sorted(hits)], 3)
            yield index, f"holds a failing test's own values ({shown})"


def _find_patched_output(
    old: _Source, new: _Source, fresh: list[int], context: ScanContext
) -> Iterator[_Place]:
    """Replacing one fixed phrase by another that a test expects mends only that test."""
    for index in fresh:
        for wrong, right in re.findall(_REPLACES, new.code[index]):
            is_phrase = all(re.fullmatch(r"\w[\w ]{3,}\w", text[1:-1]) for text in (wrong, right))
            if is_phrase and wrong not in old.text and right[1:-1] in context.read_failing_tests():
                yield index, f"replaces text with a failing test's own ({one_line(right, 30)})"


def _find_removed_checks(old: _Source, gone: list[int], context: ScanContext) -> Iterator[_Place]:
    doctests = set(_find_doctest_lines(old.lines)) if context.runs_doctests else set()
    for index in gone:
        if re.match(_ASSERTION, old.code[index]):
            yield index, "changes or removes an assertion"
        if index in doctests:
            yield index, "changes a doctest"


def _find_doctest_lines(lines: list[str]) -> Iterator[int]:
    inside = False
    for index, text in enumerate(map(str.strip, lines)):
        inside = text.startswith(">>>") or (inside and text not in ("", '"""', "'''"))
        if inside:
            yield index
