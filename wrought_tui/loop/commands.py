"""What kind of command a verifier is, going by its text."""

import re


def selects_tests(command: str) -> bool:
    """Such a verifier runs fewer tests as they begin to pass."""
    flags = r"\s--(?:lf|last-failed|sw|stepwise|testmon|onlyChanged|onlyFailures|changed)\b"
    return "--" in command and bool(re.search(flags, command))


def fails_fast(command: str) -> bool:
    """Most runners don't say that such a flag has cut the run short."""
    flags = r"\s--?(?:bail|fail-?fast)\b|unittest\b.*\s-f\b"
    return "-" in command and bool(re.search(flags, command))


def may_hide_output(command: str) -> bool:
    return bool(re.search(r"\|\||(?<![2&])>(?!&)|&>", command))


def names_checker(command: str) -> bool:
    """A checker counts as a program or a script, but not as part of a path or a test's name."""
    names = r"lint\b|\b(?:mypy|ruff|tsc|\w*pyright|flake8|clippy|biome|type-?check|shellcheck)\b"
    runner = r"(?<![\w:-])(?<!--with )(?:pytest|unittest|jest|vitest|mocha|rspec|nextest)(?!\S)"
    runner += r"|(?:\b(?:go|cargo|bun|deno|npm|pnpm|yarn|run) |\s--)test(?!\S)"
    # What follows a test runner selects tests, unless it turns on a plugin such as `--mypy`.
    arguments = rf"""(?:{runner})(?:"[^"]*"|'[^']*'|[^;&|\n])*"""
    rest = re.sub(arguments, lambda run: " ".join(re.findall(r" --\w+(?!\S)", run[0])), command)
    rest = re.sub(r"\bcd [^\s;&]+|[\w.@-]*/|\btest_\w+|[\w-]+[._](?:test|spec)\.\w+", " ", rest)
    return bool(re.search(rf"{names}|\bgo vet\b", rest))


def force_rerun(command: str) -> str:
    """Gradle skips tests that are up to date, and has no variable that forbids it."""
    gradle = r"(?m)((?:^|[;&|(])\s*(?:\w+=\S* +)*(?:[\w./-]*/)?gradlew?)(?= )"
    return command if "--rerun" in command else re.sub(gradle, r"\1 --rerun-tasks", command)


def names_test_runner(command: str) -> bool:
    names = r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|tox|nextest)\b|(?:\s|--)test(?![\w/.])"
    return bool(re.search(names, command))
