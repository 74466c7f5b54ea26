"""Puts a task's work into git: on its branch, or in a ref that keeps everything."""

from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints, list_reports
from wrought_tui.errors import UserError
from wrought_tui.git import queries, task_trees, worktrees
from wrought_tui.git.checkpoints import SAVED_REFS, Checkpoints
from wrought_tui.git.command import ask_git
from wrought_tui.git.commits import IDENTITY, commit_tree, update_ref
from wrought_tui.loop.messages.to_operator import describe_standing
from wrought_tui.loop.phases import Phase
from wrought_tui.loop.state import Loop
from wrought_tui.runner import by_products
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.task.state import Task

ASSIGNMENT_TRAILER = "Wrought-Assignment"
PASS_TRAILER = "Wrought-Passed-On"


def find_tip(task: Task) -> str:
    """Return the commit of the task's branch, or "" if it has no branch."""
    return queries.resolve_commit(Path(task.project), f"refs/heads/{task.branch}")


def read_trailer(project: Path, commit: str, key: str) -> str:
    form = f"--format=%(trailers:key={key},valueonly)"
    return (ask_git(project, "log", "-1", "--no-show-signature", form, commit) or "").strip()


def find_start(task: Task) -> str:
    """Return the commit that imported work began from. A redo began on other tasks' commits."""
    project = Path(task.project)
    fork = queries.find_merge_base(project, task.imported)
    passed_on = queries.resolve_commit(
        project, read_trailer(project, task.imported, PASS_TRAILER) or fork
    )
    is_between = (
        fork
        and passed_on
        and all(
            queries.is_ancestor(project, *pair)
            for pair in ((fork, passed_on), (passed_on, task.imported))
        )
    )
    return passed_on if is_between and read_trailer(project, passed_on, "Wrought-Task") else fork


def create(task: Task) -> None:
    """Not before its agent starts, since others may take a branch with no work for a merged one."""
    if not find_tip(task) or (task.imported and not task.graded):
        move(task, task.imported or task.base)


def move(task: Task, commit: str) -> None:
    """A branch that the user has checked out is left to them."""
    if not worktrees.is_checked_out(project := Path(task.project), task.branch):
        update_ref(project, f"refs/heads/{task.branch}", commit)


def split_work(files: TaskFiles, task: Task, loop: Loop, tree: str) -> tuple[set[str], set[str]]:
    """Return the work between checkpoint 0 and `tree`, and the paths that are only by-products."""
    root = locate_project(task)
    checkpoints = Checkpoints.open(root)
    if not (checkpoints and loop.start_tree and tree):
        raise UserError(f"Git has no checkpoints of {root}. Check that `git status` works there.")
    changed = set(checkpoints.list_changed_paths(loop.start_tree, tree))
    recorded = {path.removeprefix(task.prefix) for path in by_products.read(files)}
    written = set(recorded)
    if loop.phase is Phase.PASSED and loop.last_run and loop.last_run.tree:
        during_tests = checkpoints.list_changed_paths(loop.last_run.tree, loop.settled_tree)
        written |= {path for path, status in during_tests.items() if status == "A"}
    if written := changed & (written | list_reports(root, loop)):
        listing = ask_git(root, "ls-tree", "-rz", "--name-only", task.base) or ""
        written -= set(listing.split("\0"))
    return changed - written, written | (recorded - changed)


def list_edits(task: Task, loop: Loop, written: set[str]) -> list[str]:
    """Return the files that have changed since the pass, less the by-products of `split_work`."""
    present = LoopCheckpoints(locate_project(task), loop)
    assert present.checkpoints
    changed = present.checkpoints.list_changed_paths(loop.settled_tree, present.tree)
    return sorted(changed.keys() - written)


def commit_work(files: TaskFiles, task: Task, loop: Loop) -> None:
    """Commit the worktree's files on the task's branch, unless it already holds them."""
    top = Path(task.worktree)
    present = LoopCheckpoints(locate_project(task), loop)
    work, _ = split_work(files, task, loop, present.tree)
    assert present.checkpoints
    if loop.phase is Phase.PASSED:
        present.checkpoints.keep(loop.settled_tree, loop.loop_id, "verified")
    tree = task_trees.overlay(top, task.base, task.prefix, present.tree, work)
    tip = find_tip(task) or task.base
    # Another machine knows the branch for this task's work only by the trailers.
    passed_on = task.base if loop.phase is Phase.PASSED else ""
    trailers = {ASSIGNMENT_TRAILER: task.spec.assignment, PASS_TRAILER: passed_on}
    is_marked = tip != task.base and all(
        read_trailer(top, tip, k) == v for k, v in trailers.items()
    )
    if not is_marked or tree != ask_git(top, "rev-parse", f"{tip}^{{tree}}"):
        message = f"{task.name}: {describe_standing(loop)}\n\n{loop.reason}\n\n"
        message += "\n".join(f"{key}: {value}" for key, value in trailers.items() if value)
        tip = commit_tree(top, tree, message, tip)
    move(task, tip)


def save(task: Task, commit: str) -> str:
    """Keep a commit in a ref that nothing prunes, and return that."""
    ref = f"{SAVED_REFS}{task.name}/{commit[:8]}"
    update_ref(Path(task.project), ref, commit)
    return ref


def save_others_commits(task: Task) -> str:
    """Keep the branch if someone else has committed to it. Return where, or ""."""
    project, tip = Path(task.project), find_tip(task)
    known = filter(None, ("HEAD", task.commit, task.base))
    committers = tip and ask_git(project, "log", "--format=%ce", tip, "--not", *known)
    if not set((committers or "").split()) - {IDENTITY["GIT_COMMITTER_EMAIL"]}:
        return ""
    return f"Someone else committed to its branch. That is kept in {save(task, tip)}."


def delete(task: Task) -> None:
    ask_git(Path(task.project), "branch", "--quiet", "--delete", "--force", task.branch)
