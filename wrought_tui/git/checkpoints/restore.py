"""This module restores a tree's files, without harming any file that no checkpoint holds."""

import os
from contextlib import suppress
from pathlib import Path

from wrought_tui.git.checkpoints import trees
from wrought_tui.git.checkpoints.trees import ProjectLocation, file_size, is_in_real_folder
from wrought_tui.git.command import join_records, run_git, split_records
from wrought_tui.git.work_files import MAX_WORK_FILE_BYTES, TOOL_CACHES


def restore(place: ProjectLocation, tree: str, present_tree: str) -> None:
    root = place.root
    changes = [
        change
        for change in trees.compare(place, tree, present_tree).changes
        if (file_size(root, change.path) or 0) <= MAX_WORK_FILE_BYTES
    ]
    added = [change.path for change in changes if change.status == "A"]
    modified = {change.path for change in changes if change.status == "M"}
    wanted = [change.path for change in changes if change.status != "A"]

    with trees.scratch_index() as variables:
        into = [f"--prefix={place.prefix}"] if place.prefix else []
        run_git(place.top, "read-tree", *into, "--end-of-options", tree, variables=variables)

        def write(paths: list[str]) -> None:
            # What stands in the way and is not in the present tree is saved nowhere.
            free = [
                place.prefix + path
                for path in paths
                if is_in_real_folder(root, path) and (path in modified or _is_vacant(root / path))
            ]
            options = ("--force", "-z", "--stdin")
            run_git(
                place.top, "checkout-index", *options, stdin=join_records(free), variables=variables
            )

        # The old ignore rules come back first: a file that they hid only seems to be new.
        write([path for path in wanted if _is_ignore_file(path)])
        _delete_unless_ignored(root, [path for path in added if _is_ignore_file(path)])
        _delete_unless_ignored(root, added)
        write(wanted)


def _is_ignore_file(path: str) -> bool:
    return os.path.basename(path) == ".gitignore"


def _is_vacant(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir():
        return not os.path.lexists(path)
    return all(_is_vacant(child) for child in path.iterdir())


def _delete_unless_ignored(root: Path, paths: list[str]) -> None:
    paths = [path for path in paths if is_in_real_folder(root, path)]
    if not paths:
        return
    # The dot keeps a name that starts with a colon from being read as pathspec magic.
    stdin = join_records([f"./{path}" for path in paths])
    output = run_git(
        root, "check-ignore", "--no-index", "-z", "--stdin", stdin=stdin, accept=(0, 1)
    )
    ignored = set(split_records(output))
    for path in paths:
        is_cache = any(part in TOOL_CACHES for part in path.split("/"))
        if f"./{path}" in ignored or is_cache or file_size(root, path) is None:
            continue
        (root / path).unlink()
        with suppress(OSError):  # the first folder that is not empty ends this
            for folder in Path(path).parents[:-1]:
                (root / folder).rmdir()
