"""Changes which tests a verifier runs, and keeps the rest of its text."""

import re
from collections.abc import Callable, Sequence

from wrought_tui.evidence.selection.calls import Call, find_calls
from wrought_tui.evidence.selection.choosing import choose_files, choose_tests, shorten_name
from wrought_tui.evidence.selection.runners import JEST, NODE, NPM, VITEST
from wrought_tui.evidence.selection.unloaded import skip_unloaded_files
from wrought_tui.evidence.selection.widening import is_whole, widen_call
from wrought_tui.loop.chains import split_chain
from wrought_tui.loop.commands import names_checker


def name_runner(command: str) -> str:
    """Return the first known runner, as its reader names it, or "". A script is "npm test"."""
    return next((call.runner.name for call in find_calls(command)), "")


def widen(
    command: str,
    is_folder: Callable[[str], bool],
    is_file: Callable[[str], bool] = lambda _: False,
) -> str:
    """Return the command without the names of files and tests, or "" if it has none.

    Options that stop at a failure go too. `is_file` tells unittest's packages from plain folders.
    """
    calls = find_calls(command)
    return _replace_steps(command, {c.position: widen_call(c, is_folder, is_file) for c in calls})


def runs_whole_suite(command: str) -> bool:
    return any(map(is_whole, find_calls(command)))


def skip_unloaded(command: str, runner: str, output: str) -> str:
    """Return the command without what cut this run of it short, or "" if that is unknown."""
    calls = find_calls(command)
    return _replace_steps(
        command, {call.position: skip_unloaded_files(call, runner, output) for call in calls}
    )


def _replace_steps(command: str, new_steps: dict[int, str]) -> str:
    if not any(new_steps.values()):
        return ""
    text, seen, start = "", set(), 0
    folders = {call.position: call.folder for call in find_calls(command)}
    for position, step in enumerate(split_chain(command) or []):
        found = command.index(step, start)
        new = new_steps.get(position) or step
        # `pytest a.py && pytest b.py` needs the suite once.
        if position not in folders or (folders[position], new) not in seen:
            text += command[start:found] + new
        seen.add((folders.get(position), new))
        start = found + len(step)
    return text + command[start:]


def select_tests(command: str, names: Sequence[str], runner: str = "") -> str:
    """Return a command that runs these tests and few others, or "" if one can't be asked for.

    `runner` is that of the report which gave the names.
    """
    printed = runner.split("+") if runner else []
    steps: dict[int, str] = {}
    places: dict[str, set[tuple[str, str]]] = {}
    claimed: set[str] = set()
    for call in find_calls(command):
        kind = call.runner.name
        if call.runner is NPM:
            kind = next((r.name for r in (JEST, VITEST, NODE) if r.name in printed), "")
        asked = {name: short for name in names if (short := shorten_name(name, kind))}
        if not asked or (printed and kind not in printed):
            continue
        step = choose_tests(call, kind, list(dict.fromkeys(asked.values())))
        if kind not in places:
            steps[call.position] = step
        places.setdefault(kind, set()).add((call.folder, step))
        claimed.update(asked)
    # Nothing says which of two different calls of one runner a test belongs to.
    is_clear = claimed == set(names) and all(len(found) == 1 for found in places.values())
    return _join(command, steps) if is_clear else ""


def select_files(command: str, paths: Sequence[str]) -> str:
    """Return a command that runs these test files, given from the project's root, or ""."""
    for call in find_calls(command):
        if paths and _can_run(call, paths) and (step := choose_files(call, paths)):
            return _join(command, {call.position: step})
    return ""


def _can_run(call: Call, paths: Sequence[str]) -> bool:
    endings = {
        "pytest": "py",
        "unittest": "py",
        "go test": "go",
        "cargo test": "rs",
        "nextest": "rs",
    }
    ending = endings.get(call.runner.name, "[cm]?[jt]sx?")
    return all(re.search(rf"\.{ending}$", path) for path in paths)


def _join(command: str, chosen: dict[int, str]) -> str:
    """Keep the earlier steps that the tests may need, such as `cd` or a build."""
    steps = (split_chain(command) or [])[: max(chosen, default=-1) + 1]
    other_tests = {call.position for call in find_calls(command)}
    return " && ".join(
        chosen.get(position, step)
        for position, step in enumerate(steps)
        if position in chosen
        or not (position in other_tests or (names_checker(step) and "tsc" not in step))
    )
