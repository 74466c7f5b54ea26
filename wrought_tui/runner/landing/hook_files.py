"""Brings the user's hooks, and what they have installed, within reach of a landing's folder."""

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.system.files import remove_tree

MESSAGE_HOOKS = ("prepare-commit-msg", "commit-msg")
GATES = ("pre-commit", *MESSAGE_HOOKS)
STARTERS = ".git/wrought-hooks"
FAILURE = ".git/wrought-failure"
"""Holds the name and exit code of the hook that failed, which git doesn't tell."""


class Environment(NamedTuple):
    read: list[Path]
    write: list[Path]
    variables: dict[str, str]


def list_hooks(hooks: Path, *, is_rehearsal: bool) -> list[str]:
    def is_used(name: str) -> bool:
        # Husky generates a stub for every hook, which runs the project's script if there is one.
        is_stub = hooks.name == "_" and (hooks / "h").is_file()
        has_script = not is_stub or (hooks.parent / name).is_file()
        return has_script and os.access(hooks / name, os.X_OK)

    return list(filter(is_used, GATES if is_rehearsal else (*GATES, "post-commit")))


def bring_hooks(hooks: Path, checkout: Path, top: Path) -> Path:
    """Return where they are for `top`. Those in `.git` always come, as others may call them."""
    if ".git" in hooks.parts:
        return _copy(hooks, checkout, top, top / ".git/hooks")
    _copy(checkout / ".git/hooks", checkout, top, top / ".git/hooks")
    if hooks.is_relative_to(checkout):
        return _copy(hooks, checkout, top, top / hooks.relative_to(checkout))
    return hooks


def _copy(hooks: Path, checkout: Path, top: Path, into: Path) -> Path:
    """Bring what no commit does: `.git/hooks`, Husky's ignored folder, and what hooks link to."""
    for path in filter(Path.is_file, hooks.rglob("*")):
        place, real = into / path.relative_to(hooks), path.resolve()
        is_script = path.is_symlink() and real.is_relative_to(checkout) and ".git" not in real.parts
        copy = top / real.relative_to(checkout) if is_script else place
        for target in dict.fromkeys((copy, place)):
            if not os.path.lexists(target) and target.resolve().is_relative_to(top):
                target.parent.mkdir(parents=True, exist_ok=True)
                if target == copy:
                    shutil.copy2(real, target)
                else:
                    target.symlink_to(copy)
    return into


def write_starters(top: Path, hooks: Path, names: Sequence[str]) -> None:
    """Make the hooks folder that git is given. It starts only `names`, each in its own place."""
    (folder := top / STARTERS).mkdir()
    for name in names:
        note = f'echo "{name} $code" > {shlex.quote(str(top / FAILURE))}'
        run = f'{shlex.quote(str(hooks / name))} "$@" && exit'
        (folder / name).write_bytes(os.fsencode(f"#!/bin/sh\n{run}\ncode=$?\n{note}\nexit $code\n"))
        (folder / name).chmod(0o755)
    # A hook may ask git for the folder, to find its helpers.
    for path in hooks.glob("*"):
        if path.name not in GATES and not (path.name.startswith("post-") and path.is_file()):
            (folder / path.name).symlink_to(path)


def lend_pre_commit(hooks: Path, checkout: Path, private: Path) -> Environment:
    """pre-commit gets a store of its own, whose index leads to the user's environments."""
    scripts = (folder / name for folder in (hooks, checkout / ".git/hooks") for name in GATES)
    text = "".join(script.read_text(errors="replace") for script in scripts if script.is_file())
    found = re.search(r"(?m)^INSTALL_PYTHON='?(/.*/bin/[^/'\n]*)", text)
    if not (found or (checkout / ".pre-commit-config.yaml").exists()):
        return Environment([], [], {})
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("PRE_COMMIT_HOME") or caches / "pre-commit")
    (store := private / "pre-commit").mkdir(parents=True, exist_ok=True)
    index, copy = cache / "db.db", store / "db.db"
    with suppress(FileNotFoundError):
        if not os.path.lexists(copy) or copy.lstat().st_mtime < index.stat().st_mtime:
            remove_tree(copy)
            shutil.copyfile(index, copy)
    pythons = (Path(found[1]), Path(found[1]).resolve()) if found else ()
    prefixes = {python.parents[1] for python in pythons}
    # An interpreter in ~/.local/bin must not bring the rest of that folder.
    own = [p for p in prefixes if (p / "pyvenv.cfg").exists() or any(p.glob("lib/python*/os.py"))]
    return Environment([cache, *own], [store], {"PRE_COMMIT_HOME": str(store)})


@contextmanager
def lend_node_modules(checkout: Path, top: Path, prefix: str) -> Iterator[list[Path]]:
    """Link each package into a folder that takes caches. It goes again, so no test relies on it."""
    lent: dict[Path, Path] = {}
    try:
        for name in {Path("node_modules"), Path(prefix, "node_modules")}:
            source, place = checkout / name, top / name
            if source.is_dir() and not os.path.lexists(place) and _is_inside(place, top):
                place.mkdir()
                lent[place] = source
                for entry in source.iterdir():
                    if entry.name != ".cache":
                        (place / entry.name).symlink_to(entry)
        yield list(lent.values())
    finally:
        for place in lent:
            if _is_inside(place, top):
                remove_tree(place)


def _is_inside(place: Path, top: Path) -> bool:
    return place.parent.is_dir() and place.parent.resolve().is_relative_to(top.resolve())
