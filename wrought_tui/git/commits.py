"""Commits and refs under our own name, with no hooks and no signing."""

from pathlib import Path

from wrought_tui.git.command import run_git

# commit-tree fails for a user who has not told git who they are.
IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "wrought-tui"), ("EMAIL", "wrought-tui@localhost"))
}


def commit_tree(folder: Path, tree: str, message: str, *parents: str) -> str:
    options = ["--no-gpg-sign", "-m", message]
    for parent in dict.fromkeys(filter(None, parents)):
        options += ["-p", parent]
    commit = run_git(folder, "commit-tree", *options, "--end-of-options", tree, variables=IDENTITY)
    return commit.decode().strip()


def update_ref(folder: Path, ref: str, commit: str) -> None:
    run_git(folder, "update-ref", ref, commit, variables=IDENTITY)
