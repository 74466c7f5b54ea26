"""Telling the lines that speak of a failure from the rest, in the output of any program."""

from collections.abc import Iterator

from wrought_tui.evidence.lines import indent, paragraph
from wrought_tui.evidence.parsers import ParsedFailure
from wrought_tui.evidence.pattern import Pattern

MOST_DETAIL = 40
"""Lines kept under one line of trouble."""

_TROUBLE = Pattern(
    r"(?i)(?<![\w/.-])(?:fail(?:s|ed|ures?|ing)?|errors?|fatal|panic\w*|abort(?:ed|ing)?|expected"
    r"|unexpected|want(?:ed)?|got|mismatch\w*|differs?|denied|refused|missing|invalid|cannot|can't"
    r"|could(?: not|n't)|unable to|not (?:ok|found|equal|match)|no such|undefined|unbound|wrong"
    r"|timed out|segmentation fault|killed|assert(?:ion)?|should (?:be|have)|broken|bad"
    r"|actual|difference)"
    r"(?![\w/-]|\.\w)"
    r"|(?-i:[a-z](?:Error|Exception)\b)|[✗✘✖✕×❌]"
)
_DIFF = Pattern(r"@@ .*|\d+(?:,\d+)?[acd]\d+(?:,\d+)?$")
_DIAGNOSTIC = Pattern(
    r"(?:\./)?([^\s:]+\.[a-z]\w{0,4}):(\d+)(?::\d+)?:? +(?!note|warning|in |\w*Warning)(\S.*)"
)
_VERDICT = Pattern(
    r"\s*+(?:\[ *FAIL(?:ED)? *\]:?|FAIL(?:ED)?:?|not ok(?: -)?|[✗✘✖✕❌](?: \[fail\]:)?)"
    r" +(\w[^:(]{0,120}?)(?:: | - | \(|$)"
    r"|\s*+(\w[^:]{0,120}?)(?::| ?\.{3,}+) *\[?FAIL(?:ED)?\b"
)
_PASSED = Pattern(r"(?i)[#\s]*+(?:[✓✔√✅]|\[? *+(?:pass(?:ed)?|ok|skip(?:ped)?) *[\]: ])")
_ROUTINE = Pattern(
    r"(?i)[#\s]*+(?:\[? *(?:info|debug|warn(?:ing)?|run) *[\]: ]"
    r"|(?:runn|test|check|start)ing\b|(?:started|finished) .*\d:\d\d:\d\d)"
    r"|.*(?:\b(?:ok|passed|pass|done)\]?(?: \([^()]*\))?$"
    r"|(?-i:\b(?:INFO|DEBUG|TRACE)\b)|\bwarning: )"
)
_ALARM = Pattern(
    r"FAIL|ERROR|FATAL|not ok|Error\b|[✗✘✖✕❌]|(?i:expected|\bgot\b|\bwant|failed\W*$)"
)
_TALLY = Pattern(
    r"(?i)(?<![\w.])\d+(?:/\d+| of \d+)? (?:\w+ )?(?:pass|fail|errors?\b|problem|test|check)"
    r"|\b(?:pass|fail)(?:ed|ures)?[:=] ?\d+(?:[,;]| +\w+[:=]|$)|^npm (?:ERR!|error)"
    r"|^g?make(?:\[\d+\])?: \*\*\* \["
)
_COMPARES = Pattern(r"(?i)expected|\bgot\b|\bwant")
_FRAME = Pattern(
    r"\s*+(?:at \S.*[\d)](?: \{)?$|(?:# |from )?\S+:\d+:in |File \".*\", line \d"
    r"|\.\.\. \d+ (?:more|trimmed)|[\w$./]+(?:\.<\w+>)?\([\w. ]+(?::\d+)?\)$|\[\.\.\.\]$"
    r"|(?:│ )?[^\s:]+\.\w+:\d+$|(?:> *)?\d* *\|(?: |$)|[\^~]+$|MethodSource |(?:---|\+\+\+) \S+\t"
    r"|=> +\d+: |(?<=   )\d+:(?: |$)|at:|\d+: .*[;{}] *$|› |duration_ms|---$|message: \|$)"
)
_DETAIL = Pattern(r"(?i)[-+<> \t]|(?:but|actual|received|found|left|right|output)\b")
_SHELL_TRACE = Pattern(r"\++ ")
_POSITION = Pattern(r"^\s*\d+:\d+\s|\[\d+/\d+\]|^\s*\d+\) ")


def troubles(lines: list[str]) -> Iterator[ParsedFailure]:
    """Each line that speaks of a failure, with the detail under it."""
    if not any(line.startswith(("- ", "@@")) for line in lines):  # in a diff, "+ " is no trace
        lines = [line for line in lines if not _SHELL_TRACE.match(line)]
    # A flood is mostly repeats, and each distinct line need be judged only once.
    suspects = set(filter(_is_trouble, set(lines)))
    end = 0
    for index, line in enumerate(lines):
        if index < end or line not in suspects:
            continue
        end = index + 1
        for following in range(end, min(len(lines), end + MOST_DETAIL)):
            if _is_detail(lines[following], line):
                end = following + 1
            elif lines[following].strip() or following > end:  # one blank line may come between
                break
        yield _problem(line, without_frames(lines[index + 1 : end]))


def is_chatter(line: str) -> bool:
    """A line about a pass, or a routine message."""
    return bool(_PASSED.match(line) or (_ROUTINE.match(line) and not _ALARM.search(line)))


def without_frames(lines: list[str]) -> list[str]:
    """Without stack frames and source listings, which move with every edit."""
    return [line for line in lines if not _FRAME.match(line)]


def _is_trouble(line: str) -> bool:
    if _DIFF.match(line) or _DIAGNOSTIC.match(line):
        return not is_chatter(line)
    if not _TROUBLE.search(line) or is_chatter(line) or _FRAME.match(line):
        return False
    # A tally changes when a passing test is added.
    is_tally = _TALLY.search(line) and not _COMPARES.search(line)
    return not is_tally and not _SHELL_TRACE.match(line)


def _is_detail(line: str, trouble: str) -> bool:
    if _DIFF.match(trouble):
        return line.startswith((" ", "+", "-", "<", ">"))
    if indent(line) <= indent(trouble):
        line = line.lstrip()
    return bool(_DETAIL.match(line)) and bool(line.strip()) and not is_chatter(line)


def _problem(line: str, detail: list[str]) -> ParsedFailure:
    if _DIFF.match(line):
        changes = paragraph(change for change in detail if not change.startswith(" "))
        return ParsedFailure("", paragraph([line, *detail]), essence=changes)
    name = place = ""
    if diagnostic := _DIAGNOSTIC.match(line):
        name, place, line = diagnostic[1], f"{diagnostic[1]}:{diagnostic[2]}", diagnostic[3]
    elif verdict := _VERDICT.match(line):
        name = (verdict[1] or verdict[2]).strip()
    said = [line, *detail]
    return ParsedFailure(
        name, paragraph(said), place, essence=paragraph(map(_POSITION.remove, said))
    )
