"""What has been edited since a pass. Unlike `land`, this takes no snapshot, and writes nothing."""

from collections.abc import Iterator
from pathlib import Path

from wrought_tui.engine.checkpointing import find_edits_to_fix, list_reports
from wrought_tui.git import work_files
from wrought_tui.git.checkpoints import Checkpoints
from wrought_tui.git.checkpoints.trees import file_size
from wrought_tui.runner.branch import split_work
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.views.status import LoopView


def find_edits(view: LoopView) -> list[str]:
    """In a task's worktree any file counts. In the user's checkout only those of the fix do."""
    root, loop, task = view.project, view.loop, view.task
    if not task:
        return find_edits_to_fix(root, loop)
    files = TaskFiles.of_worktree(root)
    work, written = split_work(files, task, loop, loop.settled_tree)
    written |= {loop.tracker_path, *list_reports(root, loop)}
    suspects = work.union(_list_uncommitted(root, Path(task.worktree))) - written
    checkpoints = Checkpoints.open(root)
    assert checkpoints
    return checkpoints.list_edits(loop.settled_tree, suspects)


def _list_uncommitted(root: Path, top: Path) -> Iterator[str]:
    """Leave out what no checkpoint would hold, since no rerun could make that go away."""
    files = work_files.list_files(root)
    large = tuple(f"{folder}/" for folder in work_files.find_large_folders(root, files))
    for path, listed in files.items():
        if not listed.differs or listed.mode == work_files.GITLINK or path.endswith("/"):
            continue
        is_stray = not listed.mode and (
            path.startswith(large)
            or work_files.find_dependency_folder(path, files)
            or work_files.is_named_like_a_secret(path)
            or work_files.leads_outside(top, root / path)
        )
        is_big = (file_size(root, path) or 0) > work_files.MAX_WORK_FILE_BYTES
        if not (is_stray or is_big or work_files.is_never_work(path)):
            yield path
