"""Submodules come from the user's checkout, since a confined `setup` has no key to fetch them."""

import os
import shutil
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git.command import ask_git, run_git, split_records
from wrought_tui.git.work_files import GITLINK
from wrought_tui.system.files import read_foreign_text
from wrought_tui.text import one_line


def list_commits(top: Path) -> dict[str, str]:
    records = (r.partition("\t") for r in split_records(run_git(top, "ls-files", "-z", "--stage")))
    return {path: facts.split()[1] for facts, _, path in records if facts.startswith(GITLINK)}


def copy(checkout: Path, top: Path) -> None:
    """Fill those that the checkout has filled."""
    for path, commit in list_commits(top).items():
        source, target = checkout / path, top / path
        if not os.path.exists(source / ".git") or target.resolve() != target:
            continue
        is_current = read_foreign_text(target / ".git/HEAD").strip() == commit
        if is_current:
            continue
        if ask_git(source, "cat-file", "-e", commit) is None:
            raise UserError(
                f"The submodule {one_line(path)} lacks commit {commit[:8]}. "
                "Run `git submodule update --recursive`."
            )
        shutil.rmtree(target, ignore_errors=True)
        # Through a hard link, confined code could write to the user's own objects.
        options = ("--quiet", "--no-checkout", "--no-hardlinks", "--template=")
        run_git(checkout, "clone", *options, "--", str(source), str(target))
        run_git(target, "checkout", "--quiet", "--detach", commit)
        run_git(target, "remote", "remove", "origin")
        copy(source, target)
