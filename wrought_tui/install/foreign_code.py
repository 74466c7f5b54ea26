"""Installs through which a command would test another checkout's code."""

import functools
import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from wrought_tui.git.command import ask_git, repository_top

REINSTALL = "Give this checkout an environment of its own, and run `pip install -e .` in it."
RELINK = "Remove that link, and run `npm install` in this checkout."
REPOINT = "Point it at this checkout, or make it relative."
_LINK_FILES = ("*.pth", "*.egg-link", "*editable*.py")
_QUOTED_PATH = re.compile(r"""(['"])(/.+?)\1""")
_RUNS_MODULE = re.compile(r"\S*python[\d.]* -m [^;&|]*$")
_OWN_ENVIRONMENT = re.compile(r"\b(uv|poetry|pdm|hatch|pipenv|pixi) (?:run|test)\b|\b(tox|nox)\b")


class Link(NamedTuple):
    source: str
    target: Path
    remedy: str
    is_package: bool = False
    """The target is a package itself, not a folder that is searched for packages."""


class _Foreign(NamedTuple):
    link: Link
    target: Path
    python_folder: Path | None
    """Searching this folder of the repository first would hide the link."""


class Mend(NamedTuple):
    python_folders: tuple[str, ...]
    """With these folders of the repository on PYTHONPATH, Python imports this checkout's code."""
    faults: tuple[str, ...]
    """The links that this leaves, each with its remedy."""


def plan_mend(root: Path, *commands: str) -> Mend:
    folders, faults = [], {}
    for command in filter(None, commands):
        drops_ours = re.search(r"\bPYTHONPATH=(?!\S*\$\{?PYTHONPATH)", command)
        for found in _list_foreign(root, command, os.environ):
            if found.python_folder and not drops_ours:
                folders.append(str(found.python_folder))
            elif found.python_folder and found.link.remedy == REINSTALL:
                remedy = f"Add `{found.python_folder}` to the command's PYTHONPATH."
                faults[found.link.source] = _describe(
                    found.link._replace(remedy=remedy), found.target
                )
            else:
                faults[found.link.source] = _describe(found.link, found.target)
    return Mend(tuple(dict.fromkeys(folders)), tuple(faults.values()))


def warn_of_foreign_code(root: Path, environ: Mapping[str, str], *commands: str) -> list[str]:
    """Return a warning, with its remedy, for each link into another checkout of this repository."""
    warnings: dict[str, str] = {}
    for command in filter(None, commands):
        for link, target, _ in _list_foreign(root, command, environ):
            warnings.setdefault(link.source, _describe(link, target))
    return list(warnings.values())


def _describe(link: Link, target: Path) -> str:
    return (
        f"{link.source} points to {target}, in another checkout of this repository, so "
        f"the tests may run that code instead of the code here. {link.remedy}"
    )


def _list_foreign(root: Path, command: str, environ: Mapping[str, str]) -> Iterator[_Foreign]:
    """This reads files and asks git. It runs neither the command nor its interpreter."""
    top = repository_top(root)
    if top is None:
        return
    words = _split_words(command)
    variables = {**environ, **_read_assignments(words, environ)}
    python_path = list(_list_variable_links(root, "PYTHONPATH", variables))
    installed = [
        link for site in _find_sites(root, words, variables) for link in _list_site_links(site)
    ]
    node = [*_list_variable_links(root, "NODE_PATH", variables), *_list_node_links(root, top)]
    is_ours = functools.cache(functools.partial(_shares_history, top))
    # Python searches these before what is installed, so this checkout's copy may win.
    earlier = [root.resolve()] if _RUNS_MODULE.match(command) else []
    for link in (*python_path, *installed, *node):
        target = Path(os.path.realpath(link.target))
        other = repository_top(target)
        if other is None or other == top:
            earlier += [target] if link in python_path else []
            continue
        inside = target.relative_to(other)
        folder = None if link in node else inside.parent if link.is_package else inside
        is_hidden = folder and top / folder in earlier
        if not is_hidden and is_ours(other) and _holds_tracked_files(other, inside):
            yield _Foreign(link, target, folder)


def _shares_history(top: Path, other: Path) -> bool:
    first = (ask_git(top, "rev-list", "--max-parents=0", "HEAD", "--") or "").split()
    return bool(first) and ask_git(other, "cat-file", "-e", first[-1]) is not None


