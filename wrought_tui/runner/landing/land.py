"""Turns a passed task into one tested commit on the checkout's branch."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from wrought_tui.engine import tasks
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.errors import UserError
from wrought_tui.git import queries, task_trees
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git, run_git, split_records
from wrought_tui.git.commits import IDENTITY, commit_tree, update_ref
from wrought_tui.interop.tracker import record_pass
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch, by_products, commands
from wrought_tui.runner.landing import finish, publish
from wrought_tui.runner.landing.checks import LandingChecks, Rejected, move_to
from wrought_tui.runner.worker.prepare import restore_worktree
from wrought_tui.store.tasks import TaskFiles, find_tasks_folder, locate_project
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.system.locks import take_lock
from wrought_tui.system.masking import mask
from wrought_tui.task import events, reasons
from wrought_tui.task.messages import STEPS, describe_reason
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_names, one_line
from wrought_tui.views.report import choose_title, write_account, write_commit_message
from wrought_tui.views.status import LoopView
from wrought_tui.views.tasks import TaskView, explain_not_ready, read_task

_A_DAY = 86400


@contextmanager
def take_turn_to_land(project: Path) -> Iterator[None]:
    """Each landing builds on the one before, so a second `land` waits."""
    if (lock := take_lock(find_tasks_folder(project) / ".land.lock", _A_DAY)) is None:
        raise UserError("Another `wrought-tui land` is still at work. End it first.")
    try:
        yield
    finally:
        os.close(lock)


class Lander:
    def __init__(self, project: Path, *, as_pr: bool, on_step: Callable[[str], None]) -> None:
        self._project = project
        self._as_pr = as_pr
        self._remote = publish.find_remote(project) if as_pr else ""
        self._on_step = on_step
        self._user = User()
        self._landed: list[Loop] = []

    def land(self, files: TaskFiles) -> str:
        """Return what was done. If the task is not landed, raise UserError."""
        if (found := read_task(files)).task.state is TaskState.LANDED:
            if found.task.checked_out:
                tasks.remove_remains(files)
            return f"It was already landed. {describe_reason(found.task)}"
        if why := explain_not_ready(found):
            raise UserError(why)
        with finish.own_task(files) as found:
            if why := explain_not_ready(found):
                raise UserError(why)
            try:
                outcome = self._land(found)
            except BaseException as error:
                if isinstance(event := _give_up(files, error), events.Misfit):
                    raise Rejected(event.reason) from None
                raise
            assert found.loop
            self._landed += [] if self._as_pr else [found.loop]
            return finish.file_away(found, events.Published(outcome))

    def _land(self, found: TaskView) -> reasons.Outcome:
        """The steps of a landing, in order."""
        files, task, view, project = found.files, found.task, found.view, self._project
        assert view
        head, target = queries.resolve_commit(project, "HEAD"), queries.current_branch(project)
        if not view.loop.has_verifier:
            branch.save_everything(task)
            return reasons.NothingToLand(why="investigation")
        if task.commit and queries.is_ancestor(project, task.commit):
            return reasons.Committed(target=target, commit=task.commit)  # A kill came just after.
        publish.require_calm_checkout(project)
        restore_worktree(files)
        if task.state is TaskState.LANDING:
            branch.save_everything(task)
            _leave_merge(files, task)
        by_products.bring_back(files, task)
        change, written = _isolate_change(files, task, view.loop)
        self._begin(found, reasons.Busy(step="merge"))
        by_products.set_aside(files, task, written)
        is_new = _merge(task, head, change)
        if task.spec.setup:
            self._begin(found, reasons.Busy(step="setup"))
        commands.set_up(files)
        commit = _commit(self._user, task, view) if is_new else head
        self._begin(found, reasons.Busy(step="tests"))
        LandingChecks(files, task, view.loop).run(head, self._landed)
        if not is_new:
            branch.save_everything(task)
            return reasons.NothingToLand(why="same change")
        task = files.update(commit=commit, pushed=task.pushed + (commit,) * self._as_pr)
        if not self._as_pr:
            publish.fast_forward(self._user, project, head, target, commit)
            return reasons.Committed(target=target, commit=commit)
        self._begin(found, reasons.Busy(step="pull request"))
        publish.push(self._user, self._remote, task, commit)
        address = publish.open_pull_request(
            self._user, task, choose_title(view), write_account(view)
        )
        update_ref(project, f"refs/heads/{task.branch}", commit)
        unpushed = ask_git(project, "rev-list", "--count", f"{self._remote}/{target}..{head}")
        return reasons.PullRequest(address=address, own_commits=int(unpushed or 0))

    def _begin(self, found: TaskView, busy: reasons.Busy) -> None:
        tasks.send(found.files, events.Land(found.loop, busy))
        self._on_step(f"{found.name}: {STEPS[busy.step]}")


def _give_up(files: TaskFiles, error: BaseException) -> events.Event | None:
    """Give the task its files back, and say why. Failing that, its landing stays cut off."""
    task, omitted = files.read(), list[str]()
    if task.state is TaskState.LANDING:
        try:
            _leave_merge(files, task)
            commands.tear_down(files)
            omitted = by_products.bring_back(files, task)
        except (UserError, OSError):
            return None
    event: events.Event
    if isinstance(error, Rejected) and isinstance(error.reason, reasons.TestsFail):
        event = events.Misfit(error.reason.replace(omitted=tuple(map(one_line, omitted))))
    elif isinstance(error, Rejected):
        event = events.Misfit(error.reason)
    else:
        why = mask(describe_error(error)) if isinstance(error, Exception) else "It was interrupted."
        event = events.Obstructed(reasons.Obstacle(message=why))
    tasks.send(files, event)
    return event


def _isolate_change(files: TaskFiles, task: Task, loop: Loop) -> tuple[str, list[str]]:
    """Return a commit with the change from checkpoint 0 to the verified tree, and what it omits."""
    top, root = Path(task.worktree), locate_project(task)
    swap.recover(root)
    work, written = branch.split_work(files, task, loop, loop.settled_tree)
    old, new = (
        task_trees.overlay(top, task.base, task.prefix, tree, work)
        for tree in (loop.start_tree, loop.settled_tree)
    )
    expected = by_products.read(files) | {task.prefix + path for path in written}
    expected -= {task.prefix + path for path in work}
    others = set(task_trees.list_differences(top, task.prefix, new)) - expected
    unseen = LoopCheckpoints(root, loop).list_unseen_changes(loop.start_tree, loop.settled_tree)
    if others or unseen:
        raise UserError(
            f"Its worktree holds changes that are not in the verified tree: "
            f"{join_names(sorted(others or unseen))}. Take them out of {top}, or merge by hand."
        )
    if not task.imported or task.launched:
        branch.commit_work(files, task, loop)
    change = commit_tree(top, new, task.name, commit_tree(top, old, "Checkpoint 0", task.base))
    return change, [task.prefix + path for path in written]


def _merge(task: Task, head: str, change: str) -> bool:
    """Stage the change on HEAD, three-way. Return whether that changes anything."""
    top = Path(task.worktree)
    move_to(task, head)
    try:
        # A resolution that git has recorded was never verified.
        options = ("-c", "rerere.enabled=false", "cherry-pick", "--no-commit")
        run_git(top, *options, change, variables=IDENTITY)
    except UserError:
        conflicts = split_records(run_git(top, "diff", "--name-only", "-z", "--diff-filter=U"))
        if conflicts:
            raise Rejected(
                reasons.Conflict(paths=tuple(one_line(c, 4096) for c in conflicts))
            ) from None
        raise
    staged = split_records(run_git(top, "diff", "--cached", "--name-only", "-z", "--no-renames"))
    swap.drop_bytecode(top, staged)
    return bool(staged)


def _commit(user: User, task: Task, view: LoopView) -> str:
    top, root, loop = Path(task.worktree), locate_project(task), view.loop
    evidence = f"`wrought-tui report --loop {task.name}`"
    if loop.tracker_path and record_pass(
        root, loop.tracker_path, loop.finding_id, evidence, datetime.now(UTC), linked=False
    ):
        ask_git(root, "add", "--update", "--", f":(literal){loop.tracker_path}")
    try:
        options = ("--quiet", "--cleanup=whitespace", "--file=-")
        user.run(top, "git", "commit", *options, stdin=write_commit_message(view))
    except UserError as problem:
        raise UserError(f"Git refused the commit: {problem}") from None
    commit = queries.resolve_commit(top, "HEAD")
    move_to(task, commit)  # A hook or `setup` may have edited files that the commit lacks.
    return commit


def _leave_merge(files: TaskFiles, task: Task) -> None:
    """Give the worktree the task's own files again."""
    move_to(task, branch.find_tip(task), task.branch)
    by_products.record(files, task)
