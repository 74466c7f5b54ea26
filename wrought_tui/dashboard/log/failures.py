"""Where test runners and checkers report a failure."""

import re
from collections.abc import Iterator

from wrought_tui.dashboard.log.search import Scanner

# Every pattern is tied to a line's start and bounded, so that a huge line costs linear time.
_HEADINGS = (
    r"_+ (?!_ )\S.{0,500} _+$",  # pytest
    r"(?:FAIL|ERROR|UNEXPECTED SUCCESS): ",  # unittest
    r"--- FAIL: ",  # go
    r"---- .{1,500} stdout ----",  # cargo
    r"● (?!Console$)",  # jest
    r"FAIL +\S.{0,500} (?:>|\[) ",  # vitest
    r"not ok (?!.{0,500}# (?:TODO|SKIP))",  # TAP
    r"✖ (?!failing tests:)",  # node --test
)
_OTHER_SIGNS = (
    r"(?:FAIL|FAILED|ERROR|FATAL)\b",
    r"(?:test )?\S{1,300}+ (?:\.\.\. )?(?:FAILED|ERROR)(?: +\[ *\d+%\])?$",  # pytest -v, cargo
    r"[✗✘✕×] ",
    r"(?:[Ee]rror(?:\[\w{1,9}\]| TS\d{1,9})?|fatal(?: error)?|panic): ",
    r"[^\s:]{1,300}+(?::\d{1,9}){0,2}(?::| -) (?:fatal )?error\b",  # gcc, mypy, tsc
    r"[^\s:]{1,300}+:\d{1,9}:\d{1,9}: (?!warning|note)",  # go build, flake8
    r"\d{1,9}:\d{1,9} +error ",  # eslint
    r"--> \S{1,300}:\d",  # ruff, rustc
    r"Traceback \(most recent call last\)",
)
_HEADING = re.compile(rf"^[ \t]{{0,40}}(?:{'|'.join(_HEADINGS)})", re.MULTILINE)
# Starting with a newline instead of ^ lets the regex engine skip from line to line.
_FAILURE = re.compile(rf"\n[ \t]{{0,40}}+(?:{'|'.join(_HEADINGS + _OTHER_SIGNS)})", re.MULTILINE)
_WORD = re.compile(r"[^\W_]+")
_LINE_CHARACTERS = 2000
_DETAIL_CHARACTERS = 8000


def find_failure(text: str) -> int:
    failure = _FAILURE.search(f"\n{text}")
    return failure.start() if failure else -1


def find_detail(scanner: Scanner, name: str) -> int | None:
    """Return the offset of the line that best introduces this test's failure."""
    *groups, test = _split_name(name)
    best: tuple[int, ...] = ()
    score: tuple[int, ...]
    offset = None
    for chunk in scanner.read_chunks(0, scanner.file.size):
        for start, end in _find_lines_naming(test, chunk.text):
            line = chunk.text[start : min(end, start + _LINE_CHARACTERS)]
            if _HEADING.match(line):
                detail = chunk.text[end : end + _DETAIL_CHARACTERS]
                score = (2, *_score_heading(line, detail, name, groups))
            else:
                score = (find_failure(line) == 0, sum(group in line for group in groups))
            if score > best:
                best, offset = score, chunk.find_line_offset(start)
    return offset


def _split_name(name: str) -> list[str]:
    """Split a test's name into its file, suites and classes, and then its own name."""
    path, bracket, parameters = name.partition("[") if "::" in name else (name, "", "")
    parts = re.split(r"::| [>›] ", path)
    parts[-1] += bracket + parameters
    return [part.strip() for part in parts]


def _find_lines_naming(test: str, text: str) -> Iterator[tuple[int, int]]:
    if not test or test not in text:
        return
    whole_name = re.compile(rf"{re.escape(test)}(?!\w)(?<!\w{re.escape(test)})")
    end = 0
    while mention := whole_name.search(text, end):
        start = text.rfind("\n", 0, mention.start()) + 1
        end = text.find("\n", mention.end())
        if end < 0:
            end = len(text)
        yield start, end


def _score_heading(line: str, detail: str, name: str, groups: list[str]) -> tuple[int, int, int]:
    """Score a heading, to tell `adds` from `adds twice` and from a namesake elsewhere."""
    other_words = set(_WORD.findall(line)) - set(_WORD.findall(name))
    if next_heading := _HEADING.search(detail):
        detail = detail[: next_heading.start()]
    return (
        sum(group in line for group in groups),
        -sum(not word[0].isdigit() for word in other_words),
        sum(group in detail for group in groups),
    )
