"""Reading output that no known runner wrote."""

from wrought_tui.evidence.report import Problem, Report


def read_counts(text: str) -> Report | None:
    return None


def read_problems(text: str) -> list[Problem]:
    return []


def ending(text: str, exit_code: int | None) -> Problem:
    """All that is left to go by when no line speaks of a failure."""
    last_lines = text[-4000:].strip().split("\n")[-20:]
    return Problem("", "\n".join([f"exit {exit_code or 1}", *last_lines]))
