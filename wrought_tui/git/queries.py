"""Each question has a default answer without git or a repository."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git import work_files
from wrought_tui.git.command import ask_git, repository_top, run_git
from wrought_tui.system.paths import find_git_folder

DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


def is_tracked(path: Path) -> bool:
    """Return whether git tracks the path. If git fails, say yes: this guards against clones."""
    in_real_folder = Path(os.path.realpath(path.parent), path.name)
    for spelling in {in_real_folder, Path(os.path.realpath(path))}:
        if os.path.isdir(spelling.parent) and repository_top(spelling.parent):
            # Any case, because on macOS any case opens the file.
            listed = ask_git(spelling.parent, "ls-files", "--", f":(literal,icase){spelling.name}")
            if listed != "":
                return True
    return False


def tracked_files(root: Path) -> set[str]:
    return set((ask_git(root, "ls-files", "-z") or "").split("\0"))


def current_branch(root: Path) -> str:
    return (ask_git(root, "symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")


def other_worktrees(root: Path) -> list[Path]:
    """Return the same project folder in each of the repository's other worktrees."""
    top = repository_top(root)
    if top is None or (os.path.isdir(top / ".git") and not os.path.isdir(top / ".git/worktrees")):
        return []
    inside = root.resolve().relative_to(top)
    listing = ask_git(root, "worktree", "list", "--porcelain") or ""
    tops = [Path(path).resolve() for path in re.findall(r"^worktree (.+)$", listing, re.MULTILINE)]
    return [
        other / inside
        for other in tops
        if other != top and os.path.exists(other / ".git") and os.path.isdir(other / inside)
    ]


def commit_subject(root: Path, sha: str) -> str | None:
    """Return the first line of the commit's message, or None if `sha` names no commit."""
    if not re.fullmatch(r"[0-9a-fA-F]{4,64}", sha):
        return None
    options = ("-1", "--no-show-signature", "--encoding=UTF-8", "--format=%H %s")
    answer = ask_git(root, "log", *options, f"{sha}^{{commit}}", "--") or ""
    full, _, subject = answer.partition(" ")
    # A branch whose name looks like a SHA resolves too.
    return os.fsencode(subject).decode(errors="replace") if full.startswith(sha.lower()) else None


def fingerprint(root: Path, *, without: str = "") -> str | None:
    """Return a digest of the working tree's content. Unlike a checkpoint, this writes nothing."""
    if repository_top(root) is None or work_files.is_ignored_folder(root):
        return None
    try:
        return _digest_files(root, work_files.list_files(root), without, root)
    except UserError:
        return None


def fingerprint_submodule(root: Path, submodule: Path) -> str | None:
    """Use only its index. Its config can name filters to run, and confined code can write it."""
    if not (ours := ask_git(root, "rev-parse", "--absolute-git-dir")):
        return None
    theirs = find_git_folder(submodule) or submodule / ".git"
    # Without an index that git can read here, every file is hashed.
    for index in (theirs / "index", theirs / "wrought-no-index"):
        variables = {"GIT_DIR": ours, "GIT_WORK_TREE": str(submodule), "GIT_INDEX_FILE": str(index)}
        with suppress(UserError):
            return _digest_files(submodule, work_files.list_files(submodule, variables), "", root)
    return None


def _digest_files(
    root: Path, listing: dict[str, work_files.IndexEntry], without: str, project: Path
) -> str:
    digest = hashlib.sha256()
    for path, listed in sorted(listing.items()):
        # Other projects in the repository may have loops of their own.
        is_a_loops = "/docs/capsules/" in path or "/.claude/" in path
        if work_files.is_never_work(path) or (without and (path.startswith(without) or is_a_loops)):
            continue
        is_submodule = listed.mode == work_files.GITLINK and not os.path.islink(root / path)
        if is_submodule and os.path.exists(root / path / ".git"):
            content = fingerprint_submodule(project, root / path)
        else:
            content = _hash_blob(root / path) if listed.differs else listed.blob
        if content:
            digest.update(os.fsencode(f"{path}\0{content}\0"))
    return digest.hexdigest()


def _hash_blob(path: Path) -> str | None:
    """Hash the file as git would, so that staging or committing it is not a change."""
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            content = os.fsencode(os.readlink(path))
        elif not stat.S_ISREG(status.st_mode):
            return None
        elif status.st_size > work_files.MAX_WORK_FILE_BYTES:
            return f"{status.st_size} {status.st_mtime_ns}"
        else:
            content = path.read_bytes()
    except OSError:
        return None
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def resolve_commit(root: Path, name: str) -> str:
    options = ("--verify", "--quiet", "--end-of-options")
    return ask_git(root, "rev-parse", *options, f"{name}^{{commit}}") or ""


def find_merge_base(root: Path, name: str) -> str:
    commit = resolve_commit(root, name)
    return (commit and ask_git(root, "merge-base", commit, "HEAD")) or ""


def is_ancestor(root: Path, commit: str, of: str = "HEAD") -> bool:
    return ask_git(root, "merge-base", "--is-ancestor", "--end-of-options", commit, of) == ""


def find_tree(root: Path, commit: str) -> str:
    """Return the project's folder within a commit, or "" if it has none."""
    return ask_git(root, "rev-parse", "--verify", "--quiet", f"{commit}:./") or ""


def explain_refusal(root: Path) -> str:
    """Return git's own reason if there is a repository here that it won't use, else ""."""
    try:
        if repository_top(root):
            run_git(root, "rev-parse", "--show-object-format")
    except UserError as problem:
        return str(problem)
    return ""


def is_stashed(root: Path, path: Path) -> bool:
    """Return whether a stash holds this untracked file, which it keeps in its third parent."""
    stashes = (ask_git(root, "stash", "list", "--format=%P") or "").splitlines()
    commits = (commit for parents in stashes for commit in parents.split()[2:])
    return any(ask_git(root, "ls-tree", commit, "--", str(path)) for commit in commits)
