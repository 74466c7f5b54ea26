"""Merges two changes that add tests, imports or changelog entries at one place.

It works on whole parts, since a diff of lines lets two new tests share a decorator or a brace.
"""

import re
from collections.abc import Callable

from wrought_tui.evidence.change.outline import Body, Part, read_outline, walk

MergeLines = Callable[[str, str, str], str | None]
"""Takes the base, the earlier side and the later. Returns None for a conflict."""


class _ClashError(Exception):
    pass


def merge_neighbours(
    path: str, base: str, earlier: str, later: str, merge_lines: MergeLines
) -> str | None:
    """Keep what both sides add, the earlier first. Return None for a true conflict."""
    eol = "\r\n" if "\r\n" in earlier else "\n"
    texts = [t + eol if t and not t.endswith("\n") else t for t in (base, earlier, later)]
    old, ours, theirs = (read_outline(path, text) for text in texts)
    if not (old and ours and theirs):
        return None
    try:
        merged = _Merger(merge_lines).merge_bodies(old, ours, theirs)
    except _ClashError:
        return None
    result = read_outline(path, merged)
    if not result or not _holds_both(old, ours, theirs, result):
        return None
    return merged if earlier.endswith("\n") or later.endswith("\n") else merged.removesuffix(eol)


def keeps_tests(path: str, base: str, earlier: str, later: str, merged: str) -> bool:
    """Check a merge of lines: it parses, and holds each side's new tests, whole and once."""
    old, ours, theirs, result = (read_outline(path, t) for t in (base, earlier, later, merged))
    if not (old and ours and theirs):
        return True
    return result is not None and _holds_both(old, ours, theirs, result, kinds=("test",))


def _holds_both(
    old: Body,
    ours: Body,
    theirs: Body,
    result: Body,
    kinds: tuple[str, ...] = ("test", "row", "helper", "import"),
) -> bool:
    before, first, second, after = (
        {tuple(p.name for p in chain): chain[-1] for chain in walk(body) if chain[-1].kind in kinds}
        for body in (old, ours, theirs, result)
    )
    known = first.keys() | second.keys()
    if any(re.search(r" #\d+$", key[-1]) for key in after.keys() - known):
        return False
    for side in (first, second):
        for key, part in side.items():
            if key in before or part.kind == "import":
                continue
            # A side that renamed the suite has moved the other's test with it.
            found = [after[key]] if key in after else [p for k, p in after.items() if k not in side]
            if not any(p.name == part.name and _is_within(part, p) for p in found):
                return False
    return "import" not in kinds or not _binds_twice(ours, theirs)


def _is_within(part: Part, merged: Part) -> bool:
    return part.text.strip() in merged.text


def _binds_twice(ours: Body, theirs: Body) -> bool:
    """Each side imports one name from another place, so one would hide the other."""
    first, second = (
        {
            (chain[-1].name.split()[-1], chain[-2].name)
            for chain in walk(body)
            if len(chain) > 1 and chain[-2].kind == "import"
        }
        for body in (ours, theirs)
    )
    return bool({name for name, _ in first - second} & {name for name, _ in second - first})


class _Merger:
    def __init__(self, merge_lines: MergeLines) -> None:
        self._merge_lines = merge_lines

    def merge_bodies(self, old: Body, ours: Body, theirs: Body) -> str:
        if ours.separator != theirs.separator:
            raise _ClashError
        before, first, second = ({p.name: p for p in body.parts} for body in (old, ours, theirs))
        our_slots, their_slots = _list_additions(old, ours), _list_additions(old, theirs)
        names = []
        for anchor in (None, *before):
            if anchor in first and anchor in second:
                names.append(anchor)
            elif anchor is not None:
                kept = first.get(anchor) or second.get(anchor)
                if not kept or kept.text != before[anchor].text:
                    raise _ClashError
            names += _interleave(our_slots.get(anchor, []), their_slots.get(anchor, []))
        texts: list[str] = []
        for name in dict.fromkeys(names):
            part, other = first.get(name) or second[name], second.get(name) or first[name]
            was = before.get(name)
            gap = other.gap if was and was.gap == part.gap else part.gap
            if texts and not was:
                gap = _choose_gap(part, ours if name in first else theirs, ours, theirs)
            texts.append(gap + self._merge_parts(was, part, other))
        head = self._merge_texts(old.head, ours.head, theirs.head)
        tail = self._merge_texts(old.tail, ours.tail, theirs.tail)
        return head + ours.separator.join(texts) + tail

    def _merge_parts(self, old: Part | None, ours: Part, theirs: Part) -> str:
        texts = (old.text if old else "", ours.text, theirs.text)
        if len(set(texts)) == len(texts) and ours.body and theirs.body:
            if old and old.body:
                return self.merge_bodies(old.body, ours.body, theirs.body)
            if not old and ours.kind in ("suite", "import"):
                return self.merge_bodies(Body("", [], ""), ours.body, theirs.body)
        return self._merge_texts(*texts)

    def _merge_texts(self, old: str, ours: str, theirs: str) -> str:
        if theirs in (old, ours):
            return ours
        merged = theirs if ours == old else self._merge_lines(old, ours, theirs)
        if merged is None:
            raise _ClashError
        return merged


def _list_additions(old: Body, side: Body) -> dict[str | None, list[Part]]:
    """Map each old part to the new ones that follow it. None is the start."""
    places = {part.name: index for index, part in enumerate(old.parts)}
    slots: dict[str | None, list[Part]] = {}
    anchor = None
    for part in side.parts:
        if part.name not in places:
            slots.setdefault(anchor, []).append(part)
        elif anchor is not None and places[part.name] < places[anchor]:
            raise _ClashError
        else:
            anchor = part.name
    return slots


def _interleave(ours: list[Part], theirs: list[Part]) -> list[str]:
    """Theirs follow ours, but imports stay above tests, and entries above the next heading."""
    shared = {part.name for part in ours} & {part.name for part in theirs}
    if ours and theirs and any(p.kind == "code" and p.name not in shared for p in ours + theirs):
        raise _ClashError
    merged, start = list(ours), 0
    for index, part in enumerate(theirs):
        names = [p.name for p in merged]
        if part.name in shared:
            start = max(start, names.index(part.name) + 1)
            continue
        later = (names.index(p.name) for p in theirs[index:] if p.name in shared)
        stop = max(start, next(later, len(merged)))
        if part.kind in ("import", "entry"):
            stop = next((i for i in range(start, stop) if merged[i].kind != part.kind), stop)
        merged.insert(stop, part)
        start = stop + 1
    return [part.name for part in merged]


def _choose_gap(part: Part, own: Body, *sides: Body) -> str:
    """A part that stood first, or first of its kind, takes the space that others of it have."""
    index = own.parts.index(part)
    is_listed = part.kind in ("entry", "row", "import")
    if index and not (is_listed and part.kind != own.parts[index - 1].kind):
        return part.gap
    gaps = (
        below.gap
        for body in (own, *sides)
        for above, below in zip(body.parts, body.parts[1:], strict=False)
        if above.kind == below.kind == part.kind
    )
    blank = "\r\n" if part.text.endswith("\r\n") else "\n"
    return next(gaps, part.gap if index else "" if is_listed else blank)
