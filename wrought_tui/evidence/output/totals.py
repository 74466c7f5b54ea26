"""Totals in any wording: lines that hold counts of tests and little else."""

from typing import NamedTuple

from wrought_tui.evidence.lines import Pattern, indent
from wrought_tui.evidence.output.parsers import ParsedOutput

_MEANINGS = {
    "passed": "pass passed passes passing succeeded success successes successful",
    "flaky": "flaky",
    "failed": "fail failed fails failing failure failures",
    "errors": "error errors errored",
    "skipped": "skip skips skipped ignored",
    "pending": "pending todo",
    "excluded": "excluded disabled canceled cancelled inconclusive",
    "total": "total test tests spec specs example examples scenario scenarios",
    "extra": "doctest doctests property properties",
    "": "assertion assertions file files suite suites step steps warning warnings unexpected"
    " filtered measured notrun",
}
_MEANING_OF = {word: meaning for meaning, words in _MEANINGS.items() for word in words.split()}
_FILLERS = "done ran run executed completed finished summary result results across duration time"
_JOINERS = "with and in of out all ok were was test tests total passed failed success failure"

_CLUES = ("pass", "fail", "test", "skip", "succe", "scenario")
_LEVEL = Pattern(r"^\[(?i:info|error|warn|warning)\] ")
_DURATION = Pattern(r"(?:\d+m ?)?\d[\d.]*+ ?(?:\([\d.]+\) )?(?:[mµn]?s|m|secs?|seconds?)\b")
_NUMBER_FIRST = Pattern(
    r"(?<![\w.])(?P<n>\d{1,9}) (?:(?:test|spec|scenario)s? (?=[pfsit]))?(?P<word>[a-z]+)"
)
_WORD_FIRST = Pattern(r"\b(?P<word>[a-z]+)(?: ?[:=] *| +)(?P<n>\d{1,9})\b")
_WORD = Pattern(r"\w+")
_ONE_SUITE = Pattern(r"Test Suite '(?!All tests|Selected tests)")
"""XCTest states totals under this line too, and then again for the whole run."""
_PROBLEMS = Pattern(
    r"\W*(?:\d+ problems? \()?(\d{1,9}) errors?, \d+ warnings?(?:, \d+ \w+)?[). ]*$"
)


class _Block(NamedTuple):
    """A block is the lines that state one run's totals."""

    start: int
    lines: list[str]
    counts: dict[str, int]
    style: set[str]
    """Two runs of one runner have the same style, whatever their outcomes."""


def read_totals(lines: list[str]) -> tuple[int, ParsedOutput] | None:
    """Return the number of the line where the last totals start, and what they say."""
    blocks = list(filter(_is_convincing, _find_blocks(lines)))
    if not blocks:
        return None
    # Totals in another style than the last are what a test printed.
    runs = [block for block in blocks if block.style == blocks[-1].style]
    in_doubt = len(runs) > 1 and not blocks[-1].style
    counted = [_count(block.counts) for block in (runs[-1:] if in_doubt else runs)]
    passed, failed, skipped = (sum(n or 0 for n in column) for column in zip(*counted, strict=True))
    complete = all(count[0] is not None for count in counted)
    return blocks[-1].start, ParsedOutput(
        passed=passed if complete else None,
        failed=failed,
        skipped=skipped,
        ran=passed + failed if complete and not in_doubt else None,
        result_line=", ".join(line.strip() for line in blocks[-1].lines),
    )


def count_problems(text: str) -> int | None:
    """Return how many errors a linter or type checker says that it found."""
    stated = _PROBLEMS.matches(text.split("\n")) if " warning" in text else []
    return sum(int(line[1]) for line in stated) or None


def is_totals(line: str) -> bool:
    return bool(_read_line(line)[0])


def _find_blocks(lines: list[str]) -> list[_Block]:
    blocks: list[_Block] = []
    is_open = False
    for number, line in enumerate(lines):
        counts, style = _read_line(line)
        if not counts or _ONE_SUITE.match(lines[number - 1]):
            # Some runners list the failing tests between two counts.
            is_open = (
                is_open
                and bool(line.strip())
                and indent(line) >= max(indent(blocks[-1].lines[0]), 1)
            )
            continue
        if not is_open or counts.keys() & blocks[-1].counts.keys():
            blocks.append(_Block(number, [], {}, {"indented"} if indent(line) else set()))
        blocks[-1].lines.append(line)
        blocks[-1].counts.update(counts)
        blocks[-1].style.update(style)
        is_open = True
    return blocks


def _read_line(line: str) -> tuple[dict[str, int], set[str]]:
    """Return the line's counts and style, or nothing if it also says something else."""
    line = line.lower()
    if len(line) > 160 or not any(map(line.__contains__, _CLUES)):
        return {}, set()
    if not any(map(line.__contains__, "0123456789")):
        return {}, set()
    text, timed = _DURATION.compiled.subn("", _LEVEL.remove(line))
    for form in (_NUMBER_FIRST, _WORD_FIRST):
        items = list(form.compiled.finditer(text))
        words = set(_WORD.compiled.findall(form.remove(text))) - set(_JOINERS.split())
        if words <= set(_FILLERS.split()) and all(item["word"] in _MEANING_OF for item in items):
            counts = {_MEANING_OF[item["word"]]: int(item["n"]) for item in items}
            counts.pop("", None)
            return counts, words | ({"timed"} if timed else set()) | ({"|"} & set(line))
    return {}, set()


def _is_convincing(block: _Block) -> bool:
    """A lone count, such as "3 tests", may be about anything."""
    stated = block.counts.keys()
    if "passed" in stated:
        return len(stated) > 1 or bool(block.style) or "test" in block.lines[0].lower()
    if "total" in stated:
        return len(stated) > 1 or "timed" in block.style
    return "indented" in block.style and block.lines[0].islower() and stated != {"errors"}


def _count(counts: dict[str, int]) -> tuple[int | None, int, int]:
    """Return how many tests passed, failed and were skipped."""

    def add(*meanings: str) -> int:
        return sum(counts.get(meaning, 0) for meaning in meanings)

    failed, skipped = add("failed", "errors"), add("skipped", "pending", "excluded")
    if "passed" in counts:
        return add("passed", "flaky"), failed, skipped
    if "total" in counts:
        return max(add("total", "extra") - failed - skipped, 0), failed, skipped
    # Some runners leave out the passes when a test fails.
    return None if failed else add("flaky"), failed, skipped
