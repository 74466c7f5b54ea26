"""Reads task lists and reports, and finds every mistake before anything is launched."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from wrought_tui.config import parse_toml
from wrought_tui.errors import UserError
from wrought_tui.git.command import repository_top
from wrought_tui.loop.presets import PRESETS, Preset
from wrought_tui.runner.queue.default_verifier import TestCommand, list_test_commands
from wrought_tui.runner.queue.issues import name_task, parse_issue
from wrought_tui.runner.queue.list_keys import check_keys
from wrought_tui.sandbox.allow import read_lists_allow
from wrought_tui.store.layout import digest
from wrought_tui.system.files import decode, read_limited
from wrought_tui.task.spec import NAME_PATTERN, Allow, Issue, TaskSpec
from wrought_tui.text import join_names, one_line

MAX_TASKS = 500
MAX_FILE_BYTES = 1_000_000
ISSUE_FLAG = "--issue"
Keys = dict[str, Any]


class TaskList:
    """The tasks of one `run`. Their issues are not yet fetched."""

    def __init__(
        self, project: Path, paths: Iterable[Path], defaults: Keys, issues: Sequence[str] = ()
    ) -> None:
        self._project = project
        self._specs: dict[str, TaskSpec] = {}
        self.default: TestCommand | None = None
        """The project's own test command, if a task has taken it."""
        tops = {p: self._read_file(p, defaults, bool(issues)) for p in dict.fromkeys(paths)}
        self._sources = set(map(self._name_source, tops))
        path, top = next(((p, top) for p, top in tops.items() if top), (None, defaults))
        shared = {key: value for key, value in top.items() if key not in ("report", "issue")}
        for issue in issues:
            if any(spec.issue and spec.issue.given == issue for spec in self._specs.values()):
                continue
            if (name := name_task(issue)) in self._specs:
                raise UserError(
                    f"{ISSUE_FLAG} {issue}: another task is named {name} too. Leave one out, or "
                    "give each a name of its own in a list."
                )
            self._add(path, name, shared | {"issue": issue})

    def has_dropped(self, spec: TaskSpec) -> bool:
        """One of these lists had the task, and no longer has it."""
        return spec.source in self._sources and spec.name.lower() not in self._specs

    def select(self, names: Iterable[str] = ()) -> list[TaskSpec]:
        wanted, known = set(names), [spec.name for spec in self._specs.values()]
        if unknown := sorted(wanted.difference(known)):
            raise UserError(
                f"There is no task {one_line(unknown[0])}. Choose from {join_names(known, 20)}."
            )
        return [spec for spec in self._specs.values() if spec.name in wanted or not wanted]

    def _read_file(self, path: Path, defaults: Keys, may_be_empty: bool) -> Keys:
        """Add the file's tasks. Return the keys at the top of a list, with their defaults."""
        if os.path.isdir(path):
            raise UserError(f"{path} is a folder. To run the reports in it, give {path}/*.md.")
        if path.suffix.lower() in (".md", ".markdown"):
            self._add(path, _name_report(path), defaults | {"report": str(path.absolute())})
            return {}
        document = parse_toml(_read_text(path), path)
        tasks = document.pop("tasks", {})
        if not (isinstance(tasks, dict) and (tasks or may_be_empty or "issue" in document)):
            raise UserError(
                f"{path} has no tasks. Begin each with a line such as [tasks.vat-rounding]."
            )
        top = self._join_keys(defaults, document, f"{path}")
        if "issue" in top and not tasks:
            tasks = {name_task(parse_issue(top["issue"])): {}}
        for name, own in tasks.items():
            where = f"{path}: task {one_line(name, 80)}"
            if not isinstance(own, dict):
                raise UserError(f"{where} is no table. Put its keys under a line [tasks.NAME].")
            self._add(path, name, self._join_keys(top, own, where))
        return top

    def _join_keys(self, outer: Keys, inner: Keys, where: str) -> Keys:
        """An inner key replaces the outer one, but `allow` adds to it."""
        check_keys(inner, where)
        checkout = self._checkout if "allow" in inner else self._project
        allow = read_lists_allow(inner.get("allow", {}), where, checkout)
        return outer | inner | {"allow": outer.get("allow", Allow()).add(allow)}

    @cached_property
    def _checkout(self) -> Path:
        return repository_top(self._project) or self._project

    def _add(self, path: Path | None, name: str, given: Keys) -> None:
        where = f"{path or ISSUE_FLAG}: task {one_line(name, 80)}"
        if not re.fullmatch(NAME_PATTERN, name):
            raise UserError(
                f"{where}: the name can't be a branch's. Use up to 60 letters, digits, - and _, "
                "beginning with a letter or a digit."
            )
        # On macOS, names that differ only in case would share a branch and a folder.
        if earlier := self._specs.get(name.lower()):
            raise UserError(f"{where} is also in {earlier.source}. Rename one.")
        if len(self._specs) == MAX_TASKS:
            raise UserError(f"{where} brings the tasks to over {MAX_TASKS}. Run them in parts.")
        fields = {key: v.strip() if isinstance(v, str) else v for key, v in given.items()}
        preset = _choose_preset(fields, where)
        fields["derive_regression"] = "regression" not in fields
        if not preset.grading.runs_commands:
            fields |= {"verifier": "", "regression": "", "derive_regression": False}
        elif not fields.get("verifier"):
            self.default = self.default or _choose_default(self._project, where)
            fields["verifier"] = self.default.verifier
            fields["verifier_derived"] = self.default.runs_to_end
            fields.setdefault("setup", self.default.setup)
        if path and (report := fields.get("report")):
            fallback = f"{preset.documents}/{name}.md"
            fields |= _read_report(self._project, path, report, fallback, where)
        if "issue" in fields:
            fields["issue"] = Issue(given=parse_issue(fields["issue"]))
        if isinstance(fields.get("tests"), str):
            fields["tests"] = [fields["tests"]]
        fields |= {"name": name, "source": self._name_source(path), "preset": preset.name}
        self._specs[name.lower()] = TaskSpec.model_validate(fields)

    def _name_source(self, path: Path | None) -> str:
        if not path:
            return ISSUE_FLAG
        source = os.path.relpath(path.resolve(), self._project)
        return one_line(str(path.resolve()) if source.startswith("..") else source, 1000)


