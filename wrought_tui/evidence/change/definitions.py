"""Where tests are defined, in a diff or in a source file."""

import re
from collections.abc import Iterable

from wrought_tui.loop.compare import drop_file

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
    name = re.sub(r" #\d+$", "", name)  # The number of a namesake.
    if " > " in name or " › " in name:
        return re.split(" [>›] ", name)
    name = drop_file(name)
    plain = name.partition("[")[0]
    return plain.split("::")[1:] or [name, *(re.split(r"[./]", plain) if " " not in plain else ())]


def find_title(name: str) -> str:
    """Return the part of a test's name that its definition holds."""
    parts = _split_name(name)
    is_go_subtest = len(parts) > 2 and parts[1].startswith("Test") and "/" in name
    return parts[1] if is_go_subtest else parts[-1]


def cut_out_tests(source: str, titles: set[str]) -> str:
    """Return the definitions of these tests, each with the decorators above it."""
    starts = list(re.finditer(_DEFINITION, source))
    bodies = []
    for index, start in enumerate(starts):
        if "".join(start.groups("")) in titles:
            later = (m.start() for m in starts[index + 1 :] if "test" in m[0].lower() or not m[1])
            above = source.rfind("\n\n", 0, start.start()) + 1
            decorators = source[above : start.start()] if start[1] else ""
            body = source[start.end() : next(later, len(source))]
            bodies.append(decorators + body.partition("\n@")[0])
    return "\n".join(bodies)


def find_removed_tests(diff: str) -> list[str]:
    """Return the titles of the tests that a diff removes, whether or not they ever failed."""
    removed = "\n".join(line[1:] for line in diff.split("\n") if line.startswith("-"))
    titles = (
        "".join(found.groups(""))
        for found in re.finditer(_DEFINITION, removed)
        if not found[1]
        or found[1].lower().startswith("test")
        or re.search(r"(?:#\[[\w:]*test\]|@Test)[\s\w]*$", removed[: found.start()][-80:])
    )
    added = _find_definitions(diff, "+")
    return list(dict.fromkeys(title for title in titles if title not in added))
