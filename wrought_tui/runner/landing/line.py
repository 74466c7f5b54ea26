"""Builds a line of tested commits on HEAD, one for each task. Nothing of the user's moves."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from wrought_tui.engine import tasks
from wrought_tui.errors import UserError
from wrought_tui.git import merging, queries, worktrees
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, run_git
from wrought_tui.interop.tracker import record_pass
from wrought_tui.loop.results import Run
from wrought_tui.loop.state import Loop
from wrought_tui.runner import folder
from wrought_tui.runner.commands import NAME_VARIABLE, reads_its_name
from wrought_tui.runner.landing import finish, publish
from wrought_tui.runner.landing import folder as landing_folder
from wrought_tui.runner.landing.checks import Checks, describe_failure, list_landed_since
from wrought_tui.runner.landing.commit import make_commit
from wrought_tui.runner.landing.folder import LandingFolder
from wrought_tui.runner.landing.merge import isolate_change, list_altered_tests, merge_change
from wrought_tui.runner.landing.refusals import Delayed, Rejected, to_event
from wrought_tui.store.tasks import TaskFiles, find_land_lock
from wrought_tui.system.environment import replace_environment
from wrought_tui.system.locks import take_lock
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task import events, reasons
from wrought_tui.task.messages import STEPS
from wrought_tui.task.rules import is_landable
from wrought_tui.task.state import Merge, Task
from wrought_tui.views.commit_message import write_commit_message
from wrought_tui.views.tasks import TaskView, read_task

Purpose = Literal["rehearsal", "branch", "pull request"]
Refusal = events.Misfit | events.Obstructed
_A_DAY = 86400


@contextmanager
def take_turn(project: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Each line needs the landing's folder, so a second `land` or rehearsal waits."""
    path = find_land_lock(find_tasks_folder(project))
    if (lock := take_lock(path)) is None:
        on_wait()
        if (lock := take_lock(path, _A_DAY)) is None:
            raise UserError("Another `wrought-tui land` is still at work. End it first.")
    try:
        landing_folder.remove(project)  # A kill may have left it.
        yield
    finally:
        landing_folder.remove(project)
        os.close(lock)


class Entry(NamedTuple):
    found: TaskView
    loop: Loop
    parent: str
    commit: str
    """This is the parent, if that already has the change."""

    def is_current(self) -> bool:
        """The operator may have discarded, rewound or reopened the task since."""
        now = read_task(self.found.files)
        same = now.loop and (now.loop.loop_id, now.loop.settled_tree)
        is_same = same == (self.loop.loop_id, self.loop.settled_tree)
        return is_same and is_landable(now.loop) and not now.task.finished


