"""Returns the files to a checkpoint, and takes that back."""

import stat
from pathlib import Path
from typing import NamedTuple

from wrought_tui.engine.checkpointing import LoopCheckpoints
from wrought_tui.engine.controls import act, check
from wrought_tui.errors import UserError
from wrought_tui.git.checkpoints import raw
from wrought_tui.git.checkpoints.restore import plan_restore
from wrought_tui.loop.events import Rewound
from wrought_tui.loop.state import Loop
from wrought_tui.system import swap
from wrought_tui.text import join_names, strip_controls
from wrought_tui.views.status import LoopView


class Rewind(NamedTuple):
    loop: Loop
    changed: list[str]
    stuck: list[str]
    notes: list[str]

    @property
    def problem(self) -> str:
        why = "No checkpoint holds that, or an ignored file is in its way. The rest is restored."
        return f"Not restored: {join_names(self.stuck, 20)}. {why}" if self.stuck else ""


def rewind_to(view: LoopView, number: int | None) -> Loop:
    """Rewind, and raise UserError if any file could not be restored."""
    result = rewind_files(view, number)
    if result.problem:
        raise UserError(result.problem)
    return result.loop


def rewind_files(view: LoopView, number: int | None) -> Rewind:
    """Restore the files of iteration `number`. 0 is the start, and None undoes the last rewind."""
    loop, root = view.loop, view.project
    check(view, Rewound("", ""))
    target, tree, name = _find_checkpoint(loop, number)
    with swap.lock_files(root, 5):
        files = LoopCheckpoints(root, loop)
        if not (files.checkpoints and tree):
            raise UserError(f"There is no checkpoint of {target}. {_describe_checkpoints(loop)}")
        _require_same_branch(loop, files.checkpoints.read_branch())
        if not files.tree:
            raise UserError(" ".join(files.warnings))
        files.keep(f"undo-{files.tree[:12]}")
        passing = (loop.settled_tree, loop.last_run and loop.last_run.tree)
        event = Rewound(target, files.tree, undo=number is None, holds_pass=tree in passing)
        depth, stuck = len(loop.undo_trees), list[str]()
        if event.undo and _find_undo_file(root, loop, depth).exists():
            changed = swap.undo(root, _find_undo_file(root, loop, depth))
            loop = act(view, event).loop
        else:
            plan, stuck = plan_restore(
                files.checkpoints, tree, files.tree, raw.load(root, loop.loop_id, name)
            )
            changed = [
                path for path, file in plan.items() if not (file and stat.S_ISDIR(file.mode))
            ]
            # It is recorded before a file changes, so that no kill can put it out of reach.
            with swap.replace_files(root, plan, _find_undo_file(root, loop, depth + 1)):
                loop = act(view, event).loop
        swap.drop_bytecode(root, changed)
        notes = swap.take_kept_files(root)
    return Rewind(loop, sorted(map(strip_controls, changed)), stuck, notes)


def _find_undo_file(root: Path, loop: Loop, depth: int) -> Path:
    return raw.find_folder(root, loop.loop_id) / f"rewind-{depth}.json"


def _require_same_branch(loop: Loop, branch: str) -> None:
    known = {
        loop.branch,
        *([loop.last_run.branch] if loop.last_run and loop.last_run.branch else []),
    }
    if loop.start_commit and branch not in known and not loop.task:
        was, now = (name or "no branch" for name in (loop.branch, branch))
        raise UserError(
            f"This loop ran on {was}, and the checkout is now on {now}, whose files a rewind would "
            "replace. Switch back first."
        )


def _find_checkpoint(loop: Loop, number: int | None) -> tuple[str, str, str]:
    """Return a checkpoint's description, its tree and its name."""
    if number is None:
        if not loop.undo_tree:
            raise UserError("There is no rewind to undo.")
        return "the files before the last rewind", loop.undo_tree, f"undo-{loop.undo_tree[:12]}"
    if number == 0:
        return "the start", loop.start_tree, "start"
    trees = [row.tree for row in loop.attempts if row.number == number]
    return f"iteration {number}", trees[-1] if trees else "", str(number)


def _describe_checkpoints(loop: Loop) -> str:
    numbers = [0] if loop.start_tree else []
    numbers += [row.number for row in loop.attempts if row.tree]
    if not numbers:
        return "This loop has none: they need git, and investigations keep none."
    return f"Choose from {numbers[0]} to {numbers[-1]}."
