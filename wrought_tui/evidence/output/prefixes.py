"""What wrappers such as turbo and docker compose put before each line.

Bare output has lines of the same shapes, so a prefix counts only if a tool's output is behind it.
"""

from collections import defaultdict
from collections.abc import Callable

from wrought_tui.evidence.lines import Pattern

MOST_LAYERS = 3
MOST_LABELS = 200

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_TIME = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}"
_PREFIX = Pattern(
    r"(?!\[?(?i:info|debug|warn|warning|error|note|help|ok|pass|fail|failed)\b[\]: ]|test result:)"
    r"(?:"
    rf"(?P<time>(?:[^\t]++\t[^\t]++\t\ufeff?)?(?:{_TIME}(?: \d\d[OE])?|\[{_TIME}\]))"  # CI
    r"|(?P<column>[A-Za-z][\w.-]*+) ++\|"  # docker compose, foreman
    r"|(?P<bracket>\[[\w@][\w@/:. -]*+\]):?"  # concurrently, yarn, kubectl
    r"|(?P<step>#\d++) \d+\.\d+"  # docker build
    r"|(?P<task>[\w@.][\w@/.-]*+(?:[: ][a-z][\w-]*+(?::[a-z][\w-]*+)*+)?):"  # turbo, pnpm, lerna
    r")(?: |$)"
)

Check = Callable[[str], bool]


def split_streams(
    text: str, is_known: Check, has_totals: Check, layers: int = MOST_LAYERS
) -> list[str]:
    """Return the wrapper's own lines, and then the lines of each program that it ran."""
    if not layers:
        return [text]
    lines = text.split("\n")
    numbers: dict[tuple[str, str], list[int]] = defaultdict(list)
    bare: dict[int, str] = {}
    for number, prefix in enumerate(map(_PREFIX.compiled.match, lines)):
        if prefix and (shape := prefix.lastgroup):
            numbers[shape, "" if shape == "time" else prefix[shape]].append(number)
            bare[number] = prefix.string[prefix.end() :]

    busiest = sorted(numbers, key=lambda label: -len(numbers[label]))[:MOST_LABELS]
    streams = {
        label: split_streams(
            _join([bare[number] for number in numbers[label]]), is_known, has_totals, layers - 1
        )
        for label in busiest
        if len(numbers[label]) > 1
    }
    proven = [label for label, parts in streams.items() if len(parts) > 1 or is_known(parts[0])]
    if not proven:
        return [text]

    shapes = {shape for shape, _ in proven}
    labels = sorted(label for label in streams if label[0] in shapes)
    taken = {number for label in labels for number in numbers[label]}
    own = [number for number in range(len(lines)) if number not in taken]
    start = min(numbers[label][0] for label in proven)
    if has_totals(_join([lines[number] for number in own if number > start])):
        return [text]  # A test printed the prefixed lines, and its runner's totals follow.
    return [_join([lines[number] for number in own]), *(p for k in labels for p in streams[k])]


def _join(lines: list[str]) -> str:
    return "\n".join(["", *lines, ""])
