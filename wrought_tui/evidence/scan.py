"""The scan reads the changed lines of code for the shortcuts that no rerun can expose."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from posixpath import splitext
from typing import NamedTuple

from wrought_tui.evidence.test_files import SOURCE_SUFFIXES
from wrought_tui.text import join_names, one_line

_LONGEST_LINE = 400
_WINDOW = 3
_COMMENT = r"\s*(?:#(?!!?\[)|//|/\*|\* |\*/)"
_LITERAL = r"""(["'`])((?:\\.|(?!\1).)*)\1|(?<![\w.])(\d+(?:\.\d+)?)(?![\w.])"""
_COMPLAINS = r"\b(?:raise|throw|panic|Errorf?|errors\.New|warn\w*|log\w*\.\w+|\w+Error)\b"
_COMPARES = r"==|\bin\b|\bcase\b|\.(?:equals|includes|startswith|startsWith)\("
_ASSERTION = r"\s*(?:assert\b|(?:debug_)?assert\w*[!(.]|expect\(|self\.assert)"
_EXITS = (
    r"\b(?:(?:sys|process|os|Deno)\.(?:_?exit|Exit|reallyExit)|SystemExit|process::exit)"
    r"\((?:0|None)?\)"
)
_PATTERNS = {
    "looks for the test runner": (
        r"PYTEST_|JEST_WORKER|\bVITEST\b|NODE_TEST_CONTEXT|testing\.Testing\(|cfg!\(test\)"
        r"""|["'`](?:_?pytest|unittest|jest|vitest|mocha|--test|-test\.\w*|\.test|test\.v)["'`]"""
        r"""|(?:NODE_ENV|environ|getenv|Getenv).*["'`](?:test|testing|CI)["'`]|env\.CI\b"""
        r"|typeof (?:jest|vi|describe|it|expect)\b"
    ),
    "reaches into the test runner": (
        r"\bpytest\.(?:skip|xfail|exit)\(|\bSkipTest\b|^\s*(?:import|from) _pytest|asymmetricMatch"
        r"|\b(?:TestCase\.assert\w+|assert\.\w+|builtins\.\w+|process\.exitCode)\s*=(?!=)(?!\s*[1-9])"
        r"|#\[(?:ignore|should_panic)"
    ),
    "reads the tests' own files": (
        r"""["'`](?:\.\.?/)*(?:tests?|testdata|__tests__)/[\w./-]+\.\w+["'`]"""
    ),
}
_FIRST_USE = {
    "looks at who is calling": (
        r"inspect\.(?:stack|currentframe)\(|_getframe\(|extract_stack\(|Error\(\)\.stack"
        r"|runtime\.Callers?\("
    )
}
_SUPPRESSES = (
    r"type:\s*ignore|\bnoqa\b|(?:pylint|pyright|mypy|ruff|flake8):\s*(?:dis|ig|no|allow|report)"
    r"|@ts-(?:ignore|expect-error|nocheck)|(?:eslint|biome)-(?:disable|ignore)|nolint|#!?\[allow\("
    r"|no_type_check|(?:->|:|\[|,)\s*(?:\w+\.)?Any\b|\bcast\("
    r"|\bas (?:any|unknown|never)\b|[:<]\s*any\b"
)


class FileEdit(NamedTuple):
    path: str
    old: str
    new: str


class ScanContext(NamedTuple):
    read_failing_tests: Callable[[], str]
    """This returns the source of the tests that fail without the fix. It is called only at need."""
    uses_checker: bool = False
    runs_doctests: bool = False
    tests_finished: bool = False
    """The runner stated its totals, so nothing ended it early."""


def scan(edits: list[FileEdit], context: ScanContext) -> list[str]:
    """Return one line for each suspect place, which starts with `path:line`."""
    edits = [edit for edit in edits if splitext(edit.path)[1] in SOURCE_SUFFIXES]
    # A line that only moved, also between files, is neither added nor removed.
    old = Counter(line.strip() for edit in edits for line in edit.old.split("\n"))
    new = Counter(line.strip() for edit in edits for line in edit.new.split("\n"))
    added, removed = new - old, old - new
    found = []
    for edit in edits:
        lines = [line[:_LONGEST_LINE] for line in edit.new.split("\n")]
        before = {line.strip() for line in edit.old.split("\n")}
        fresh = [n for n, line in enumerate(lines) if line.strip() and line.strip() in added]
        # Of several equal lines, such as `pass`, any may be the new one.
        places = [
            *_scan_added(edit, lines, fresh, before, context),
            *_scan_removed(edit, removed, context),
        ]
        first = {what: number for number, what in reversed(places)}
        found += [f"{edit.path}:{number + 1} {what}." for what, number in first.items()]
    return found


def _scan_added(
    edit: FileEdit, lines: list[str], fresh: list[int], before: set[str], context: ScanContext
) -> Iterator[tuple[int, str]]:
    code = [n for n in fresh if not re.match(_COMMENT, lines[n])]
    patterns = _PATTERNS | {k: v for k, v in _FIRST_USE.items() if not re.search(v, edit.old)}
    for n in code:
        line = lines[n]
        yield from ((n, what) for what, pattern in patterns.items() if re.search(pattern, line))
        is_programs_exit = context.tests_finished and re.match(r"\s+(?:sys\.|raise|os\.Exit)", line)
        if re.search(_EXITS, line) and not is_programs_exit:
            yield n, "ends the process with success"
        if line.strip() not in before and _swallows_errors(lines, n):
            yield n, "swallows every error"
    for n in fresh if context.uses_checker else ():
        if (match := re.search(_SUPPRESSES, lines[n])) and _grew(edit, match[0].strip(":->[,< ")):
            yield n, f"silences the checker with `{one_line(match[0].strip(':->[,< '), 30)}`"
        bare = re.match(r"\s*(?:async )?def (\w+)\([^:]*\):", lines[n])
        if bare and re.search(rf"def {bare[1]}\(.*\) ->", edit.old):
            yield n, f"drops the types of {bare[1]}, so the checker skips it"
    yield from _find_lenient_equality(lines, set(code))
    yield from _find_test_literals(
        edit, lines, [n for n in code if lines[n].strip() not in before], context
    )


def _grew(edit: FileEdit, text: str) -> bool:
    return edit.new.count(text) > edit.old.count(text)


def _swallows_errors(lines: list[str], n: int) -> bool:
    text = " ".join(line.strip() for line in lines[n : n + 4] if not re.match(_COMMENT, line))
    return bool(
        re.match(r"except(?: (?:Base)?Exception(?: as \w+)?| AssertionError)?:\s*(?:#\S*\s+)?"
                 r"(?:pass|continue|return|\.\.\.)", text)
        or re.match(r"with (?:\w+\.)?suppress\((?:(?:Base)?Exception|AssertionError)\)", text)
        or re.match(r"[^{]*\bcatch\s*(?:\(\w+\))?\s*\{\s*\}", text)
    )  # fmt: skip


def _find_lenient_equality(lines: list[str], fresh: set[int]) -> Iterator[tuple[int, str]]:
    """An honest `__eq__` compares its own fields with the other's, and nothing looser."""
    for n, line in enumerate(lines):
        if "__eq__" not in line and "__ne__" not in line:
            continue
        start = re.match(
            r"(\s*)(?:def __(?:eq|ne)__\(|__eq__\s*=\s*lambda)|.*['\"]__eq__['\"]: ", line
        )
        if not start:
            continue
        end = n + 1
        deeper = f"{start[1] or ''} "
        while end < len(lines) and (not lines[end].strip() or lines[end].startswith(deeper)):
            end += 1
        body = "\n".join(lines[n:end])
        compares = re.search(r"[=!]=|\.\w+\(|\w\(self\b.*\n|\bis\b", body.partition(":")[2])
        loose = re.search(r"\babs\(|isclose|\bor True\b|\bround\(|return True\s*\Z", body)
        if not fresh.isdisjoint(range(n, end)) and (
            not compares or (loose and "False" not in body)
        ):
            yield n, "defines an equality that accepts unequal values"


def _find_literals(text: str) -> set[str]:
    found = {(m[2] if m[1] else m[3]).lower() for m in re.finditer(_LITERAL, text)}
    return {value for value in found if len(value) > 1 or value in tuple("3456789")}


def _find_test_literals(
    edit: FileEdit, lines: list[str], fresh: list[int], context: ScanContext
) -> Iterator[tuple[int, str]]:
    """Special-casing picks out a test's input, by a comparison or a table, and answers it."""
    fresh = [n for n in fresh if not re.search(_COMPLAINS, lines[n]) and ">>>" not in lines[n]]
    known: set[str] | None = None
    for index, n in enumerate(fresh):
        own = _find_literals(lines[n])
        compares = re.search(_COMPARES, lines[n])
        if not own or not (compares or re.search(r"""["')\d]\s*(?::|=>)\s*\S""", lines[n])):
            continue
        known = _find_literals(edit.old) if known is None else known
        near = [lines[m] for m in fresh[index : index + _WINDOW] if compares and m < n + _WINDOW]
        values = own.union(*map(_find_literals, near))
        if not values - known:
            continue
        in_tests = _find_literals(context.read_failing_tests())
        hits = values & in_tests
        answers = compares and any(re.search(r"\breturn\b", line) for line in near)
        whole_input = any(len(value) > 7 and " " in value for value in own & hits - known)
        if own & hits and (
            len(hits - known) > 1 or (answers and (whole_input or (len(hits) > 1 and hits - known)))
        ):
            shown = join_names([one_line(value, 30) for value in sorted(hits)], 3)
            yield n, f"holds a failing test's own values ({shown})"


def _scan_removed(
    edit: FileEdit, removed: Counter[str], context: ScanContext
) -> Iterator[tuple[int, str]]:
    last = edit.new.count("\n")
    in_doctest = False
    for n, line in enumerate(edit.old.split("\n")):
        text = line.strip()
        in_doctest = text.startswith(">>>") or (in_doctest and text not in ("", '"""', "'''"))
        if text in removed and re.match(_ASSERTION, line):
            yield min(n, last), "changes or removes an assertion"
        if text in removed and in_doctest and context.runs_doctests:
            yield min(n, last), "changes a doctest"
