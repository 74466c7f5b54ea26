"""A few thousand characters on what failed and why."""

from collections.abc import Sequence

from wrought_tui.evidence.output.parsers import ParsedFailure
from wrought_tui.text import clip, one_line

LIMIT = 3500
SMALLEST_SHARE = 130
"""Leaves room for a name and the start of a reason."""


def build_excerpt(failures: Sequence[ParsedFailure], closing: str) -> str:
    """Give every failure a fair share of the excerpt, so that a long one can't hide the others."""
    closing = clip(closing, LIMIT // 4)
    room = LIMIT - len(closing) - len("\n\n… and 1000000 more")
    entries = _select_entries(failures, room)
    shares = _divide_room([len(entry) + 2 for entry in entries], room)
    parts = [_shorten(entry, share - 2) for entry, share in zip(entries, shares, strict=True)]
    if len(failures) > len(entries):
        parts.append(f"… and {len(failures) - len(entries)} more")
    return "\n\n".join(filter(None, [*parts, closing]))


def _select_entries(failures: Sequence[ParsedFailure], room: int) -> list[str]:
    # When not all fit, each distinct reason is shown before any is repeated.
    firsts = {problem.reason: problem for problem in reversed(failures)}
    ranked = sorted(failures, key=lambda problem: firsts[problem.reason] is not problem)
    entries = []
    for problem in ranked:
        entry = _format_entry(problem)
        room -= min(len(entry), SMALLEST_SHARE) + 2
        if room < 0:
            break
        entries.append(entry)
    return entries


def _format_entry(problem: ParsedFailure) -> str:
    if problem.place.startswith(problem.name):
        heading = problem.place
    else:
        heading = f"{problem.name} ({problem.place})" if problem.place else problem.name
    body = "\n".join(filter(None, [clip(problem.reason, LIMIT), problem.context[:LIMIT]]))
    lines = [line if len(line) <= 400 else f"{line[:399]}…" for line in body.split("\n")]
    return "\n  ".join(filter(None, [one_line(heading), *lines]))


def _divide_room(needs: list[int], room: int) -> list[int]:
    """Divide the room equally, and give what the short entries leave to the long ones."""
    shares = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        shares[index] = min(needs[index], room // (len(needs) - served))
        room -= shares[index]
    return shares


def _shorten(entry: str, limit: int) -> str:
    if len(entry) <= limit:
        return entry
    if limit > 600:
        return clip(entry, limit)
    heading, newline, body = entry.partition("\n")
    if body and len(heading) > limit // 2:
        # The reason matters more than the place or the start of a long name.
        heading = heading.rpartition(" (")[0] or heading
        if len(heading) > limit // 2:
            heading = f"…{heading[-(limit // 2) :]}"
    entry = heading + newline + body
    return entry if len(entry) <= limit else f"{entry[: limit - 1]}…"
