"""This module turns a passed task into one tested commit on the checkout's branch."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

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
from wrought_tui.runner.landing.checks import Blocked, LandingChecks, move_to
from wrought_tui.runner.worker.prepare import restore_worktree
from wrought_tui.store import notify
from wrought_tui.store.tasks import TaskFiles, find_tasks_folder, locate_project
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.system.locks import take_lock
from wrought_tui.system.masking import mask
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_names
from wrought_tui.views.report import choose_title, write_commit_message, write_report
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
                finish.remove_remains(files)
            return f"It was already landed. {found.task.reason}"
        if why := explain_not_ready(found):
            raise UserError(why)
        with finish.own_task(files) as found:
            if why := explain_not_ready(found):
                raise UserError(why)
            try:
                reason = self._land(found)
            except BaseException as error:
                self._give_up(files, error)
                raise
            assert found.view
            self._landed += [] if self._as_pr else [found.view.loop]
            keep_branch = self._as_pr and bool(files.read().commit)
            return finish.file_away(found, TaskState.LANDED, reason, keep_branch=keep_branch)

    def _land(self, found: TaskView) -> str:
        files, task, view, project = found.files, found.task, found.view, self._project
        assert view
        if not view.loop.has_verifier:
            branch.save_everything(task)
            return "Filed away: an investigation has nothing to land."
        if task.commit and queries.is_ancestor(project, task.commit):
            return f"Landed as {task.commit[:8]}."  # A kill came just after the fast-forward.
        publish.require_calm_checkout(project)
        restore_worktree(files)
        if task.landing:
            branch.save_everything(task)
            _leave_merge(task)
            by_products.record(files, task)
        by_products.bring_back(files, task)
        head, target = queries.resolve_commit(project, "HEAD"), queries.current_branch(project)
        change, written = _isolate_change(files, task, view.loop)
        self._report_step(files, "merging it onto HEAD")
        by_products.set_aside(files, task, written)
        is_new = _merge(task, head, change)
        if task.spec.setup:
            self._report_step(files, "running `setup`")
        commands.set_up(files)
        commit = _commit(self._user, task, view) if is_new else head
        self._report_step(files, "running its tests on the commit")
        LandingChecks(files, task, view.loop).run(head, self._landed)
        if not is_new:
            branch.save_everything(task)
            return "Nothing to land: HEAD already has its change, and passes its tests."
        task = files.update(commit=commit, pushed=task.pushed + (commit,) * self._as_pr)
        if not self._as_pr:
            publish.fast_forward(self._user, project, head, target, commit)
            return f"Landed on {target or 'HEAD'} as {commit[:8]}."
        self._report_step(files, "opening a pull request")
        publish.push(self._user, self._remote, task, commit)
        body = write_report(view).partition("\n\n")[2]  # The title has a field of its own.
        address = publish.open_pull_request(self._user, task, choose_title(view), body)
        update_ref(project, f"refs/heads/{task.branch}", commit)
        unpushed = ask_git(project, "rev-list", "--count", f"{self._remote}/{target}..{head}")
        also = f" It also holds {unpushed} of your own commits." if int(unpushed or 0) else ""
        return f"Opened a pull request for {task.branch}. {address}{also}".strip()

    def _report_step(self, files: TaskFiles, step: str) -> None:
        task = files.update(landing=True, reason=f"Landing: {step}.")
        self._on_step(f"{task.name}: {step}")

    def _give_up(self, files: TaskFiles, error: BaseException) -> None:
        task, omitted = files.read(), list[str]()
        with suppress(UserError, OSError):
            if task.landing:
                _leave_merge(task)
                by_products.record(files, task)
                commands.tear_down(files)
                omitted = by_products.bring_back(files, task)
                files.update(landing=False)
        if omitted and isinstance(error, Blocked) and error.details:
            note = (
                f"The commit lacks {join_names(omitted, 4)}, which git ignores or `setup` writes."
            )
            error.args = (f"{error} {note}",)
        why = mask(describe_error(error)) if isinstance(error, Exception) else "It was interrupted."
        task = files.update(reason=f"Not landed. {why}")
        if isinstance(error, Blocked):
            files.update(state=TaskState.BLOCKED, failed_landing=mask(f"{error}\n{error.details}"))
            notify.announce_blocked(self._project, task.name, why)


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
            raise Blocked(f"It conflicts with HEAD in {join_names(conflicts)}.") from None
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


def _leave_merge(task: Task) -> None:
    """Give the worktree the task's own files again."""
    move_to(task, branch.find_tip(task), task.branch)
