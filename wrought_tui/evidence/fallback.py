"""Reading output that no known runner wrote.

Failures are taken from the headings in `dialects`. Without any, they are the lines that speak of
trouble, with the detail under each. Without those, all that is left is how the output ends.
"""

from collections import Counter

from wrought_tui.evidence.dialects import HEADINGS, TOTALS
from wrought_tui.evidence.lines import blocks, indent, paragraph
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.report import Problem, Report

WINDOW = 150_000
"""Characters read at each end. These expressions are too slow for all of a huge log."""
MOST_DETAIL = 12

_TROUBLE = Pattern(
    r"(?i)(?<![\w/.-])(?:fail(?:s|ed|ure|ing)?|errors?|fatal|panic\w*|abort(?:ed|ing)?|expected"
    r"|unexpected|want(?:ed)?|mismatch\w*|differs?|denied|refused|missing|invalid|cannot|can't"
    r"|could(?: not|n't)|unable to|not (?:ok|found|equal|match)|no such|undefined|unbound|wrong"
    r"|timed out|segmentation fault|killed|assert(?:ion)?)(?![\w/-]|\.\w)"
    r"|(?-i:[a-z](?:Error|Exception)\b)|[✗✘✖✕❌]|^(?:@@ |\d+(?:,\d+)?[acd]\d+(?:,\d+)?$)"
)
_DIAGNOSTIC = Pattern(r"(?:\./)?([^\s:]+\.\w{1,5}):(\d+)(?::\d+)?:? +(?!note|warning|in )(\S.*)")
_HARMLESS = Pattern(
    r"(?i)\s*(?:[✓✔√✅]|ok\b|\[? *(?:pass(?:ed)?|ok|info|debug|warn(?:ing)?|skip\w*|run) *[\]: ]|\+ )"
    r"|.*(?:\b(?:ok|passed|pass)\]?$|\b(?:INFO|DEBUG|TRACE)\b|\bwarning: )"
)
_TALLY = Pattern(
    r"(?i)(?<![\d.])\d+ (?:\w+ )?(?:pass\w*|fail\w*|errors?|problems?|tests?|checks?)\b"
    r"|\b(?:pass\w*|fail\w*|errors)[:=] ?\d+\b|^npm (?:ERR!|error)|^g?make(?:\[\d+\])?: "
)
_FRAME = Pattern(
    r"\s*(?:at \S.*(?:\d|\))(?: \{)?$|at <Jasmine>|(?:# |from )?\S+:\d+:in |File \".*\", line \d"
    r"|\.\.\. \d+ (?:more|trimmed)|[\w$./]+(?:\.<\w+>)?\([\w. ]+(?::\d+)?\)$|\[\.\.\.\]$|\S+:\d+$"
    r"|(?:> *)?\d* +\|(?: |$)|[\^~]+$|MethodSource |(?:---|\+\+\+) \S+\t|stack:|at:|duration_ms)"
)
_DETAIL = Pattern(r"(?i)[-+<> ]|(?:but|got|actual|received|found|left|right|output)\b")
_COMPARES = Pattern(r"(?i)expected|\bgot\b|\bwant")
_POSITION = Pattern(r"^\s*\d+:\d+\s|^@@ .*|^\d+(?:,\d+)?[acd]\d+(?:,\d+)?$|\[\d+/\d+\]|^\s*\d+\) ")
_LOGGED = Pattern(r"[#\s\[]*(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d|[#\s\[]*(?:INFO|DEBUG)\b")
_MOCHA_PATH = Pattern(r" {7,}\S")
_TAP_PLAN = Pattern(r"1\.\.\d+$")
_TAP_POINT = Pattern(r"(ok|not ok) \d+ ?(?:- )?(.*?)(?: # ((?i:skip|todo)).*)?$")
_NOTHING_RAN = Pattern(r"No tests were found!!!|No tests executed!|No specs found")


