"""What a checkout has besides its commit, and a folder of ours needs too: filters and a cone."""

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wrought_tui.errors import UserError
from wrought_tui.git.command import ask_git, join_records, locate_own_git, run_git, split_records
from wrought_tui.text import join_names

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"
_RACY_SECONDS = 2


def link_keys(checkout: Path, top: Path) -> None:
    """git-crypt looks in the git folder. Only our git sees this link, and no key is copied."""
    link = locate_own_git(top) / "git-crypt"
    keys = Path(ask_git(checkout, "rev-parse", "--absolute-git-dir") or checkout, "git-crypt")
    if keys.is_dir() and not os.path.lexists(link):
        link.symlink_to(keys)


def is_sparse(top: Path) -> bool:
    return _locate_cone(top).exists()


def widen_cone(top: Path, paths: Iterable[str]) -> None:
    """Have git check these files out too. The user's own cone stays as it is."""
    if is_sparse(top):
        escaped = (re.sub(r"[][*?\\ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
        lines = os.fsdecode(_locate_cone(top).read_bytes()).split("\n")
        patterns = dict.fromkeys([*lines, *(f"/{path}" for path in escaped)])
        _locate_cone(top).write_bytes(os.fsencode("\n".join(patterns) + "\n"))


def _locate_cone(top: Path) -> Path:
    return locate_own_git(top) / "info/sparse-checkout"


def settle_filtered(checkout: Path, top: Path) -> None:
    """Check the files that a filter writes, and have a git without that filter see no edit."""
    if not ask_git(top, "config", "--get-regexp", r"^filter\."):
        return
    names = run_git(top, "ls-files", "-z")
    facts = split_records(run_git(top, "check-attr", "-z", "--stdin", "filter", stdin=names))
    filters = zip(facts[::3], facts[2::3], strict=True)
    paths = [path for path, name in filters if name not in ("unspecified", "unset")]
    if lacking := [p for p in paths if _is_pointer(top / p) and _is_pointer(checkout / p) is False]:
        raise UserError(f"Git LFS has no content for {join_names(lacking)}. Run `git lfs pull`.")
    # Git compares the content of a file as new as the index. The agent's git would take it for
    # edited, and `git checkout .` would then write the stored form over it.
    earlier = time.time() - _RACY_SECONDS
    for path in paths:
        with suppress(OSError):
            if os.lstat(top / path).st_mtime > earlier:
                os.utime(top / path, (earlier, earlier), follow_symlinks=False)
    if paths:
        run_git(top, "update-index", "-q", "--ignore-submodules", "--refresh")


def _is_pointer(path: Path) -> bool | None:
    if not os.path.isfile(path):
        return None
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER)) == _LFS_POINTER


def settle_line_ends(top: Path, changed: Iterable[str]) -> bool:
    """Ready a fresh checkout for a merge. Return whether a changed file needs new line ends.

    A file that was committed with CRLF before a `text` rule came always reads as edited.
    One that the change touches is staged as the rule wants it, as `git add` would. The rest stay.
    """
    stale = set(split_records(run_git(top, "ls-files", "-z", "--modified")))
    wanted = set(changed)
    specs = [f":(literal){path}" for path in wanted]
    rows = split_records(run_git(top, "ls-files", "-z", "--eol", "--", *specs)) if specs else []
    rule = r"i/(?:crlf|mixed) +w/\S* +attr/text(?: [^\t]*)?\t(.*)"
    paths = [found[1] for row in rows if (found := re.fullmatch(rule, row, re.DOTALL))]
    for flag, group in (("--assume-unchanged", stale - wanted), ("--no-assume-unchanged", paths)):
        if group:
            run_git(top, "update-index", flag, "-z", "--stdin", stdin=join_records([*group]))
    if paths:
        run_git(top, "add", "--renormalize", "--", *(f":(literal){path}" for path in paths))
    return bool(paths)
