"""The lines that report a failure, in the output of any program."""

from collections.abc import Iterator

from wrought_tui.evidence.lines import Pattern, indent, join_paragraph
from wrought_tui.evidence.output.parsers import ParsedFailure

MOST_DETAIL = 40
"""At most this many lines of detail are kept under one error line."""

_ERROR_WORDS = Pattern(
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
_FILE_TITLE = Pattern(r"(?:\./)?(\S*\w\.[a-z]\w{0,5})$")
_UNDER_FILE = Pattern(r" +(?:\S+:)?(\d+):\d+ +(?:- )?(?:error:?|✖) +(\S.*)")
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
    r"|(?:package:\S+|\S+\.dart)(?: \d+:\d+)?  +\S+$"
    r"|=> +\d+: |(?<=   )\d+:(?: |$)|at:|\d+: .*[;{}] *$|› |duration_ms|---$|message: \|$)"
)
_DETAIL = Pattern(r"(?i)[-+<> \t]|(?:but|actual|received|found|left|right|output)\b")
_POSITION_FIRST = Pattern(r" +(?:\S+:)?\d+:\d+ ")
_SHELL_TRACE = Pattern(r"\++ ")
_POSITION = Pattern(r"^\s*\d+:\d+\s|\[\d+/\d+\]|^\s*\d+\) ")


def find_error_lines(lines: list[str]) -> Iterator[ParsedFailure]:
    """Yield each line that reports a failure, with the detail under it."""
    if not any(line.startswith(("- ", "@@")) for line in lines):  # in a diff, "+ " is no trace
        lines = [line for line in lines if not _SHELL_TRACE.match(line)]
    # A flood is mostly repeats, and each distinct line need be judged only once.
    suspects = set(filter(_is_error_line, set(lines)))
    end = 0
    file = ""
    for index, line in enumerate(lines):
        if not line.startswith(" "):
            file = title[1] if (title := _FILE_TITLE.match(line)) else ""
        if index < end or line not in suspects:
            continue
        end = index + 1
        for following in range(end, min(len(lines), end + MOST_DETAIL)):
            if file and _POSITION_FIRST.match(lines[following]):
                break
            if _is_detail(lines[following], line):
                end = following + 1
            elif lines[following].strip() or following > end:  # one blank line may come between
                break
        yield _build_failure(line, drop_frames(lines[index + 1 : end]), file)


def is_chatter(line: str) -> bool:
    """Return whether the line reports a passing test or is a routine message."""
    return bool(_PASSED.match(line) or (_ROUTINE.match(line) and not _ALARM.search(line)))


def drop_frames(lines: list[str]) -> list[str]:
    """Drop stack frames and source listings, which move with every edit."""
    return [line for line in lines if not _FRAME.match(line)]


def _is_error_line(line: str) -> bool:
    if _UNDER_FILE.match(line):
        return True
    if _DIFF.match(line) or _DIAGNOSTIC.match(line):
        return not is_chatter(line)
    if not _ERROR_WORDS.search(line) or is_chatter(line) or _FRAME.match(line):
        return False
    # A tally changes when a passing test is added.
    is_tally = _TALLY.search(line) and not _COMPARES.search(line)
    return not is_tally and not _SHELL_TRACE.match(line)


def _is_detail(line: str, error_line: str) -> bool:
    if _DIFF.match(error_line):
        return line.startswith((" ", "+", "-", "<", ">"))
    if indent(line) <= indent(error_line):
        line = line.lstrip()
    return bool(_DETAIL.match(line)) and bool(line.strip()) and not is_chatter(line)


def _build_failure(line: str, detail: list[str], file: str) -> ParsedFailure:
    if _DIFF.match(line):
        changes = join_paragraph(change for change in detail if not change.startswith(" "))
        return ParsedFailure("", join_paragraph([line, *detail]), essence=changes)
    name = place = ""
    if file and (listed := _UNDER_FILE.match(line)):
        name, place, line = file, f"{file}:{listed[1]}", " ".join(listed[2].split())
    elif diagnostic := _DIAGNOSTIC.match(line):
        name, place, line = diagnostic[1], f"{diagnostic[1]}:{diagnostic[2]}", diagnostic[3]
    elif verdict := _VERDICT.match(line):
        name = (verdict[1] or verdict[2]).strip()
    said = [line, *detail]
    essence = join_paragraph(map(_POSITION.remove, said))
    return ParsedFailure(
        name, join_paragraph(said), place, essence=essence, is_diagnostic=bool(place)
    )
