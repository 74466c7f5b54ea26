"""The `.git` that an agent, its tests and the hooks see: a private one, where our git never runs.

It borrows the user's objects, and has copies of their branches and tags. It has none of their
stash, hooks or credentials, and nothing that is done in it reaches their repository.
"""

import json
import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path

from wrought_tui.git.command import join_records, run_git, split_records
from wrought_tui.system.masking import mask

_COPIED = ("index", "info/exclude", "shallow")
_SETTINGS = (
    r"^(core\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)"
    r"|user\.(name|email)|remote\.origin\.url)$"
)
_WITHHELD = (
    r"^(core|extensions|include(if)?|remote|url|http|credential|sendemail|filter|lfs|submodule)\."
    r"|(token|pass|secret|key|auth)[^.]*$"
)


def create(top: Path, branch: str) -> None:
    """Begin it anew on this branch, with our own HEAD and index. Any old one is dropped."""
    draft = top.with_name(f".{top.name}.git")
    shutil.rmtree(draft, ignore_errors=True)
    objects, *sources = _find_paths(top, "objects", *_COPIED)
    for folder in ("objects/info", "refs", "info"):
        (draft / folder).mkdir(parents=True)
    (draft / "objects/info/alternates").write_bytes(bytes(objects) + b"\n")
    for source, name in zip(sources, _COPIED, strict=True):
        with suppress(FileNotFoundError):
            shutil.copy2(source, draft / name)
    kinds = ("refs/heads", "refs/tags", "refs/remotes")
    refs = run_git(top, "for-each-ref", "--format=%(objectname) %(refname)", *kinds)
    # Other tasks' work is none of this one's business.
    (draft / "packed-refs").write_bytes(re.sub(rb"(?m)^.*/wrought/.*\n", b"", refs))
    head, ref = run_git(top, "rev-parse", "HEAD"), draft / "refs/heads" / branch
    ref.parent.mkdir(parents=True, exist_ok=True)
    ref.write_bytes(head)
    (draft / "HEAD").write_bytes(os.fsencode(f"ref: refs/heads/{branch}\n"))
    (draft / "config").write_bytes(os.fsencode(_write_config(top, is_sha256=len(head) > 41)))
    _clear_place(top / ".git", draft)
    draft.rename(top / ".git")


def write_staged(top: Path, commit: str, folder: Path) -> None:
    """Write out what is staged in it, and differs from both HEAD and `commit`."""
    clone = top / ".git"
    variables = {
        "GIT_INDEX_FILE": str(clone / "index"),
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": str(clone / "objects"),
    }
    question = ("diff-index", "--cached", "--name-only", "-z", "--diff-filter=AM")
    first, second = (run_git(top, *question, at, variables=variables) for at in ("HEAD", commit))
    stdin = join_records(sorted({*split_records(first)} & {*split_records(second)}))
    options = (f"--prefix={folder}/", "-z", "--stdin")
    run_git(top, "checkout-index", *options, stdin=stdin, variables=variables)


def _clear_place(old: Path, new: Path) -> None:
    """Submodules keep their repositories, and their addresses are in `.gitmodules`."""
    if old.is_dir() and not old.is_symlink():
        with suppress(FileNotFoundError):
            (old / "modules").rename(new / "modules")
        shutil.rmtree(old)
    old.unlink(missing_ok=True)


def _find_paths(top: Path, *names: str) -> list[Path]:
    output = run_git(top, "rev-parse", *(word for name in names for word in ("--git-path", name)))
    return [(top / line).resolve() for line in os.fsdecode(output).splitlines()]


def _write_config(top: Path, *, is_sha256: bool) -> str:
    settings = {"core.repositoryformatversion": "1" if is_sha256 else "0"}
    settings |= {"extensions.objectformat": "sha256"} if is_sha256 else {}
    settings |= dict(_read_settings(top, _SETTINGS))
    # Submodules with relative addresses need the origin's.
    if url := settings.get("remote.origin.url"):
        settings["remote.origin.url"] = re.sub(r"^(https?://)[^/]*@", r"\1", url)
        settings["remote.origin.pushurl"] = os.devnull
    return _format(settings.items())


def share_settings(top: Path, project: Path) -> None:
    """Add the rest of the user's settings, which hooks may go by, but none that gives access."""
    settings = _read_settings(project, ".")
    shared = [(k, v) for k, v in settings if not re.search(_WITHHELD, k) and mask(v) == v]
    with (top / ".git/config").open("ab") as config:
        config.write(os.fsencode(_format(shared)))


def _read_settings(folder: Path, pattern: str) -> list[tuple[str, str]]:
    found = split_records(run_git(folder, "config", "-z", "--get-regexp", pattern, accept=(0, 1)))
    return [
        (key, value if has else "true") for key, has, value in (s.partition("\n") for s in found)
    ]


def _format(settings: Iterable[tuple[str, str]]) -> str:
    quote, lines = partial(json.dumps, ensure_ascii=False), []
    for key, value in settings:
        section, *inner, name = key.split(".")
        heading = f"{section} {quote('.'.join(inner))}" if inner else section
        lines.append(f"[{heading}]\n\t{name} = {quote(value)}\n")
    return "".join(lines)
