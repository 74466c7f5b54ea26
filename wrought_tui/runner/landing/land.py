"""Takes a line of tested commits to the checkout's branch, or each to a pull request."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from wrought_tui.engine import tasks
from wrought_tui.errors import UserError
from wrought_tui.git import queries
from wrought_tui.git.as_user import User
from wrought_tui.runner import commands
from wrought_tui.runner.landing import finish, publish
from wrought_tui.runner.landing.checks import forget_results
from wrought_tui.runner.landing.line import Entry, Line, Purpose, Refusal
from wrought_tui.runner.landing.pull_request import PullRequests
from wrought_tui.runner.landing.refusals import to_event
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.system.paths import find_tasks_folder
from wrought_tui.task import events, reasons
from wrought_tui.task.messages import describe_reason, describe_refusal
from wrought_tui.task.state import Task, TaskState
from wrought_tui.views.tasks import TaskView, explain_unlandable, read_task, read_tasks


class Lander:
    def __init__(
        self,
        project: Path,
        *,
        as_pr: bool,
        on_step: Callable[[str], None],
        on_outcome: Callable[[str], None],
    ) -> None:
        self._project = project
        self._on_step = on_step
        self._on_outcome = on_outcome
        self._user = User()
        self._pulls = PullRequests(self._user, project) if as_pr else None
        self._all_landed = True

    def land(self, chosen: Sequence[TaskView]) -> bool:
        """Return whether all have landed. The caller has taken its turn."""
        candidates = [found for found in chosen if self._needs_commit(found)]
        try:
            for group in [[found] for found in candidates] if self._pulls else [candidates]:
                self._land_together(group)
        except BaseException as error:
            self._give_up(candidates, error)
            raise
        if all(found.task.finished for found in read_tasks(self._project, [])):
            forget_results(self._project)
        return self._all_landed

    def _needs_commit(self, found: TaskView) -> bool:
        """Settle a task that needs no line."""
        task, project = found.task, self._project
        try:
            if task.state is TaskState.LANDED:
                kept = finish.remove_remains(found.files) if task.checked_out else []
                done = "\n  ".join([f"It was already landed. {describe_reason(task)}", *kept])
            elif why := explain_unlandable(found):
                raise UserError(why)
            elif found.loop and not found.loop.has_verifier:
                done = self._file_away(found, reasons.NothingToLand(why="investigation"))
            elif finish.is_on_head(task):  # A kill came just after.
                target = queries.current_branch(project)
                done = self._file_away(found, reasons.Committed(target=target, commit=task.commit))
            else:
                return True
        except (UserError, OSError) as error:
            self._report(found, to_event(found.files, error))
        else:
            self._on_outcome(f"{found.name}: {done}")
        return False

    def _file_away(self, seen: TaskView, outcome: reasons.Outcome) -> str:
        with finish.own_task(seen.files) as found:
            tasks.send(found.files, events.Land(found.loop, reasons.Busy(step="merge")))
            return finish.file_away(found, events.Published(outcome))

    def _land_together(self, group: Sequence[TaskView]) -> None:
        purpose: Purpose = "pull request" if self._pulls else "branch"
        line = Line(self._project, purpose, self._on_step)
        try:
            publish.require_calm_checkout(self._project)
            if self._pulls:
                self._pulls.require_ready()
        except UserError as error:
            for found in group:
                self._refuse(found, to_event(found.files, error))
            return
        for found, refusal in line.build(group):
            self._refuse(found, refusal)
        try:
            with ExitStack() as locks:
                for entry in line.entries:
                    locks.enter_context(finish.lock_task(entry.found.files))
                for entry, outcome in zip(line.entries, self._publish(line), strict=True):
                    with commands.enter_task(files := entry.found.files):
                        done = finish.file_away(read_task(files), events.Published(outcome))
                    self._on_outcome(f"{entry.found.name}: {done}")
        except (UserError, OSError) as error:
            self._give_up([entry.found for entry in line.entries], error)

    def _publish(self, line: Line) -> list[reasons.Outcome]:
        if not all(entry.is_current() for entry in line.entries):
            raise UserError("The operator changed one of the tasks meanwhile. Land them again.")
        for entry in line.entries:
            if entry.commit != entry.parent:
                pushed = entry.found.task.pushed + (entry.commit,) * bool(self._pulls)
                entry.found.files.update(commit=entry.commit, pushed=pushed)
        if line.tip != line.head and not self._pulls:
            publish.fast_forward(self._user, self._project, line.head, line.target, line.tip)
            if all(entry.found.is_ready for entry in line.entries):
                self._keep_ready(line)
        return [self._conclude(line, entry) for entry in line.entries]

    def _keep_ready(self, line: Line) -> None:
        """The others were rehearsed together with those that have just landed."""

        def follow(task: Task) -> Task:
            if not (done := task.rehearsal) or done.head != line.head:
                return task
            return task.replace(rehearsal=done.replace(head=line.tip))

        for files in TaskFiles.list_in(find_tasks_folder(self._project)):
            with suppress(UserError):
                files.change(follow)

    def _conclude(self, line: Line, entry: Entry) -> reasons.Outcome:
        if entry.commit == entry.parent:
            return reasons.NothingToLand(why="same change")
        if not self._pulls:
            return reasons.Committed(target=line.target, commit=entry.commit)
        view = entry.found.view
        assert view
        task = tasks.send(
            entry.found.files, events.Land(entry.loop, reasons.Busy(step="pull request"))
        )
        return reasons.PullRequest(address=self._pulls.open(task, view, entry.commit))

    def _give_up(self, group: Sequence[TaskView], error: BaseException) -> None:
        for found in (read_task(seen.files) for seen in group):
            if found.task.state is not TaskState.LANDING:
                continue
            if finish.is_on_head(found.task):
                self._all_landed = False
                self._on_outcome(f"{found.name}: on your branch. `land` again files it away.")
            else:
                self._refuse(found, to_event(found.files, error))

    def _refuse(self, found: TaskView, refusal: Refusal) -> None:
        tasks.send(found.files, refusal)
        self._report(found, refusal)

    def _report(self, found: TaskView, refusal: Refusal) -> None:
        self._all_landed = False
        text = f"{found.name}: not landed. {describe_refusal(refusal.reason)}"
        if isinstance(refusal, events.Misfit):
            text += f"\n  Next: {read_task(found.files).advice}."
        self._on_outcome(text)
