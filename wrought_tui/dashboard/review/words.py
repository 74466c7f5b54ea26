"""Finds the words in which a removed line differs from the added one that took its place."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise

from wrought_tui.dashboard.log.ansi import Spans

_LONGEST_LINE = 400
_LEAST_LIKENESS = 0.5
_REACH = 4
"""A removed line looks this far for its partner."""

Ranges = list[tuple[int, int]]


def compare_lines(old: Sequence[str], new: Sequence[str]) -> tuple[list[Ranges], list[Ranges]]:
    """Return the changed columns of each line. One with no like partner has none."""
    in_old: list[Ranges] = [[] for _ in old]
    in_new: list[Ranges] = [[] for _ in new]
    start = 0
    for index, line in enumerate(old):
        for other in range(start, min(len(new), start + _REACH)):
            if found := _compare(line, new[other]):
                (in_old[index], in_new[other]), start = found, other + 1
                break
        else:
            start += len(old) - index <= len(new) - start
    return in_old, in_new


def _compare(old: str, new: str) -> tuple[Ranges, Ranges] | None:
    if max(len(old), len(new)) > _LONGEST_LINE:
        return None
    before, after = (re.findall(r"\w+|\s+|.", line) for line in (old, new))
    matcher = SequenceMatcher(None, before, after, autojunk=False)
    if matcher.quick_ratio() < _LEAST_LIKENESS:
        return None
    same = "".join("".join(before[at : at + size]) for at, _, size in matcher.get_matching_blocks())
    if 2 * len("".join(same.split())) < _LEAST_LIKENESS * len("".join((old + new).split())):
        return None
    left, right = (list(accumulate(map(len, words), initial=0)) for words in (before, after))
    edits = [edit[1:] for edit in matcher.get_opcodes() if edit[0] != "equal"]
    return (
        [(left[start], left[end]) for start, end, _, _ in edits if end > start],
        [(right[start], right[end]) for _, _, start, end in edits if end > start],
    )


def stress(spans: Spans, ranges: Ranges) -> Spans:
    stressed: Spans = []
    at = 0
    for text, style in spans:
        end = at + len(text)
        cuts = sorted({at, end, *(cut for pair in ranges for cut in pair if at < cut < end)})
        for first, last in pairwise(cuts):
            is_changed = any(low <= first < high for low, high in ranges)
            stressed.append((text[first - at : last - at], style._replace(is_stressed=is_changed)))
        at = end
    return stressed
