"""Turns a passed task into one tested commit on the checkout's branch."""

import os
import shlex
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from wrought_tui.engine import tasks
from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.errors import UserError
from wrought_tui.git import queries, task_trees
from wrought_tui.git.as_user import User
from wrought_tui.git.command import ask_git
from wrought_tui.git.commits import commit_tree
from wrought_tui.interop.tracker import record_pass
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch, by_products, folder
from wrought_tui.runner.landing import finish, publish
from wrought_tui.runner.landing import folder as landing_folder
from wrought_tui.runner.landing.checks import LandingChecks
from wrought_tui.runner.landing.commit import make_commit
from wrought_tui.runner.landing.folder import LandingFolder, Rejected
from wrought_tui.runner.retire import survey
from wrought_tui.store.tasks import TaskFiles, find_tasks_folder, locate_project
from wrought_tui.system import swap
from wrought_tui.system.faults import describe_error
from wrought_tui.system.locks import take_lock
from wrought_tui.system.masking import mask
from wrought_tui.task import events, reasons
from wrought_tui.task.messages import STEPS, describe_reason
from wrought_tui.task.state import Task, TaskState
from wrought_tui.text import join_names, one_line
from wrought_tui.views.report import choose_title, write_commit_message, write_pull_request
from wrought_tui.views.tasks import TaskView, explain_not_ready, read_task

_A_DAY = 86400
_MOST_NAMES = 20


@contextmanager
def take_turn_to_land(project: Path) -> Iterator[None]:
    """Each landing builds on the one before, so a second `land` waits."""
    if (lock := take_lock(find_tasks_folder(project) / ".land.lock", _A_DAY)) is None:
        raise UserError("Another `wrought-tui land` is still at work. End it first.")
    try:
        landing_folder.remove(project)  # A kill may have left it.
        yield
    finally:
        landing_folder.remove(project)
        os.close(lock)


class Lander:
    def __init__(self, project: Path, *, as_pr: bool, on_step: Callable[[str], None]) -> None:
        self._project = project
        self._as_pr = as_pr
        self._remote = publish.find_remote(project) if as_pr else ""
        self._on_step = on_step
        self._user = User()
        self._landed: list[Loop] = []
        self._last_setup = ""

    def land(self, files: TaskFiles) -> str:
        """Return what was done. If the task is not landed, raise UserError."""
        if (found := read_task(files)).task.state is TaskState.LANDED:
            kept = finish.remove_remains(files) if found.task.checked_out else []
            return "\n  ".join([f"It was already landed. {describe_reason(found.task)}", *kept])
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
            return reasons.NothingToLand(why="investigation")
        if task.commit and queries.is_ancestor(project, task.commit):
            return reasons.Committed(target=target, commit=task.commit)  # A kill came just after.
        publish.require_calm_checkout(project)
        folder.restore(files)
        change = _isolate_change(files, task, view.loop)
        if self._as_pr:
            publish.require_pushed(project, self._remote)
        else:
            publish.require_clear_way(project, change)
        self._begin(found, reasons.Busy(step="merge"))
        place = self._open_folder(found, head, task.branch if self._as_pr else target)
        is_new, checks = place.merge(change), LandingChecks(files, task, view.loop, place)
        if task.spec.setup:
            self._begin(found, reasons.Busy(step="setup"))
        with place.set_up():
            commit = _commit(self._user, found, place) if is_new else head
            self._begin(found, reasons.Busy(step="tests"))
            red = checks.run(self._landed)
        if red:
            checks.compare_with_head(red, head)
        if not is_new:
            return reasons.NothingToLand(why="same change")
        task = files.update(commit=commit, pushed=task.pushed + (commit,) * self._as_pr)
        if not self._as_pr:
            publish.fast_forward(self._user, project, head, target, commit)
            return reasons.Committed(target=target, commit=commit)
        self._begin(found, reasons.Busy(step="pull request"))
        publish.push(self._user, self._remote, task, commit)
        address = publish.open_pull_request(
            self._user, task, choose_title(view), write_pull_request(view)
        )
        return reasons.PullRequest(address=address)

    def _open_folder(self, found: TaskView, head: str, branch_name: str) -> LandingFolder:
        """Tasks with one `setup` share what it has installed and built."""
        if found.task.spec.setup != self._last_setup:
            landing_folder.remove(self._project)
        self._last_setup = found.task.spec.setup
        place = LandingFolder(found.files, found.task, branch_name)
        place.check_out(head)
        return place

    def _begin(self, found: TaskView, busy: reasons.Busy) -> None:
        tasks.send(found.files, events.Land(found.loop, busy))
        self._on_step(f"{found.name}: {STEPS[busy.step]}")


def _give_up(files: TaskFiles, error: BaseException) -> events.Event:
    event: events.Event
    if isinstance(error, Rejected) and isinstance(error.reason, reasons.TestsFail):
        strays = survey(files, task := files.read(), branch.find_tip(task) or "HEAD").strays
        omitted = tuple(one_line(path) for path in strays if not path.endswith(".git/"))
        event = events.Misfit(error.reason.replace(omitted=omitted[:_MOST_NAMES]))
    elif isinstance(error, Rejected):
        event = events.Misfit(error.reason)
    else:
        why = mask(describe_error(error)) if isinstance(error, Exception) else "It was interrupted."
        event = events.Obstructed(reasons.Obstacle(message=why))
    tasks.send(files, event)
    return event


def _isolate_change(files: TaskFiles, task: Task, loop: Loop) -> str:
    """Return a commit with the change from checkpoint 0 to the verified tree."""
    top, root = Path(task.worktree), locate_project(task)
    swap.recover(root)
    present = LoopCheckpoints(root, loop)
    work, written = branch.split_work(files, task, loop, loop.settled_tree)
    written |= {path.removeprefix(task.prefix) for path in by_products.read(files)} - work
    tree = present.tree
    assert present.checkpoints
    edited = present.checkpoints.list_changed_paths(loop.settled_tree, tree).keys() - written
    if others := edited or present.list_unseen_changes(loop.start_tree, loop.settled_tree):
        raise UserError(
            f"Its worktree holds changes that are not in the verified tree: "
            f"{join_names(sorted(others))}. Take them out, or commit all there and run "
            f"`git pull {shlex.quote(str(top))}`."
        )
    if task.state is not TaskState.RESTING and task.launched:  # Its worker may not have done so.
        branch.commit_work(files, task, loop)
    old, new = (
        task_trees.overlay(top, task.base, task.prefix, tree, work)
        for tree in (loop.start_tree, loop.settled_tree)
    )
    return commit_tree(top, new, task.name, commit_tree(top, old, "Checkpoint 0", task.base))


def _commit(user: User, found: TaskView, place: LandingFolder) -> str:
    assert found.view
    loop, evidence = found.view.loop, f"`wrought-tui report --loop {found.name}`"
    if loop.tracker_path and record_pass(
        place.root, loop.tracker_path, loop.finding_id, evidence, datetime.now(UTC), linked=False
    ):
        ask_git(place.root, "add", "--update", "--", f":(literal){loop.tracker_path}")
    message = write_commit_message(found.view)
    commit = make_commit(user, found.files, found.task, place, message)
    place.move_to(commit)  # A hook may have edited files that the commit lacks.
    place.show()
    return commit
