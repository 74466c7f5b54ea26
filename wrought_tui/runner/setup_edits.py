"""Only a task's first `setup` may edit tracked files. A later edit would pass for the agent's."""

from collections.abc import Iterator
from contextlib import contextmanager

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.store.tasks import TaskFiles, locate_project, read_loop
from wrought_tui.system import swap
from wrought_tui.task.state import Task
from wrought_tui.text import join_names


@contextmanager
def undo_edits(files: TaskFiles, task: Task) -> Iterator[None]:
    """A file may get its starting form again, as after a `teardown` that has changed it."""
    root, loop = locate_project(task), read_loop(task)
    if not (task.prepared and loop and loop.start_tree):
        yield
        return
    trees = LoopCheckpoints(root, loop)
    before = trees.take_snapshot()
    try:
        yield
    finally:
        after = trees.take_snapshot()
        edited = {*trees.list_tracked_edits(before, after)}
        if edited:
            edited.intersection_update(trees.list_tracked_edits(loop.start_tree, after))
        if paths := sorted(edited):
            from wrought_tui.engine.grading.change import Change  # Few setups need it.

            plan = Change(root, trees.checkpoints, before, after).plan_undo(paths)
            # Someone may have saved one of them meanwhile.
            kept = files.folder / "by-products" / f"setup-{after[:8]}"
            kept.mkdir(parents=True, exist_ok=True)
            swap.overwrite(kept, {path: swap.read_state(root, path) for path in paths})
            swap.overwrite(root, plan)
            files.add_warning(
                f"A later `setup` edited {join_names(paths)}, which is no part of a fix, so that "
                f"was undone. Its edit is kept in {kept}."
            )
