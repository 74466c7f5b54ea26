"""Names that tell failures apart, so that a known one excuses no other."""

from collections import Counter
from collections.abc import Iterable

from wrought_tui.evidence.output.parsers import ParsedFailure
from wrought_tui.evidence.output.signature import remove_noise
from wrought_tui.text import one_line

_LONGEST_MESSAGE = 160


def name_failure(failure: ParsedFailure) -> str:
    """A checker's error is its file and its message, less what an edit elsewhere moves."""
    if not failure.is_diagnostic:
        return failure.name
    message = remove_noise(failure.reason.partition("\n")[0])
    return f"{failure.name}: {one_line(message, _LONGEST_MESSAGE)}"


def number_namesakes(names: Iterable[str]) -> list[str]:
    """Return `a`, `a #2`, `a #3`, for where the runner says nothing that tells them apart."""
    seen: Counter[str] = Counter()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(f"{name} #{seen[name]}" if name and seen[name] > 1 else name)
    return numbered
