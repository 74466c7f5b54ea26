"""Reads task lists and reports, and finds every mistake before anything is launched."""

import difflib
import math
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from wrought_tui.config import parse_toml
from wrought_tui.errors import UserError
from wrought_tui.git.command import repository_top
from wrought_tui.loop.fields import MAX_ITERATIONS, MAX_REPEATS
from wrought_tui.loop.presets import PRESETS
from wrought_tui.sandbox.allow import read_lists_allow
from wrought_tui.system.files import decode, read_limited
from wrought_tui.task.spec import NAME_PATTERN, Allow, TaskSpec
from wrought_tui.text import join_names, one_line

MAX_TASKS = 500
MAX_FILE_BYTES = 1_000_000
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
    **dict.fromkeys(("prompt", "report", "verifier", "regression", "setup", "teardown"), _TEXT),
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


def read_task_files(
    project: Path, paths: Iterable[Path], defaults: dict[str, Any]
) -> list[TaskSpec]:
    specs: dict[str, tuple[Path, TaskSpec]] = {}
    for path in dict.fromkeys(paths):
        for spec in _read_file(project, path, defaults):
            # On macOS, names that differ only in case would share a branch and a folder.
            if earlier := specs.get(spec.name.lower()):
                raise UserError(f"{path}: task {spec.name} is also in {earlier[0]}. Rename one.")
            specs[spec.name.lower()] = path, spec
    if len(specs) > MAX_TASKS:
        raise UserError(f"{path} brings the tasks to over {MAX_TASKS}. Run them in parts.")
    return [spec for _, spec in specs.values()]


def select_tasks(specs: list[TaskSpec], names: Iterable[str]) -> list[TaskSpec]:
    wanted, known = set(names), [spec.name for spec in specs]
    if unknown := sorted(wanted.difference(known)):
        raise UserError(
            f"There is no task {one_line(unknown[0])}. Choose from {join_names(known, 20)}."
        )
    return [spec for spec in specs if spec.name in wanted or not wanted]


def _read_file(project: Path, path: Path, defaults: dict[str, Any]) -> list[TaskSpec]:
    if path.suffix.lower() in (".md", ".markdown"):
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", path.stem)[:60].strip("-_")
        return [
            _build_spec(
                project, path, name or path.stem, defaults | {"report": str(path.absolute())}
            )
        ]
    document = parse_toml(_read_text(path), path)
    tasks = document.pop("tasks", None)
    if not (isinstance(tasks, dict) and tasks):
        raise UserError(
            f"{path} has no tasks. Begin each with a line such as [tasks.vat-rounding]."
        )
    _check_keys(document, f"{path}")
    defaults = _widen(project, defaults, document, f"{path}")
    specs = []
    for name, own in tasks.items():
        where = f"{path}: task {one_line(name, 80)}"
        if not isinstance(own, dict):
            raise UserError(f"{where} is no table. Put its keys under a line [tasks.NAME].")
        _check_keys(own, where)
        specs.append(_build_spec(project, path, name, _widen(project, defaults, own, where)))
    return specs


def _widen(
    project: Path, outer: dict[str, Any], inner: dict[str, Any], where: str
) -> dict[str, Any]:
    """An inner key replaces the outer one, but `allow` adds to it."""
    allow = read_lists_allow(inner.get("allow", {}), where, repository_top(project) or project)
    return outer | inner | {"allow": outer.get("allow", Allow()).add(allow)}


def _read_text(path: Path) -> str:
    data = read_limited(path)
    if data is None:
        raise UserError(f"{path} does not exist. Check the path.")
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{path} is larger than 1 MB. Split it.")
    return decode(data, path)


def _check_keys(table: dict[str, Any], where: str) -> None:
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


def _build_spec(project: Path, path: Path, name: str, given: dict[str, Any]) -> TaskSpec:
    where = f"{path}: task {one_line(name, 80)}"
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError(
            f"{where}: the name can't be a branch's. Use up to 60 letters, digits, - and _, "
            "beginning with a letter or a digit."
        )
    fields = {key: v.strip() if isinstance(v, str) else v for key, v in given.items()}
    prompt, report = fields.get("prompt"), fields.get("report")
    preset = PRESETS[
        fields.get("preset") or ("rca-fix" if report else "debug" if prompt else "test-fix")
    ]
    if prompt and report:
        raise UserError(f"{where} has both `prompt` and `report`. Keep one.")
    if preset.documents and not report:
        raise UserError(f'{where}: {preset.name} needs its {preset.subject}. Add report = "PATH".')
    if report and not preset.documents:
        raise UserError(f"{where}: {preset.name} takes a `prompt`, not a `report`. Change one.")
    if preset.subject and not (prompt or report):
        raise UserError(f'{where}: {preset.name} needs a {preset.subject}. Add prompt = "...".')
    fields["derive_regression"] = "regression" not in fields
    if not preset.grading.runs_commands:
        fields |= {"verifier": "", "regression": "", "derive_regression": False}
    elif not fields.get("verifier"):
        raise UserError(
            f'{where} has no `verifier`. Give the command that runs its tests, as verifier = "..." '
            "in a list or with --verifier."
        )
    if report:
        fields |= _read_report(project, path, report, f"{preset.documents}/{name}.md", where)
    if isinstance(fields.get("tests"), str):
        fields["tests"] = [fields["tests"]]
    source = os.path.relpath(path.resolve(), project)
    source = one_line(str(path.resolve()) if source.startswith("..") else source, 1000)
    return TaskSpec.model_validate(fields | {"name": name, "source": source, "preset": preset.name})


def _read_report(
    project: Path, path: Path, report: str, fallback: str, where: str
) -> dict[str, str]:
    """A report that the user names may lie anywhere. One that a list names stays in the project."""
    is_the_file = report == str(path.absolute())
    places = [Path(os.path.realpath(folder / report)) for folder in (project, path.parent)]
    found = next(filter(os.path.isfile, places), None)
    if found is None:
        raise UserError(
            f"{where}: `report` names {one_line(report)}, which is no file. Correct it."
        )
    inside = found.is_relative_to(project) and ".git" not in found.relative_to(project).parts
    if not (inside or is_the_file):
        raise UserError(f"{where}: `report` leads outside {project}. Copy it into the project.")
    if not (text := _read_text(found)).strip():
        raise UserError(f"{where}: {found} is empty. Describe the problem in it.")
    return {"report": str(found.relative_to(project)) if inside else fallback, "report_text": text}
