"""This module reads from a diff which tests were defined or removed."""

import re
from collections.abc import Iterable

_DEFINITION = (
    r"\b(?:def|fn|func|class|void)\s+(\w+)"
    r"""|\b(?:it|test|describe)\b[.\w]*[(\s]\s*(?:"([^"\n]+)"|'([^'\n]+)'|`([^`\n]+)`)"""
)


def find_missing_tests(
    diff: str, once_failing: Iterable[str], missing_before: Iterable[str]
) -> tuple[str, ...]:
    """Return the tests whose definition is gone. One that moved to another file is not."""
    added, removed = _find_definitions(diff, "+"), _find_definitions(diff, "-")
    gone = removed - added
    still_missing = {name for name in missing_before if added.isdisjoint(_split_name(name))}
    return tuple(
        name
        for name in once_failing
        if name in still_missing or (gone and not gone.isdisjoint(_split_name(name)))
    )


def _find_definitions(diff: str, sign: str) -> set[str]:
    lines = "\n".join(line[1:] for line in diff.split("\n") if line.startswith(sign))
    return {"".join(groups) for groups in re.findall(_DEFINITION, lines)}


def _split_name(name: str) -> list[str]:
    """A name joins its file, suites and test. A Go subtest and a unittest id join further."""
    if " > " in name or " › " in name:
        return re.split(" [>›] ", name)
    plain = name.partition("[")[0]
    return plain.split("::")[1:] or [name, *(re.split(r"[./]", plain) if " " not in plain else ())]
