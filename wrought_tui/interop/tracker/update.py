"""The edits to a tracker's text when a loop has passed."""

import re
from typing import NamedTuple

from wrought_tui.interop.tracker.layout import Table, TrackerLayout, normalize, split_cells

STAGE = "Implementing"
STATUS = "In Progress"
_EARLIER = (
    *("open", "in progress", "investigating", "designing"),
    *("rca complete", "blueprint ready", "planned", "implementing"),
)
_LATER = ("reviewed", "resolved", "verified")


class UnknownLayout(Exception):
    """A part is missing, or says something that we would have to guess at."""


class TrackerRow(NamedTuple):
    """The values for the new rows."""

    time: str
    capsule: str
    link: str
    """The capsule's path relative to the tracker's folder, if it lies in the project."""
    ascii_only: bool
    remark: str = ""


class _Value(NamedTuple):
    line: int
    start: int
    end: int
    wanted: str


def mark_implementing(text: str, ids: list[str], entry: TrackerRow) -> str:
    updated = text
    for finding in ids:
        updated = _advance(TrackerLayout(updated), finding, entry)
    if updated == text:
        return text
    layout = TrackerLayout(updated)
    date = r"(\d[\d/.-]*(?:[ T]\d[\d:.]*(?:Z|[+-][\d:]+| ?(?-i:[A-Z]{2,4})\b)?)?|[^|]*?(?=\s*$))"
    if found := layout.find(_build_label_pattern("Last Updated") + date, range(len(layout.lines))):
        _set(layout, _Value(found[0], *found[1].span(1), entry.time))
    return _join_lines(layout)


def _advance(layout: TrackerLayout, finding: str, entry: TrackerRow) -> str:
    section = layout.sections.get(finding)
    if section is None:
        raise UnknownLayout
    values = [*_locate_overview_cells(layout, finding), *_locate_fields(layout, section)]
    present = [normalize(layout.lines[value.line][value.start : value.end]) for value in values]
    if any(word in _LATER for word in present):
        return _join_lines(layout)
    lifecycle = layout.find_table("stage", "timestamp", "artifact", within=section)
    changelog = layout.find_table("date", "action")
    if not lifecycle or not changelog or any(word not in _EARLIER for word in present):
        raise UnknownLayout

    for value in sorted(values, reverse=True):  # from the right, so that positions hold
        _set(layout, value)
    if task := layout.find(rf"\s*+[-*+]\s+\[( )\]\s+[*_`]*{finding}\.4\b", section):
        _set(layout, _Value(task[0], *task[1].span(1), "x"))

    artifact = f"[Capsule]({entry.link})" if entry.link else entry.capsule
    if not any(artifact in layout.lines[row] for row in lifecycle.rows):
        plain = entry.ascii_only or any("stage ->" in line for line in layout.lines)
        action = f"{finding} stage {'->' if plain else '→'} {STAGE}.{entry.remark}"
        action += f" Capsule: {entry.capsule}"
        row = {"stage": STAGE, "timestamp": entry.time, "artifact": artifact}
        row |= {"date": entry.time, "action": action.replace("|", r"\|")}
        for table in sorted((lifecycle, changelog), key=lambda table: -table.rows.stop):
            _append(layout, table, row, "-" if entry.ascii_only else "—")
    return _join_lines(layout)


def _locate_overview_cells(layout: TrackerLayout, finding: str) -> list[_Value]:
    for table in layout.tables:
        if "status" not in table.columns or "stage" not in table.columns:
            continue
        for number in table.rows:
            row = split_cells(layout.lines[number])
            first = normalize(row[0]) or normalize("".join(row[1:2]))
            if len(row) == len(table.columns) and re.match(rf"\[?{finding.lower()}(?:\]|$)", first):
                return [
                    _locate_cell(row, number, table.columns.index(title), wanted)
                    for title, wanted in (("status", STATUS), ("stage", STAGE))
                ]
    raise UnknownLayout


def _locate_cell(row: list[str], line: int, column: int, wanted: str) -> _Value:
    offset = sum(len(cell) + 1 for cell in row[:column])
    words = re.search(r"[^\s*_`](?:.*[^\s*_`])?", row[column])
    if not words:
        raise UnknownLayout
    return _Value(line, offset + words.start(), offset + words.end(), wanted)


def _locate_fields(layout: TrackerLayout, section: range) -> list[_Value]:
    values = []
    for name, wanted in (("Status", STATUS), ("Stage", STAGE)):
        found = layout.find(_build_label_pattern(name) + r"([a-z]+(?:\s+[a-z]+)*)", section)
        if not found:
            raise UnknownLayout
        values.append(_Value(found[0], *found[1].span(1), wanted))
    return values


def _build_label_pattern(name: str) -> str:
    return rf"[\s*_+-]*+{name.replace(' ', '.')}[\s*_]*+:[\s*_`]*+"


def _set(layout: TrackerLayout, value: _Value) -> None:
    line = layout.lines[value.line]
    if normalize(line[value.start : value.end]) != normalize(value.wanted):
        layout.lines[value.line] = line[: value.start] + value.wanted + line[value.end :]


def _append(layout: TrackerLayout, table: Table, row: dict[str, str], nothing: str) -> None:
    line = "|".join(f" {row.get(title, nothing)} " if title else "" for title in table.columns)
    last = table.rows.stop - 1
    indent = re.split(r"\S", layout.lines[last], maxsplit=1)[0]
    layout.lines.insert(last + 1, indent + line.strip())
    # Inserted before the last row's ending, so that a file with no final newline gains none.
    layout.endings.insert(last, layout.endings[last] or layout.endings[last - 1])


def _join_lines(layout: TrackerLayout) -> str:
    return "".join(line + ending for line, ending in zip(layout.lines, layout.endings, strict=True))
