"""What the checkers have in common."""

from collections import Counter

from wrought_tui.evidence.parsers import ParsedFailure, ParsedOutput
from wrought_tui.text import strip_controls


def diagnostic(file: str, line: object, message: str, detail: str = "") -> ParsedFailure:
    # Text that came as JSON has not been made plain yet.
    file = strip_controls(file).removeprefix("./")
    return ParsedFailure(
        file, strip_controls(message).strip(), f"{file}:{line}" if line else file, detail
    )


def checked(diagnostics: list[ParsedFailure], result_line: str) -> ParsedOutput:
    """Line numbers are noise, so repeats of a message are numbered: fixing one is progress."""
    seen: Counter[tuple[str, str]] = Counter()
    problems = []
    for found in diagnostics:
        seen[found.name, found.reason] += 1
        problems.append(found._replace(essence=f"{seen[found.name, found.reason]} {found.reason}"))
    return ParsedOutput(problems, failed=len(problems), result_line=result_line)
