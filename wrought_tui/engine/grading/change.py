"""The change between the starting files and the present ones."""

import stat
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from wrought_tui.engine.checkpointing import list_reports
from wrought_tui.errors import UserError
from wrought_tui.evidence.change import definitions, inline_tests
from wrought_tui.evidence.change.split import Split, split_change
from wrought_tui.evidence.change.test_files import select_test_files
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.interop.documents import read_project_file
from wrought_tui.loop import commands
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.system import swap
from wrought_tui.system.swap import FileState, Plan

_MAX_TESTS_READ = 20


class Change:
    def __init__(
        self, root: Path, checkpoints: Checkpoints | None, old_tree: str, new_tree: str
    ) -> None:
        if not (checkpoints and old_tree and new_tree):
            raise UserError("git has no checkpoint of the files")
        self._root = root
        self._checkpoints = checkpoints
        self._old_tree = old_tree
        self.statuses = checkpoints.list_changed_paths(old_tree, new_tree)
        self.search_old = cache(self._search_old)
        if len(self.statuses) > swap.MAX_FILES:
            raise UserError(f"over {swap.MAX_FILES:,} files would have to be swapped")

    @cached_property
    def _old_files(self) -> dict[str, FileState]:
        paths = [path for path, status in self.statuses.items() if status != "A"]
        return self._checkpoints.read_files(self._old_tree, paths) if paths else {}

    def read_old(self, path: str) -> str:
        if path not in self.statuses:
            return self.read_new(path)
        old = self._old_files.get(path)
        return old.data.decode("utf-8-sig", "replace").replace("\r\n", "\n") if old else ""

    def read_new(self, path: str) -> str:
        return read_project_file(self._root, path).replace("\r\n", "\n")

    def _search_old(self, *texts: str) -> list[tuple[str, str]]:
        return self._search(list(texts), self.read_old)

    def _search(self, texts: list[str], read: Callable[[str], str]) -> list[tuple[str, str]]:
        """Unchanged files are searched on disk, which is several times faster than in a tree."""
        places = [hit for hit in self._checkpoints.search(texts) if hit[0] not in self.statuses]
        lines = ((path, line) for path in self.statuses for line in read(path).split("\n"))
        return places + [(p, line[:400]) for p, line in lines if any(t in line for t in texts)]

    def split(self, loop: Loop, run: Run, written_since_ns: int) -> Split:
        """Split the change. New code that the verifier itself wrote is no part of it."""
        not_work = {loop.tracker_path, *list_reports(self._root, loop)}
        paths = [path for path in self.statuses if path not in not_work]
        split = split_change(
            paths, self, loop.commands, loop.test_globs, checker=_only_checks(loop, run)
        )
        code = tuple(
            path
            for path in split.code
            if self.statuses[path] != "A"
            or (self._root / path).lstat().st_ctime_ns < written_since_ns
        )
        return split._replace(code=code)

    def plan_undo(self, paths: Iterable[str]) -> Plan:
        """Return the plan that gives these files their starting form."""
        return {path: self._keep_permissions(path, self._old_files.get(path)) for path in paths}

    def plan_start(self, loop: Loop) -> Plan:
        """Undo the whole change, but for a new script that a command names."""
        kept = {p for p, status in self.statuses.items() if status == "A" and p in loop.commands}
        return self.plan_undo(path for path in self.statuses if path not in kept)

    def plan_undo_side(self, split: Split, side: Literal["code", "tests"]) -> Plan:
        """Undo one side. A file that is on both keeps the other side's change."""
        plan = dict(self.plan_undo(split.code if side == "code" else split.tests))
        for path in {*split.code} & {*split.tests}:
            old, new = self.read_old(path), self.read_new(path)
            code, tests = (old, new) if side == "code" else (new, old)
            if state := plan[path]:
                text = inline_tests.splice(path, code=code, tests=tests)
                plan[path] = state._replace(data=text.encode())
        return plan

    def _keep_permissions(self, path: str, old: FileState | None) -> FileState | None:
        """Git knows only whether a file is executable, and a private one must stay private."""
        present = old and swap.read_state(self._root, path)
        if old and present and stat.S_ISREG(old.mode) and stat.S_ISREG(present.mode):
            return old._replace(mode=present.mode & ~0o111 | old.mode & 0o111)
        return old

    def read_tests(self, names: Iterable[str], scripts: Iterable[str]) -> str:
        """Return the source of the named tests. With no names, return that of the scripts."""
        names = list(names)[:_MAX_TESTS_READ]
        titles = {definitions.find_title(name) for name in names}
        paths = {name.partition("::")[0] for name in names if ".py::" in name}
        if titles and not paths:
            holders = {path for path, _ in self._search(sorted(titles), self.read_new)}
            paths = set(select_test_files(holders)) or holders
        bodies = [
            definitions.cut_out_tests(self._read_test(path), titles) for path in sorted(paths)
        ]
        if not any(bodies):
            bodies = [self._read_test(path) for path in sorted({*paths, *scripts})]
        return "\n".join([*bodies, *_quote_parameters(names)])

    def _read_test(self, path: str) -> str:
        text = self.read_new(path)
        return inline_tests.extract_tests(path, text) or text


def _quote_parameters(names: list[str]) -> Iterator[str]:
    """A table's rows may stand outside the test, but pytest puts their values in its name."""
    for name in names:
        yield from (f'"{value}"' for value in name.partition("[")[2][:-1].split("-"))


def _only_checks(loop: Loop, run: Run) -> bool:
    """Return whether the verifier is a checker, such as a linter, and runs no tests."""
    reports = [other.report for other in (run, loop.baseline, loop.last_run) if other]
    if any(report.passed is not None or report.ran is not None for report in reports):
        return False
    checks = commands.names_checker(loop.commands) or any(r.from_checker for r in reports)
    return checks and not commands.names_test_runner(loop.commands)