def read_counts(text: str) -> Report | None:
    """The totals, if they are stated in a form that leaves no doubt."""
    text = _window(text)
    for totals in TOTALS:
        if totals.clue in text and (found := totals.line.matches(text.split("\n"))):
            counts: Counter[str] = Counter()
            for line in found:
                counts.update({key: int(n) for key, n in line.groupdict().items() if n})
            failed, skipped = counts["failed"] + counts["errors"], counts["skipped"]
            passed = counts["passed"] or max(counts["total"] - failed - skipped, 0)
            closing = ", ".join(line[0].strip() for line in found[-3:])
            # A failing hook counts as a failed test in some runners, and a load error as none.
            ran = None if "outside of examples" in closing or '" hook' in text else passed + failed
            return Report((), (), (), passed, failed, skipped, ran, closing)
    if "\n1.." in text:
        return _tap_counts(text.split("\n"))
    if "\nNo " in text and (nothing := _NOTHING_RAN.search(text)):
        return Report((), (), (), 0, 0, 0, 0, nothing[0])
    return None


def read_problems(text: str) -> list[Problem]:
    if not text.strip():
        return []
    text = _window(text)
    lines = text.split("\n")
    return _headed(text, lines) or _troubles(lines)


def ending(text: str, exit_code: int | None) -> Problem:
    """All that is left to go by when no line speaks of a failure."""
    last_lines = text[-4000:].strip().splitlines()[-20:]
    telling = sorted({line for line in last_lines if not _HARMLESS.match(line)})
    return Problem("", "\n".join([f"exit {exit_code or 1}", *telling]))


def _window(text: str) -> str:
    return text if len(text) <= 2 * WINDOW else f"{text[:WINDOW]}\n{text[-WINDOW:]}"


def _tap_counts(lines: list[str]) -> Report | None:
    points = _TAP_POINT.matches(lines)
    planned = [int(plan[0][3:12]) for plan in _TAP_PLAN.matches(lines)]
    if not planned or sum(planned) != len(points):
        return None
    skipped = [point[2] for point in points if point[3]]
    passed = [point[2] for point in points if not point[3] and point[1] == "ok"]
    ran = len(points) - len(skipped)
    return Report((), passed, skipped, len(passed), ran - len(passed), len(skipped), ran)


def _headed(text: str, lines: list[str]) -> list[Problem]:
    if "Failures:" in lines and "\nPending:" in text:
        lines = lines[lines.index("Failures:") :]  # RSpec numbers its pending examples too
    for heading in HEADINGS:
        if heading.clue not in text:
            continue
        problems = []
        for line, body in blocks(lines, heading.line, heading.end):
            if line[0].startswith("[ RUN") and f"[  FAILED  ] {line['name']}" not in text:
                continue
            name, body = (
                _full_name(line["name"], body)
                if heading.clue == " failing"
                else (line["name"], body)
            )
            said = [line.groupdict().get("reason") or "", *_without_frames(body)]
            essence = [part for part in said if _TROUBLE.search(part) or not _LOGGED.match(part)]
            problems.append(Problem(name.strip(), paragraph(said), essence=paragraph(essence)))
        if problems:
            return problems
    return []


def _full_name(outermost: str, body: list[str]) -> tuple[str, list[str]]:
    """Mocha indents one suite to a line, and ends the test's title with a colon."""
    parts = [outermost]
    for line in body:
        if parts[-1].endswith(":") or not _MOCHA_PATH.match(line):
            break
        parts.append(line.strip())
    return " ".join(parts).removesuffix(":"), body[len(parts) - 1 :]


def _without_frames(lines: list[str]) -> list[str]:
    return [line for line in lines if not _FRAME.match(line)]


def _troubles(lines: list[str]) -> list[Problem]:
    problems = []
    index = 0
    while index < len(lines):
        line = lines[index]
        index += 1
        diagnostic = _DIAGNOSTIC.match(line)
        if not (diagnostic or _TROUBLE.search(line)) or _HARMLESS.match(line) or _FRAME.match(line):
            continue
        if not diagnostic and _TALLY.search(line) and not _COMPARES.search(line):
            continue
        start = index
        while index < min(len(lines), start + MOST_DETAIL) and _is_detail(lines[index], line):
            index += 1
        said = [diagnostic[3] if diagnostic else line, *_without_frames(lines[start:index])]
        essence = paragraph(map(_POSITION.remove, said))
        name, place = (diagnostic[1], ":".join(diagnostic.group(1, 2))) if diagnostic else ("", "")
        problems.append(Problem(name, paragraph(said), place, essence=essence))
    return problems


def _is_detail(line: str, trouble: str) -> bool:
    if line.startswith(" ") and indent(line) <= indent(trouble):
        line = line.lstrip()
    return bool(_DETAIL.match(line)) and (line.startswith("+") or not _HARMLESS.match(line))
