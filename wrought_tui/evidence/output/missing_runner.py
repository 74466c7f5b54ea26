"""A runner that is not there may exit 1, just as a failing test does."""

import re

from wrought_tui.text import one_line, strip_controls

_LONGEST_OUTPUT = 3000
_RUNNERS = "pytest|mypy|ruff|flake8|pylint|pyright|tox|nox|coverage|nose2?|black|hatch|behave"
_SIGNS = ("o module named", "script", "not found", "o rule to", "spawn", "o such", "npm ", "npx ")
_COMPLAINTS = (
    rf"\S*python[\d.]*: No module named '?(?:{_RUNNERS})'?$",
    r"(?:npm (?:error|ERR!) |error: )(?:Missing script|could not determine exec|Script not found)",
    r"npm (?:error|ERR!) (?:enoent .*package\.json|npx canceled due to missing packages)",
    r"\s*ERR_PNPM_(?:NO_SCRIPT|RECURSIVE_EXEC_FIRST_FAIL.*not found)",
    r"error Command \".*\" not found",
    r"error: (?:Failed to spawn: `|no such (?:sub)?command)",
    r"go: (?:go\.mod file not found|cannot find main module)",
    r"Command not found: \S+$",
    r"(?:pytest|__main__\.py|python -m pytest): error: unrecognized arguments",
    r"g?make: \*\*\* .*(?:Error 127|no makefile found\.  Stop\.)$",
    r"g?make: \*\*\* No rule to make target '[^'.]+'\.  Stop\.$",
    r"\s*ELIFECYCLE.* exit code 127",
)


def find_missing_runner(output: str, command: str) -> str:
    """Return the line in which a launcher says that it has nothing to run, or "".

    The output must be short, and the launcher in the command, since a test may print such a line.
    """
    if len(output) > _LONGEST_OUTPUT or not any(
        sign in output for sign in (*_SIGNS, "127", "module", "unrecognized")
    ):
        return ""
    if not re.search(
        r"python|pytest|\b(?:p?np[mx]|yarn|bunx?|uvx?|poetry|cargo|go|g?make)\b", command
    ):
        return ""
    lines = strip_controls(output).strip().split("\n")
    if any(re.search(r"Traceback|[Aa]ssert|\bFAIL", line) for line in lines):
        return ""
    return next((one_line(x, 160) for x in lines if any(re.match(c, x) for c in _COMPLAINTS)), "")