class Line:
    def __init__(
        self,
        project: Path,
        purpose: Purpose,
        on_step: Callable[[str], None] = lambda _: None,
    ) -> None:
        """The caller has taken its turn."""
        self._project = project
        self._purpose = purpose
        self._on_step = on_step
        self._user = User()
        self._last_setup = ""
        self._refusals: dict[str, Refusal] = {}
        self._red_at_head: set[str] = set()
        self.head = queries.resolve_commit(project, "HEAD")
        self.target = queries.current_branch(project)
        self.entries: list[Entry] = []

    @property
    def tip(self) -> str:
        return self.entries[-1].commit if self.entries else self.head

    def build(self, candidates: Sequence[TaskView]) -> list[tuple[TaskView, Refusal]]:
        """Return the tasks that stay out."""
        for found in candidates:
            with suppress(UserError, OSError):  # It is said at the task's turn.
                self._queue(found)
        names = [found.name for found in candidates]
        start = 0
        while True:
            for found in candidates[start:]:
                self._refusals.pop(found.name, None)  # Its cause may have left the line.
                self._add(found)
            if (index := self._find_overtaken()) is None:
                index = self._find_culprit()
            if index is None:
                break
            start = names.index(self.entries[index].found.name) + 1
            del self.entries[index:]
        refused = [found for found in candidates if found.name in self._refusals]
        return [(read_task(found.files), self._refusals[found.name]) for found in refused]

    def _queue(self, found: TaskView) -> None:
        if worktrees.is_linked(Path(found.task.worktree)):
            with finish.lock_task(found.files):  # It goes by the state that 0.2 left.
                folder.restore(found.files)
        if self._purpose != "rehearsal" or not found.is_ready:
            self._mark(found, reasons.Busy(step="turn"))

    def _add(self, seen: TaskView) -> None:
        if entry := self._find_rehearsed(read_task(seen.files)):
            self.entries.append(entry)
            return
        try:
            with finish.own_task(seen.files) as found:
                self._mark(found, reasons.Busy(step="merge"))
                try:
                    self.entries.append(self._commit_and_test(found))
                except Rejected as error:
                    raise self._explain(seen, error) from None
                self._mark(found, reasons.Busy(step="others"))
        except (UserError, OSError) as error:
            self._refusals[seen.name] = to_event(seen.files, error)

    def _find_rehearsed(self, found: TaskView) -> Entry | None:
        done = found.task.rehearsal
        if self._purpose != "rehearsal" or not (found.loop and found.is_ready and done):
            return None
        is_usable = done.parent == self.tip and queries.resolve_commit(self._project, done.commit)
        return Entry(found, found.loop, done.parent, done.commit) if is_usable else None

    def _commit_and_test(self, found: TaskView) -> Entry:
        """The steps of a landing, in order."""
        files, loop, parent = found.files, found.loop, self.tip
        assert loop
        folder.restore(files)
        change = isolate_change(files, found.task, loop)
        if self._purpose == "branch":
            publish.require_clear_way(self._project, change)
        with self._open_folder(files, found.task) as place:
            place.check_out(parent)
            commit = self._commit(found, place) if self._merge(found, place, change) else parent
            on_run = cache(partial(self._mark, found, reasons.Busy(step="tests")))
            Checks(loop, place, on_run).require_own(parent, commit)
        return Entry(found, loop, parent, commit)

    def _merge(self, found: TaskView, place: LandingFolder, change: str) -> bool:
        """Return whether the change is new."""
        found.files.update(merge=None)
        is_new = merge_change(place.top, change)
        before = queries.find_tree(place.top, self.tip)
        after = run_git(place.top, "write-tree").decode().strip()
        found.files.update(merge=Merge(before=before, after=after))
        if found.task.upon and (tests := list_altered_tests(place.top, self.head, before, after)):
            raise Rejected(reasons.AltersTests(tests=tuple(tests)))
        return is_new

    def _commit(self, found: TaskView, place: LandingFolder) -> str:
        assert found.view
        self._mark(found, reasons.Busy(step="commit"))
        loop, evidence = found.view.loop, f"`wrought-tui report --loop {found.name}`"
        # Not the present time, or no rehearsal would have tested this tree.
        when = datetime.fromisoformat(loop.ended_at or loop.started_at).astimezone(UTC)
        if loop.tracker_path and record_pass(
            place.root, loop.tracker_path, loop.finding_id, evidence, when, linked=False
        ):
            ask_git(place.root, "add", "--update", "--", f":(literal){loop.tracker_path}")
        message, is_rehearsal = write_commit_message(found.view), self._purpose == "rehearsal"
        commit = make_commit(self._user, place, message, is_rehearsal=is_rehearsal)
        place.move_to(commit)  # A hook may have edited files that the commit lacks.
        return commit

    def _explain(self, seen: TaskView, error: Rejected) -> UserError:
        """Name the other tasks that have a part in the rejection."""
        present = {entry.found.name for entry in self.entries}
        # Only one that was ready is known to fit once the other has landed.
        is_misfit = isinstance(error.reason, reasons.Conflict | reasons.TestsFail)
        may_wait = is_misfit and seen.is_rehearsed and self._purpose != "rehearsal"
        for name in seen.task.upon if may_wait else ():
            with suppress(UserError):
                if name not in present and read_task(TaskFiles.named(self._project, name)).may_land:
                    return Delayed(reasons.WaitsFor(task=name, why="landing"))
        if isinstance(reason := error.reason, reasons.Conflict):
            others = [
                entry.found.name
                for entry in self.entries
                if {*reason.paths}
                & {*merging.list_changes(self._project, entry.parent, entry.commit)}
            ]
            return Rejected(reason.replace(tasks=tuple(others)))
        return error

    def _find_overtaken(self) -> int | None:
        for index, entry in enumerate(self.entries):
            if not entry.is_current():
                reason = reasons.Obstacle(message="The operator changed it meanwhile.")
                self._refusals[entry.found.name] = events.Obstructed(reason)
                return index
        return None

    def _find_culprit(self) -> int | None:
        """Run each earlier verifier once, on the tip. Return the entry that broke one."""
        if not self.entries:
            return None
        landed = list_landed_since(self._project, (entry.found.task for entry in self.entries))
        others = [(found, -1) for found in landed]
        others += [(entry.found, index) for index, entry in enumerate(self.entries[:-1])]
        # Verifiers that need the same `setup` and rights share one run of it.
        groups: dict[object, list[tuple[TaskView, int]]] = {}
        for found, index in others:
            spec, name = found.task.spec, found.name * reads_its_name(found.task)
            groups.setdefault((spec.setup, spec.teardown, spec.allow, name), []).append(
                (found, index)
            )
        for members in groups.values():
            try:
                blame = self._check_group(members)
            except (UserError, OSError) as error:
                blame = len(self.entries) - 1, error
            if blame:
                found = self.entries[blame[0]].found
                self._refusals[found.name] = to_event(found.files, blame[1])
                return blame[0]
        return None

    def _check_group(self, members: list[tuple[TaskView, int]]) -> tuple[int, Exception] | None:
        """A landed task has no folders any more, so the last one lends its own."""
        host, model = self.entries[-1], members[0][0].task
        task = host.found.task.replace(spec=model.spec, base=model.base)
        with (
            finish.own_task(host.found.files),
            replace_environment({**os.environ, NAME_VARIABLE: model.name}),
            self._open_folder(host.found.files, task) as place,
        ):
            checks = Checks(host.loop, place)
            blames = (self._blame(checks, found.loop, at) for found, at in members if found.loop)
            return next(filter(None, blames), None)

    def _blame(self, checks: Checks, other: Loop, own_index: int) -> tuple[int, Exception] | None:
        failures: dict[int, Run | None] = {}

        def fails_at(index: int) -> bool:
            parent, commit = self.entries[index][2:] if index >= 0 else (self.head, self.head)
            try:
                failures[index] = checks.try_verifier(other, parent, commit, self.head)
            except UserError as error:  # Its `setup` may fail on HEAD too.
                failures[index] = Run(outcome="cannot_start", cause=str(error).rstrip("."))
            return bool(failures[index])

        last = len(self.entries) - 1
        if other.task in self._red_at_head or not fails_at(last):
            return None
        if own_index < 0 and fails_at(-1):
            self._red_at_head.add(other.task)
            return None
        index = bisect_left(range(last), True, lo=own_index + 1, key=fails_at)
        run = failures[index]
        assert run
        return index, Rejected(describe_failure(run, other))

    def _open_folder(self, files: TaskFiles, task: Task) -> LandingFolder:
        """Tasks with one `setup` share what it has installed and built."""
        if task.spec.setup != self._last_setup:
            landing_folder.remove(self._project)
        self._last_setup = task.spec.setup
        name = task.branch if self._purpose == "pull request" else self.target or task.branch
        return LandingFolder(files, task, name)

    def _mark(self, found: TaskView, busy: reasons.Busy) -> None:
        kind = events.Rehearse if self._purpose == "rehearsal" else events.Land
        tasks.send(found.files, kind(found.loop, busy))
        if busy.step not in ("turn", "others"):
            self._on_step(f"{found.name}: {STEPS[busy.step]}")
