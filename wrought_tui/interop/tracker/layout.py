"""The parts of a tracker, found leniently, since models write them."""

import re
from typing import NamedTuple

from wrought_tui.text import strip_controls

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FINDING = re.compile(r"[*_`]*(F\d+)(?!\w|\.\d)", re.IGNORECASE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_RULER = re.compile(r"[\s|:]*+-[\s|:-]*+")


class Table(NamedTuple):
    columns: list[str]
    """The lower-case titles, one for each piece that `split_cells` returns."""
    rows: range


def split_cells(line: str) -> list[str]:
    """Split a row, keeping the padding and the empty ends, so that "|" joins it up again."""
    return _CELL_BORDER.split(line)


def normalize(text: str) -> str:
    """Return the text in lower case, without emphasis or extra spaces."""
    return " ".join(re.sub(r"[*_`]", "", text).lower().split())


def split_finding_ids(finding_id: str) -> list[str]:
    return list(dict.fromkeys(part.strip().upper() for part in finding_id.split("+")))


class TrackerLayout:
    def __init__(self, text: str) -> None:
        pieces = re.split(r"(\r\n?|\n)", text)
        self.lines: list[str] = pieces[::2]
        self.endings: list[str] = [*pieces[1::2], ""]
        self.prose = _blank_code_blocks(self.lines)
        self.sections = _find_sections(self.prose)
        self.tables = _find_tables(self.prose)

    def find_table(self, *titles: str, within: range | None = None) -> Table | None:
        """Return the first table that has all these columns."""
        for table in self.tables:
            placed = within is None or table.rows.start - 1 in within
            if placed and all(title in table.columns for title in titles):
                return table
        return None

    def find(self, pattern: str, within: range) -> tuple[int, re.Match[str]] | None:
        for number in within:
            if match := re.match(pattern, self.prose[number], re.IGNORECASE):
                return number, match
        return None


def _blank_code_blocks(lines: list[str]) -> list[str]:
    prose = []
    fence = ""
    for line in lines:
        mark = re.match(r"\s*+(`{3,}+(?!.*`)|~{3,})", line)
        prose.append("" if fence or mark else line)
        if mark and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
    return prose


def _find_sections(lines: list[str]) -> dict[str, range]:
    """Return each finding's lines, which run to the next heading of its level or above."""
    sections: dict[str, range] = {}
    current, level = "", 0
    for number, line in enumerate(lines):
        if not (heading := _HEADING.match(strip_controls(line))):
            continue
        finding = _FINDING.match(heading[2])
        if current and len(heading[1]) <= level:
            sections[current] = range(sections[current].start, number)
            current = ""
        if finding and not current and finding[1].upper() not in sections:
            current, level = finding[1].upper(), len(heading[1])
            sections[current] = range(number, len(lines))
    return sections


def _find_tables(lines: list[str]) -> list[Table]:
    tables = []
    number = 1
    while number < len(lines):
        end = number + 1
        if "|" in lines[number] and "|" in lines[number - 1] and _RULER.fullmatch(lines[number]):
            while end < len(lines) and "|" in lines[end]:
                end += 1
            columns = [normalize(cell) for cell in split_cells(lines[number - 1])]
            tables.append(Table(columns, range(number + 1, end)))
        number = end
    return tables
