"""The lines on which any runner marks one test as passed, failed or skipped."""

from itertools import pairwise, takewhile

from wrought_tui.evidence.lines import Pattern, indent, join_paragraph
from wrought_tui.evidence.output.error_lines import drop_frames, find_error_lines, is_chatter
from wrought_tui.evidence.output.parsers import ParsedFailure
from wrought_tui.evidence.output.totals import is_totals

MOST_FAILURES = 2000
MOST_BODY = 200

_LEVEL = Pattern(r"^\[(?:info|error)\] ?")
_FAILED = Pattern(
    r"\s*+(?:(?:\(fail\)|[✘✖] \[fail\]:|=== FAIL: \S+|\[FAIL\]|\[-\]|[✗✘✖✕×⨯]) +(\S.*)"
    r"|(?:Test Case |- |\d\d:\d\d [-+~\d ]+: )?(\S.*?)"
    r"(?: \.\.\. FAILED| \*\*\* FAILED \*\*\*| \[E\]|(?<=') failed|:FAIL(?=:|$))"
    r"(?:: ?(.*)| \(.*\)\.?)?$)"
)
_SKIPPED = Pattern(
    r"\s*+(?:(?:\((?:skip|todo)\)|- \[(?:skip|todo)\]|=== SKIP: \S+|»|- +\d+(?= .* › )) +(\S.*)"
    r"|(?:Test Case |- )?(\S.*?)"
    r"(?: \.\.\. ignored| !!! [A-Z]+ !!!|(?<=') skipped| SKIPPED)(?: \(.*\))?\.?$)"
)
_PASSED = Pattern(
    r"\s*+(?:(?:\(pass\)|\[\+\]|[✓✔√](?: +\d+(?= .* › ))?) +(\S.*)"
    r"|(?:Test Case )?(\S.*?)(?: \.\.\. ok|(?<=') passed| PASSED|:PASS)(?: \(.*\))?\.?$)"
)
_PACKAGE = Pattern(r"[✓✖]  \S+(?: \(.*\))?$")
"""gotestsum marks whole packages, with two spaces."""
_TITLE = Pattern(r" *FAILED +\S+ > (.*\S)")
_BORDER = Pattern(r"Test (?:Case|Suite) '|\d\d:\d\d \+\d|=== [A-Z]| *[A-Z]{6,} *$| *[─-]+$")
_DECORATION = Pattern(
    r" [─━═]{3,}$| [(\[][\d.]+ ?(?:[mµn]?s|seconds)[)\]]$| => \S+:\d+:\d+$"
    r"|(?<! ) {2,}+[\d.]+m?s$| [\d.]+m?s \(\S+\|\S+\)$"
    r"|(?<=[a-z]):\d+:\d+(?= › )|^\S+\.\w+:\d+:(?=[a-zA-Z])"
)
_PLACE = Pattern(r"^\s*\S+\.\w+:\d+(?::\d+)?: (?:error: (?:-\[.*?\]|\S+) : )?")


def clean_name(name: str) -> str:
    """Return a test's name without its line number, its duration or a rule after it."""
    return _DECORATION.remove(name.strip()).strip()


def list_passed(lines: list[str]) -> list[str]:
    return list(filter(None, (_read_name(_PASSED, line) for line in lines)))


def list_skipped(lines: list[str]) -> list[str]:
    return list(filter(None, (_read_name(_SKIPPED, line) for line in lines)))


def read_marked_failures(lines: list[str]) -> list[ParsedFailure]:
    """Return each test that is marked as failed, with the reason from the lines around the mark."""
    lines = [_LEVEL.remove(line) for line in lines]
    marks = {n: name for n, line in enumerate(lines) if (name := _read_name(_FAILED, line))}
    marks = dict(list(marks.items())[:MOST_FAILURES])
    if not marks:
        return []
    titles = _find_titles(lines, marks)
    borders = [n for n, line in enumerate(lines) if n in marks or n in titles or _is_border(line)]
    gaps = list(pairwise([-1, *borders, len(lines)]))
    below = {start: lines[start + 1 : end][:MOST_BODY] for start, end in gaps}
    above = {end: lines[start + 1 : end][-MOST_BODY:] for start, end in gaps}
    nested = {number: _take_nested(lines[number], below[number]) for number in marks}
    reasons_come_first = not any(nested.values()) and bool(_pick_errors(above[min(marks)]))

    found: dict[str, list[str]] = {}
    for number, name in titles.items():
        found[name] = found.get(name) or drop_frames(below[number])
    for number, marked in marks.items():
        name = _shorten_to_title(marked, found)
        inline = [line[3] for line in _FAILED.matches([lines[number]]) if line[3]]
        around = above[number] if reasons_come_first else below[number]
        if not join_paragraph(found.get(name, [])):
            found[name] = inline or drop_frames(nested[number]) or _pick_errors(around)
    return [_build_failure(name, said) for name, said in found.items()]


def _read_name(mark: Pattern, line: str) -> str:
    found = mark.match(_LEVEL.remove(line))
    if not found or is_totals(line) or _PACKAGE.match(line):
        return ""
    name = clean_name(found[1] or found[2])
    return name[1:-1] if name[:1] == name[-1:] == "'" else name


def _find_titles(lines: list[str], marks: dict[int, str]) -> dict[int, str]:
    """Find the lines that name a failed test again, as the title of its details."""
    # A mark may have the start of the reason after the name.
    starts = {name[:end] for name in marks.values() for end, c in enumerate(name + " ") if c == " "}
    after_gaps = (n for n in range(min(marks) + 1, len(lines)) if not lines[n - 1].strip())
    titles = {n: name for n in after_gaps if (name := clean_name(lines[n])) in starts}
    labelled = {n: title[1] for n, title in enumerate(map(_TITLE.match, lines)) if title}
    return titles | {n: name for n, name in labelled.items() if name in starts}


def _shorten_to_title(name: str, titled: dict[str, list[str]]) -> str:
    start = name
    while start and start not in titled:
        start = start.rpartition(" ")[0]
    return start or name


def _is_border(line: str) -> bool:
    return any(mark.match(line) for mark in (_BORDER, _PASSED, _SKIPPED)) or is_totals(line)


def _take_nested(mark: str, below: list[str]) -> list[str]:
    nested = list(takewhile(lambda line: indent(line) > indent(mark) or not line.strip(), below))
    return nested if drop_frames(nested[:1]) and nested[0].strip() else []


def _pick_errors(lines: list[str]) -> list[str]:
    errors = find_error_lines([_PLACE.compiled.sub("error: ", line) for line in lines])
    return [line for error in errors for line in error.reason.split("\n")]


def _build_failure(name: str, said: list[str]) -> ParsedFailure:
    essence = join_paragraph(line for line in said if not is_chatter(line))
    return ParsedFailure(name, join_paragraph(said), essence=essence)
