"""The runs of pytest in an output, apart from what their tests printed."""

from wrought_tui.evidence.lines import Pattern

_OUTCOMES = "passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|rerun|subtests?"
RESULT = Pattern(
    rf"(?:=+ )?((?:no tests ran|\d+ (?:{_OUTCOMES})\b[\w ,]*?|(?:\d|no)[\d/]*+ tests? collected.*?)"
    r" in [\d.]+(?:s| seconds)(?: \([\d:]+\))?)(?: =+)?$"
)
SECTION = Pattern(
    r"=+ (test session starts|FAILURES|ERRORS|PASSES|XFAILURES|XPASSES|short test summary info"
    r"|warnings summary|rerun test summary info) =+$"
)
DOTS = Pattern(r"(?:\S+\.py )?([.sxXFERu,-]+) *\[ *(\d+)%\]$")
_TRACEBACKS = ("FAILURES", "ERRORS", "PASSES", "XFAILURES", "XPASSES")


def split_sessions(lines: list[str]) -> tuple[list[list[str]], list[str]]:
    """Return the lines of each run, and the lines that may be another tool's.

    A test may itself run a tool, pytest included. What pytest captured of that is in neither.
    """
    sessions: list[list[str]] = [[]]
    rest = []
    title = ""
    has_header = nested = False
    quoted = _find_quoted_results(lines)
    for index, line in enumerate(lines):
        if nested:
            nested = not RESULT.match(line)
            continue
        if line.startswith("=") and (section := SECTION.match(line)):
            nested = title in _TRACEBACKS and section[1] == "test session starts"
            if nested:
                continue
            title = section[1]
            has_header |= title == "test session starts"
        closes = bool(RESULT.match(line))
        # Only -q, which prints no header, leaves the rule off the closing line.
        if closes and has_header and not line.startswith("="):
            continue
        if closes and title in _TRACEBACKS and index in quoted:
            continue
        sessions[-1].append(line)
        if title not in _TRACEBACKS:
            rest.append(line)
        if closes:
            sessions.append([])
            title, has_header = "", False
    if not title and not DOTS.matches(sessions[-1]):
        sessions.pop()
    return sessions, rest


def _find_quoted_results(lines: list[str]) -> set[int]:
    """Return the closing lines after which the same run goes on: a test may have printed them."""
    quoted: set[int] = set()
    pending: list[int] = []
    for index, line in enumerate(lines):
        if "test session starts" in line or line.endswith("%]"):
            pending = []
        elif line.startswith("=") and SECTION.match(line):
            quoted.update(pending)
            pending = []
        elif " in " in line and RESULT.match(line):
            quoted.update(pending)
            pending = [index]
    return quoted
