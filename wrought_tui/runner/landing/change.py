"""A task's verified change, apart from all else that its worktree holds."""

import shlex
from pathlib import Path

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.errors import UserError
from wrought_tui.git import task_trees
from wrought_tui.git.commits import commit_tree
from wrought_tui.loop.state import Loop
from wrought_tui.runner import branch
from wrought_tui.store.tasks import TaskFiles, locate_project
from wrought_tui.system import swap
from wrought_tui.task.state import Task
from wrought_tui.text import join_names


def isolate_change(files: TaskFiles, task: Task, loop: Loop) -> str:
    """Return a commit with the change from checkpoint 0 to the verified tree."""
    top, root = Path(task.worktree), locate_project(task)
    swap.recover(root)
    if edited := branch.list_edits(files, task, loop):
        raise UserError(
            f"Its worktree has changed since the pass: {join_names(edited)}. To prove it as it "
            f"stands, run `wrought-tui rerun --loop {task.name}`."
        )
    if unseen := LoopCheckpoints(root, loop).list_unseen_changes(
        loop.start_tree, loop.settled_tree
    ):
        raise UserError(
            f"No checkpoint holds its change to {join_names(unseen)}. Commit all in its worktree, "
            f"and run `git pull {shlex.quote(str(top))}`."
        )
    work, _ = branch.split_work(files, task, loop, loop.settled_tree)
    if task.launched and not task.rehearsal:  # Its worker may have been killed before it did so.
        branch.commit_work(files, task, loop)
    old, new = (
        task_trees.overlay(top, task.base, task.prefix, tree, work)
        for tree in (loop.start_tree, loop.settled_tree)
    )
    return commit_tree(top, new, task.name, commit_tree(top, old, "Checkpoint 0", task.base))
