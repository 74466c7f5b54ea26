"""What the JavaScript runners have in common."""

from wrought_tui.evidence.lines import paragraph, until
from wrought_tui.evidence.parsers import ParsedFailure
from wrought_tui.evidence.pattern import Pattern

_STACK = Pattern(r"\s*+(?:at|❯) .*(?::\d+:\d+|<anonymous>|\(index \d+\)|native)\)?(?: \{)?$")
_MESSAGE_END = Pattern(rf"{_STACK.source}|\s*(?:> *)?\d+ ?\|(?: |$)| +Cause:$")
_PLACE = Pattern(r"[\s(](?:file://)?([^\s()]+:\d+):\d+\)?(?: \{)?$")
_SOURCE = Pattern(r"\s*> +\d+ \| *(.*)")
_GENERATED = Pattern(r"[\d\"'`\\\[{$%]")
_SHORTEST_TERM = 4


def thrown(name: str, body: list[str]) -> ParsedFailure:
    """An error's message, which ends where the source lines or the stack begin."""
    frames = (_PLACE.search(line) for line in body if _STACK.match(line))
    places = (frame[1] for frame in frames if frame)
    place = next((p for p in places if "node_modules" not in p and not p.startswith("node:")), "")
    source = next((f"> {line[1]}" for line in _SOURCE.matches(body)), "")
    return ParsedFailure(name, paragraph(until(body, _MESSAGE_END)), place, source)


def title_term(name: str) -> str | None:
    """The test's own title, unless it looks built from parameters or may be escaped in source."""
    title = name.rpartition(" › ")[2].rpartition(" > ")[2]
    return title if len(title) >= _SHORTEST_TERM and not _GENERATED.search(title) else None
