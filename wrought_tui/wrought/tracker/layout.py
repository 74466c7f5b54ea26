"""Finding the parts of a Findings Tracker, as ranges of lines. Models write them: be lenient."""

import re
from typing import NamedTuple

from wrought_tui.text import strip_controls

_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_FINDING = re.compile(r"[*_`]*(F\d+)(?!\w|\.\d)", re.IGNORECASE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_RULER = re.compile(r"[\s|:]*+-[\s|:-]*+")


class Table(NamedTuple):
    columns: list[str]
    """Lower-case titles, one for each piece that `cells` gives."""
    rows: range


def cells(line: str) -> list[str]:
    """With the padding and the empty ends, so that joining them by "|" gives the line back."""
    return _CELL_BORDER.split(line)


def bare(text: str) -> str:
    """In lower case, without emphasis or extra spaces."""
    return " ".join(re.sub(r"[*_`\ufeff]", "", text).lower().split())


def finding_ids(finding_id: str) -> list[str]:
    return list(dict.fromkeys(part.strip().upper() for part in finding_id.split("+")))


class Layout:
    def __init__(self, text: str) -> None:
        pieces = re.split(r"(\r\n?|\n)", text)
        self.lines: list[str] = pieces[::2]
        self.endings: list[str] = [*pieces[1::2], ""]
        self.prose = _without_code_blocks(self.lines)
        self.sections = _sections(self.prose)
        self.tables = _tables(self.prose)

    def table(self, *titles: str, within: range | None = None) -> Table | None:
        """The first table that has all these columns."""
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


def _without_code_blocks(lines: list[str]) -> list[str]:
    prose = []
    fence = ""
    for line in lines:
        mark = re.match(r"\s*+(`{3,}+(?!.*`)|~{3,})", line)
        prose.append("" if fence or mark else line)
        if mark and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
    return prose


def _sections(lines: list[str]) -> dict[str, range]:
    """Each finding's lines, up to the next finding or heading of its level."""
    sections: dict[str, range] = {}
    current, level = "", 0
    for number, line in enumerate(lines):
        if not (heading := _HEADING.match(strip_controls(line).lstrip("\ufeff"))):
            continue
        finding = _FINDING.match(heading[2])
        if current and len(heading[1]) <= level:
            sections[current] = range(sections[current].start, number)
            current = ""
        if finding and not current and finding[1].upper() not in sections:
            current, level = finding[1].upper(), len(heading[1])
            sections[current] = range(number, len(lines))
    return sections


def _tables(lines: list[str]) -> list[Table]:
    tables = []
    number = 1
    while number < len(lines):
        end = number + 1
        if "|" in lines[number] and "|" in lines[number - 1] and _RULER.fullmatch(lines[number]):
            while end < len(lines) and "|" in lines[end]:
                end += 1
            tables.append(
                Table([bare(cell) for cell in cells(lines[number - 1])], range(number + 1, end))
            )
        number = end
    return tables
