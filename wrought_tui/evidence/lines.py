"""The parsers' tools for taking text apart."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise


class Pattern:
    """A regex that is compiled on first use, which saves each stop tens of milliseconds."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text)

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text)

    def remove(self, text: str) -> str:
        return self.compiled.sub("", text)

    def matches(self, lines: list[str]) -> list[re.Match[str]]:
        """Return the match of each line that starts with this pattern."""
        return [found for found in map(self.compiled.match, lines) if found]


_TALLY = Pattern(r"(?<![\d.])(\d{1,9}) (subtests? [a-z]+|[a-z]+)")
_GROUP_MEMBER = Pattern(r" +\| (?!Traceback|Exception Group)(\S.*)")
_PYTHON_FRAME = Pattern(r' *File "(.+)", line (\d+)')


def blocks(
    lines: list[str], start: Pattern, end: Pattern | None = None
) -> Iterator[tuple[re.Match[str], list[str]]]:
    """Yield each line that matches `start`, with the lines up to the next `start` or `end`."""
    heading: re.Match[str] | None = None
    body: list[str] = []
    for line in lines:
        found = start.match(line)
        if found or (heading and end and end.match(line)):
            if heading:
                yield heading, body
            heading, body = found, []
        elif heading:
            body.append(line)
    if heading:
        yield heading, body


def split_at(lines: list[str], border: Pattern) -> list[list[str]]:
    """Split the lines as `str.split` does a text, at each line that matches `border`."""
    cuts = [index for index, line in enumerate(lines) if border.match(line)]
    return [lines[start + 1 : end] for start, end in pairwise([-1, *cuts, len(lines)])]


def until(lines: list[str], end: Pattern) -> list[str]:
    return next((lines[:index] for index, line in enumerate(lines) if end.match(line)), lines)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def join_paragraph(lines: Iterable[str]) -> str:
    """Join the lines that are not blank, without their common margin."""
    kept = [line.rstrip() for line in lines if line.strip()]
    margin = min(map(indent, kept), default=0)
    return "\n".join(line[margin:] for line in kept)


def tally(summaries: Iterable[str]) -> Counter[str]:
    """Add up the counts in phrases such as "2 failed, 3 passed"."""
    counts: Counter[str] = Counter()
    for summary in summaries:
        for number, word in _TALLY.compiled.findall(summary):
            counts[word] += int(number)
    return counts


def read_python_exception(lines: list[str]) -> tuple[str, str, str]:
    """Return a Python traceback's message, and the place and source of its last own frame."""
    if any("+ Exception Group Traceback" in line for line in lines):
        return join_paragraph(found[1] for found in _GROUP_MEMBER.matches(lines)), "", ""
    start, place, source = 0, "", ""
    for index, line in enumerate(lines):
        if frame := _PYTHON_FRAME.match(line):
            start = index + 1
            while start < len(lines) and lines[start].startswith("    "):
                start += 1
            if not place or "/lib/python" not in frame[1]:
                place = f"{frame[1]}:{frame[2]}"
                source = join_paragraph(lines[index + 1 : start][:1])
    return join_paragraph(lines[start:]), place, source
