"""The reason in one pytest traceback, and the part of it that -q, -v and -vv leave alone."""

from wrought_tui.evidence.lines import paragraph, python_exception, until
from wrought_tui.evidence.pattern import Pattern
from wrought_tui.evidence.report import Problem

_MARKED = Pattern(r"E(?: |$)")
_PLACE = Pattern(r"([^\s:]+:\d+):(?: in \S+| \w*)?$")
_COMPARISON = Pattern(r"assert (.+?) (==|!=|not in|in|<=|>=|<|>) (.+)")
_BARE = Pattern(r"assert (?:not )?(?:False|True|None)$")
_VERBOSE_ONLY = Pattern(r"\s*(?:Full diff:|Use -v to|\.\.\.Full output truncated)")
_DIFFERENCE = Pattern(
    r"At index \d+ diff|(?:Left|Right) contains|\{.*\} != \{|Obtained:|Expected:|\w+: .* != "
)
_DOCTEST = Pattern(r"Expected|UNEXPECTED EXCEPTION")
_ADVICE = Pattern(r"\s*(?:Use -v to get|Omitting \d+ identical)")
_SHORT_OPERAND = 30


def explained(name: str, body: list[str]) -> Problem:
    marked = _last_marked_run(body)
    if marked:
        places = [found[1] for found in _PLACE.matches(body)]
        own = [place for place in places if "/lib/python" not in place]
        place = (own or places or [""])[-1]
        source = next((line[1:].strip() for line in body if line.startswith(">")), "")
        reason = paragraph(line[1:] for line in marked)
        if reason.lstrip().startswith('File "'):
            reason, place, source = python_exception(reason.split("\n"))
    else:
        start = next((index for index, line in enumerate(body) if _DOCTEST.match(line)), 0)
        reason, place, source = python_exception(until(body[start:], _PLACE))
    lines = [line for line in reason.split("\n") if not _ADVICE.match(line)]
    return Problem(name, "\n".join(lines), place, source and f"> {source}", _essence(lines))


def _last_marked_run(body: list[str]) -> list[str]:
    """With chained exceptions, the last is the one that failed the test."""
    run: list[str] = []
    previous = False
    for line in body:
        marked = bool(_MARKED.match(line))
        if marked and not previous:
            run = []
        if marked:
            run.append(line)
        previous = marked
    return run


def _essence(lines: list[str]) -> str:
    lines = [line.strip().removeprefix("AssertionError: ") for line in until(lines, _VERBOSE_ONLY)]
    start = next((i for i, line in enumerate(lines) if line.startswith("assert ")), None)
    if start is None:
        return "\n".join(lines)
    message, assertion, details = lines[:start], lines[start], lines[start + 1 :]
    if _BARE.match(assertion):
        return "\n".join([*message, assertion, *(line[:100] for line in details[:1])])
    comparison = _COMPARISON.match(assertion)
    if not comparison:
        return "\n".join([*message, assertion[:100]])
    left, operator, right = comparison.groups()
    operands = [_abridged(left), _abridged(right)]
    if operands == [left, right] and "..." not in assertion:
        return "\n".join([*message, assertion])
    return "\n".join([*message, f" {operator} ".join(operands), *_first_difference(details)])


def _abridged(operand: str) -> str:
    """No more of a value than pytest shows at its tersest."""
    most_commas = 3 if operand.startswith("{") and ": " in operand else 5
    if (
        len(operand) <= _SHORT_OPERAND
        and "..." not in operand
        and operand.count(",") <= most_commas
    ):
        return operand
    if operand.startswith(("'", '"')) and "/" not in operand[:3]:
        return f"{operand[:13]}...{operand[-14:]}"
    # A dict may be printed sorted or not, and a set in any order.
    return "{..." if operand.startswith("{") else f"{operand[:13].partition('/')[0]}..."


def _first_difference(details: list[str]) -> list[str]:
    if differences := [line[:60] for line in details if _DIFFERENCE.match(line)]:
        return sorted(differences)[:3]
    if any(line.startswith("Extra items") for line in details):
        return sorted(line for line in details[:6] if not line.startswith("+ "))
    changes = [line for line in details if line[:2] in ("- ", "+ ") and line[:3] != "+  "]
    expected = next((line[2:] for line in changes if line[0] == "-"), "")
    actual = next((line[2:] for line in changes if line[0] == "+"), "")
    # Without -v, pytest drops what two long texts have in common at either end.
    pairs = enumerate(zip(expected, actual, strict=False))
    same = next((i for i, (a, b) in pairs if a != b), min(len(expected), len(actual)))
    return [expected[same : same + 10], actual[same : same + 10]]
