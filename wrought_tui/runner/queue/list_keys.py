"""The keys of a task list, and what each may hold."""

import difflib
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from wrought_tui.errors import UserError
from wrought_tui.loop.fields import MAX_ITERATIONS, MAX_REPEATS
from wrought_tui.loop.presets import PRESETS
from wrought_tui.runner.queue.issues import parse_issue
from wrought_tui.text import one_line

_NOT_IN_A_LIST = ("acp", "agent", "agent_arg", "agent_args", "client", "model", "permissions")


class _Kind(NamedTuple):
    accepts: Callable[[Any], bool]
    wanted: str


def _is_text(value: object) -> bool:
    return isinstance(value, str) and "\0" not in value


def _count_up_to(most: int) -> _Kind:
    return _Kind(lambda n: type(n) is int and 1 <= n <= most, f"a whole number from 1 to {most}")


_TEXT = _Kind(_is_text, "text in quotes")
_SWITCH = _Kind(lambda value: isinstance(value, bool), "true or false, with no quotes")
_KEYS = {
    **dict.fromkeys(("prompt", "report", "instructions"), _TEXT),
    "issue": _Kind(lambda value: bool(parse_issue(value)), "an issue's number or address"),
    **dict.fromkeys(("verifier", "regression", "setup", "teardown"), _TEXT),
    "preset": _Kind(lambda name: name in tuple(PRESETS), f"one of {', '.join(PRESETS)}"),
    "max_iterations": _count_up_to(MAX_ITERATIONS),
    "timeout": _Kind(
        lambda n: type(n) in (int, float) and 0 < n < math.inf, "a number of seconds, such as 300"
    ),
    "repeat": _count_up_to(MAX_REPEATS),
    "tests": _Kind(
        lambda globs: all(map(_is_text, globs if isinstance(globs, list) else [globs])),
        'a list of globs, such as ["spec/**"]',
    ),
    "junit": _TEXT,
    **dict.fromkeys(("proof", "second_tests"), _SWITCH),
    "allow": _Kind(lambda value: isinstance(value, dict), "a table, such as { ports = [5432] }"),
}


def check_keys(table: dict[str, Any], where: str) -> None:
    for key, value in table.items():
        shown = one_line(key, 60)
        if key.replace("-", "_") in _NOT_IN_A_LIST:
            raise UserError(
                f"{where}: `{shown}` can't be set in a list. Give the agent, its model and its "
                "permissions on the command line, or in your config."
            )
        if key in ("confine", "unconfined"):
            raise UserError(
                f"{where}: `{key}` can't be set in a list. Widen confinement with `allow`, or "
                "turn it off with --unconfined or in your config."
            )
        if key not in _KEYS:
            close = difflib.get_close_matches(key.lower(), _KEYS, n=1)
            remedy = f"Did you mean `{close[0]}`?" if close else f"Use one of: {', '.join(_KEYS)}."
            if isinstance(value, dict):
                remedy = 'Write a task as [tasks.NAME], and a name with a dot as [tasks."a.b"].'
            raise UserError(f"{where}: unknown key `{shown}`. {remedy}")
        if not _KEYS[key].accepts(value):
            found = one_line(repr(value), 40)
            raise UserError(f"{where}: `{key}` is {found}. Make it {_KEYS[key].wanted}.")