def _name_report(path: Path) -> str:
    """A name in another script has no letter that a task's name may hold."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "-", path.stem)[:60].strip("-_")
    return name or f"report-{digest(os.fsencode(path.stem))[:6]}"


def _read_text(path: Path) -> str:
    data = read_limited(path)
    if data is None:
        raise UserError(f"{path} does not exist. Check the path.")
    if len(data) > MAX_FILE_BYTES:
        raise UserError(f"{path} is larger than 1 MB. Split it.")
    return decode(data, path)


def _choose_preset(fields: Keys, where: str) -> Preset:
    report = fields.get("report")
    words = next((key for key in ("prompt", "issue") if fields.get(key)), "")
    preset = PRESETS[
        fields.get("preset") or ("rca-fix" if report else "debug" if words else "test-fix")
    ]
    if words and report:
        raise UserError(f"{where} has both `{words}` and `report`. Keep one.")
    if preset.documents and not report:
        raise UserError(f'{where}: {preset.name} needs its {preset.subject}. Add report = "PATH".')
    if report and not preset.documents:
        raise UserError(f"{where}: {preset.name} takes a `prompt`, not a `report`. Change one.")
    if preset.subject and not (words or report):
        raise UserError(f'{where}: {preset.name} needs a {preset.subject}. Add prompt = "...".')
    return preset


def _choose_default(project: Path, where: str) -> TestCommand:
    if len(found := list_test_commands(project)) == 1:
        return found[0]
    choices = " or ".join(f"`{command.verifier}`" for command in found)
    why = f"the project's tests could be {choices}" if found else "the project has no plain one"
    raise UserError(
        f"{where} has no `verifier`, and {why}. Give the command that runs its tests, as "
        'verifier = "..." in a list or with --verifier.'
    )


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