def _holds_tracked_files(top: Path, inside: Path) -> bool:
    """A checkout also holds environments, whose packages are nobody's work."""
    return bool(ask_git(top, "ls-files", "--", f":(literal){inside}", f":(literal){inside}.py"))


def _split_words(command: str) -> list[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return command.split()


def _read_assignments(words: list[str], environ: Mapping[str, str]) -> dict[str, str]:
    known = {**environ, "PWD": "."}
    return {
        name: re.sub(r"\$\{?(\w+)\}?", lambda match: known.get(match[1], ""), value)
        for name, equals, value in (word.partition("=") for word in words)
        if equals and name in ("PATH", "PYTHONPATH", "NODE_PATH")
    }


def _list_variable_links(root: Path, name: str, variables: Mapping[str, str]) -> Iterator[Link]:
    for entry in filter(None, variables.get(name, "").split(os.pathsep)):
        yield Link(name, root / entry, REPOINT)


def _find_sites(root: Path, words: list[str], variables: Mapping[str, str]) -> list[Path]:
    """Return the package folders of the Python that the command is likely to use."""
    named = [(root / word).parent.parent for word in words if "/bin/" in word]
    prefixes = [prefix for prefix in named if _is_venv(prefix)]
    if not prefixes and (manager := _OWN_ENVIRONMENT.search(" ".join(words))):
        prefixes = _find_managed_prefixes(root, manager[1], variables)
    if not prefixes:
        path = os.pathsep.join(str(root / at) for at in variables.get("PATH", "").split(os.pathsep))
        programs = [word for word in words if word.startswith(("python", "pytest"))]
        found = (shutil.which(name, path=path) for name in programs or ("python3", "pytest"))
        prefixes = [Path(program).parent.parent for program in found if program]
        if prefixes and not any(map(_is_venv, prefixes)) and variables.get("HOME"):
            prefixes.append(Path(variables["HOME"], ".local"))
    return [site for at in dict.fromkeys(prefixes) for site in at.glob("lib/python*/*-packages")]


def _find_managed_prefixes(
    root: Path, tool: str | None, variables: Mapping[str, str]
) -> list[Path]:
    """Return nothing if the tool may take its programs from PATH."""
    if tool not in ("poetry", "pdm", "pipenv", "hatch"):
        return [root / ".venv"]
    # These run in an active environment, and fall back on PATH where their own lacks a program.
    active = variables.get("VIRTUAL_ENV") or variables.get("CONDA_PREFIX")
    if active and (tool != "hatch" or variables.get("HATCH_ENV_ACTIVE")):
        return [Path(active)]
    return [root / ".venv"] * _is_venv(root / ".venv")


def _is_venv(prefix: Path) -> bool:
    return os.path.isfile(prefix / "pyvenv.cfg") or os.path.isdir(prefix / "conda-meta")


def _list_site_links(site: Path) -> Iterator[Link]:
    for path in sorted(path for pattern in _LINK_FILES for path in site.glob(pattern)):
        try:
            content = os.fsdecode(path.read_bytes()) if path.is_file() else ""
        except OSError:
            continue
        if path.suffix == ".py":
            entries = [match[2] for match in _QUOTED_PATH.finditer(content)]
        else:
            lines = content.splitlines()[: 1 if path.suffix == ".egg-link" else None]
            entries = [line.rstrip() for line in lines if not line.startswith(("#", "import "))]
        for entry in entries:
            if entry and "\0" not in entry:
                yield Link(str(path), site / entry, REINSTALL, is_package=path.suffix == ".py")


def _list_node_links(root: Path, top: Path) -> Iterator[Link]:
    # Node also searches the folders above, which reach the main checkout from a worktree inside it.
    seen: set[Path] = set()
    for folder in (root, *root.parents):
        modules = folder / "node_modules"
        for package in sorted((*modules.glob("[!.@]*"), *modules.glob("@*/*"))):
            name = package.relative_to(modules)
            is_link = os.path.islink(package) and name not in seen
            seen.add(name)
            if is_link and "node_modules" not in Path(os.path.realpath(package)).parts:
                if not folder.is_relative_to(top):
                    yield Link(str(package), package, "Run `npm install` in this checkout.")
                elif modules.is_symlink():
                    yield Link(str(modules), package, RELINK)
                else:
                    yield Link(str(package), package, RELINK)
