"""The reason in a pytest traceback, and the part of it that verbosity leaves alone."""

from itertools import groupby

from wrought_tui.evidence.lines import Pattern, join_paragraph, read_python_exception, until
from wrought_tui.evidence.output.parsers import ParsedFailure
from wrought_tui.evidence.output.signature import remove_noise

_MARKED = Pattern(r"E(?: |$)")
_PLACE = Pattern(r"([^\s:]+:\d+):(?: in \S+| \w*)?$")
_COMPARISON = Pattern(r"assert (.+?) (==|!=|not in|in|<=|>=|<|>) (.+)")
_BARE = Pattern(r"assert (?:not )?(?:False|True|None)$")
_FULL_DIFF = Pattern(r"\s*(?:Full diff:|\.\.\.$)")
_TRUNCATED = Pattern(r"\.\.\.Full output truncated")
_WHERE = Pattern(r"\+  +(?:where|and) ")
_DIFFERENCE = Pattern(
    r"At index \d+ diff|(?:Left|Right) contains|Obtained:|Expected:|\w+: .* != |\d+ +\| "
)
_UNORDERED = Pattern(r"Differing items:|Extra items in|(?:Left|Right) contains \d+ more items?:$")
_DOCTEST = Pattern(r"Expected(?::| nothing)$|UNEXPECTED EXCEPTION")
_ASIDE = Pattern(r"\s*(?:Use -v to get|Omitting \d+ identical|\[gw\d+\] )")
_CONTAINERS = ("[", "(", "{", "frozenset(", "deque(", "array(")
_SHORT_OPERAND = 30
_LONG_OPERAND = 200
"""pytest cuts a value much later when it has no explanation to put under the comparison."""
_LINES_SHOWN = 8
"""pytest shows at least this many lines of an explanation before it cuts it."""


def read_traceback(name: str, body: list[str]) -> ParsedFailure:
    marked = _find_last_error(body)
    if marked:
        places = [found[1] for found in _PLACE.matches(body)]
        own = [place for place in places if "/lib/python" not in place]
        place = (own or places or [""])[-1]
        source = next((line[1:].strip() for line in body if line.startswith(">")), "")
        source = "" if source.startswith("available fixtures") else source
        reason = join_paragraph(line[1:] for line in marked)
        if reason.lstrip().startswith('File "'):
            reason, place, source = read_python_exception(reason.split("\n"))
    else:
        start = next((index for index, line in enumerate(body) if _DOCTEST.match(line)), 0)
        reason, place, source = read_python_exception(until(body[start:], _PLACE))
    lines = [line for line in reason.split("\n") if not _ASIDE.match(line)]
    return ParsedFailure(
        name, "\n".join(lines), place, source and f"> {source}", _extract_essence(lines)
    )


def _find_last_error(body: list[str]) -> list[str]:
    """Return the last run of `E` lines. Of chained exceptions, the last failed the test."""
    runs = groupby(body, key=lambda line: bool(_MARKED.match(line)))
    return next(reversed([list(run) for marked, run in runs if marked]), [])


def _extract_essence(lines: list[str]) -> str:
    has_diff = bool(_FULL_DIFF.matches(lines))
    lines = [line.strip().removeprefix("AssertionError: ") for line in until(lines, _FULL_DIFF)]
    start = next((i for i, line in enumerate(lines) if line.startswith("assert ")), None)
    if start is None:
        return "\n".join(lines)
    message, assertion, details = lines[:start], lines[start], lines[start + 1 :]
    if _BARE.match(assertion):
        return "\n".join([*message, assertion, *map(_clean_start, details[:2])])
    comparison = _COMPARISON.match(assertion)
    if not comparison:
        return "\n".join([*message, _clean_start(assertion)])
    left, operator, right = comparison.groups()
    longest = _SHORT_OPERAND if has_diff or until(details, _WHERE) else _LONG_OPERAND
    operands = [_abridge(left, longest), _abridge(right, longest)]
    if operands == [left, right] and "..." not in assertion:
        return "\n".join([*message, assertion])
    return "\n".join([*message, f" {operator} ".join(operands), *_read_differences(details)])


def _abridge(operand: str, longest: int) -> str:
    """Cut a value down to what pytest shows of it at the lowest verbosity."""
    most_commas = 3 if operand.startswith("{") and ": " in operand else 5
    crowded = operand.startswith(_CONTAINERS) and operand.count(",") > most_commas
    if len(operand) <= longest and "..." not in operand and not crowded:
        return operand
    if operand.startswith(("'", '"')) and "/" not in operand[:3]:
        return f"{operand[:13]}...{operand[-14:]}"
    # A dict may be printed sorted or not, and a set in any order.
    return "{..." if operand.startswith("{") else f"{operand[:13].partition('/')[0]}..."


def _read_differences(details: list[str]) -> list[str]:
    """Return what pytest's explanation says about two values that are too long to show."""
    details = until(details, _WHERE)
    shown = until(details, _TRUNCATED)
    if start := next((i + 1 for i, line in enumerate(shown) if _UNORDERED.match(line)), 0):
        # These come in hash order, so of a list that is cut each run shows another part.
        items = shown[start - 1 :]
        whole = len(shown) == len(details) and len(items) <= _LINES_SHOWN
        return sorted(map(_summarize, items)) if whole else items[:1]
    if differences := [_summarize(line) for line in shown if _DIFFERENCE.match(line)]:
        if "Differing attributes:" not in shown:
            return differences[:3]
        # Of two records, only the list of these and the values of the first escape the cut.
        return [*shown[shown.index("Differing attributes:") :][:2], differences[0]]
    expected = " ".join(line[2:] for line in shown if line.startswith("- "))
    actual = " ".join(line[2:] for line in shown if line.startswith("+ "))
    # Without -v, pytest drops what two long texts have in common at either end.
    return _trim_common_ends(expected, actual)


def _summarize(line: str) -> str:
    """Shorten a line, but keep the part where two long values differ."""
    line = line.removesuffix("...")  # marks the last line before a cut
    left, unequal, right = line.partition(" != ")
    if not unequal or len(line) <= 100:
        return _clean_start(line)
    label, _, value = left.partition(": ")
    if not left.startswith("{"):  # an item of a dict has its key on both sides
        left = value
    return " ".join([_clean_start(label), *_trim_common_ends(left, right)])


def _trim_common_ends(expected: str, actual: str) -> list[str]:
    expected, actual = remove_noise(expected[:2000]), remove_noise(actual[:2000])
    for _ in ("start", "end"):
        pairs = enumerate(zip(expected, actual, strict=False))
        same = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(actual)))
        expected, actual = expected[same:][::-1], actual[same:][::-1]
    return [expected[:100], actual[:100]]


def _clean_start(line: str) -> str:
    return remove_noise(line[:300])[:100]
