"""What the checkers have in common."""

from collections import Counter

from wrought_tui.evidence.report import Problem, Report
from wrought_tui.loop.text import plain


def diagnostic(file: str, line: object, message: str, detail: str = "") -> Problem:
    # Text that came as JSON has not been made plain yet.
    file = plain(file).removeprefix("./")
    return Problem(file, plain(message).strip(), f"{file}:{line}" if line else file, detail)


def checked(diagnostics: list[Problem], result_line: str) -> Report:
    """Line numbers are noise, so repeats of a message are numbered: fixing one is progress."""
    seen: Counter[tuple[str, str]] = Counter()
    problems = []
    for found in diagnostics:
        seen[found.name, found.reason] += 1
        problems.append(found._replace(essence=f"{seen[found.name, found.reason]} {found.reason}"))
    return Report(problems, failed=len(problems), result_line=result_line)
