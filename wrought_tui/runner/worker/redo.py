"""Sets a task up to be done again, after its change failed to land."""

import os
from pathlib import Path

from wrought_tui.git import merging, queries
from wrought_tui.git.command import ask_git, join_records, run_git
from wrought_tui.store.tasks import TaskFiles
from wrought_tui.task.state import Task
from wrought_tui.text import clip, join_paragraphs
from wrought_tui.views.tasks import read_tasks

_MAX_DIFF = 20_000
_OPENING = (
    "An earlier fix for this task passed, but could not be landed. Your files now hold the work "
    "that lands before yours. Keep its tests as they are."
)


def find_base(task: Task) -> tuple[str, tuple[str, ...]]:
    """Return the end of the rehearsed line before the task, and the tasks that this holds."""
    project, names = Path(task.project), []
    base = queries.resolve_commit(project, "HEAD")
    for found in read_tasks(project, []):
        if found.name == task.name:
            break
        done = found.task.rehearsal if found.is_ready else None
        if done and done.parent == base and queries.resolve_commit(project, done.commit):
            base = done.commit
            names.append(found.name)
    return base, tuple(names)


def brief(files: TaskFiles, task: Task, base: str, tip: str) -> None:
    """Settle whether the earlier change is carried over or quoted, and tell the agent which."""
    project, merge = Path(task.project), task.merge
    if not tip:  # A kill came after this, and its branch has gone since.
        return
    if merge and merge.before == queries.find_tree(project, base):
        how = "Your earlier change is in place. Mend what is reported below, and nothing else."
        quote = ""
    else:
        how = "They lack your earlier change. Make it again, so that it works here."
        options = ("--no-color", "--no-ext-diff", task.base, tip)
        diff = os.fsencode(ask_git(project, "diff", *options) or "").decode(errors="replace")
        quote = (
            f"The earlier change, which commit {tip[:12]} holds in full:\n{clip(diff, _MAX_DIFF)}"
        )
    opening = join_paragraphs(f"{_OPENING} {how}", task.briefing, quote)
    files.update(carries=not quote, opening=opening)


def carry_change(files: TaskFiles) -> None:
    """This comes after the baseline, so that the change is the loop's own work."""
    task = files.read()
    if not (task.merge and task.prepared and task.carries):
        return
    top, (before, after) = Path(task.worktree), (task.merge.before, task.merge.after)
    paths = list(merging.list_changes(top, before, after))
    options = ("--worktree", f"--source={after}", "--pathspec-from-file=-", "--pathspec-file-nul")
    if paths:
        run_git(top, "--literal-pathspecs", "restore", *options, stdin=join_records(paths))
    files.update(carries=False)
