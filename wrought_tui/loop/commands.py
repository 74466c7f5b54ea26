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
    names = (
        r"lint\b|\b(?:mypy|ruff|tsc|\w*pyright|flake8|clippy|go vet|biome|type-?check|shellcheck)\b"
    )
    return bool(re.search(names, command))


def names_test_runner(command: str) -> bool:
    names = r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|tox|nextest)\b|(?:\s|--)test(?![\w/.])"
    return bool(re.search(names, command))
