"""A worktree has no installed packages. This finds the `setup` that a baseline shows it to lack."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wrought_tui.loop.results import Run
from wrought_tui.system.files import read_foreign_text

_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install",
    "bun.lock": "bun install",
    "bun.lockb": "bun install",
    "package-lock.json": "npm ci",
}
_PYTHON_INSTALLS = {
    "uv": "uv sync",
    "poetry": "poetry install",
    "pdm": "pdm install",
    "pipenv": "pipenv sync --dev",
    "hatch": "hatch env create",
}
_RUNS_NODE = r"\b(?:p?np[mx]|yarn|bunx?|node|node_modules)\b"
_NOT_FOUND = r"(?im)command not found|sh: .*: not found$|node_modules.*(?:missing|no such file)"
_OFFLINE = r"EAI_AGAIN|ENOTFOUND|ENOTCACHED|ECONNREFUSED|ENETUNREACH|missing packages"
_LACKS_PYTHON_PACKAGE = (
    r"(?i)No module named|command not found|Failed to (?:spawn|fetch|download|build)"
    r"|dns error|No matching distribution|failed to lookup"
)


def suggest_setup(root: Path, top: Path, command: str, run: Run) -> str:
    """Return the command that installs what this failed run has missed, or ""."""
    if run.report.passed:
        return ""
    output = "\n".join((run.cause, run.report.excerpt, *(f.reason for f in run.report.failures)))
    folders = [folder for folder in (root, *root.parents) if folder.is_relative_to(top)]
    if re.search(_RUNS_NODE, command) and _lacks_node_modules(folders, output):
        return choose_node_install(folders)
    if tool := re.search(rf"\b({'|'.join(_PYTHON_INSTALLS)}) run\b", command):
        return _PYTHON_INSTALLS[tool[1]] if re.search(_LACKS_PYTHON_PACKAGE, output) else ""
    venv = re.search(r"(?<![\w/.-])(?:\./)?(\.?venv)/bin/", command)
    if not venv or (root / venv[1]).exists():
        return ""
    if venv[1] == ".venv" and _holds(folders, "uv.lock"):
        return _PYTHON_INSTALLS["uv"]
    wanted = " ".join(_list_requirements(root, command))
    return f"python3 -m venv {venv[1]}" + (wanted and f" && {venv[1]}/bin/pip install {wanted}")


def choose_node_install(folders: list[Path]) -> str:
    found = (line for name, line in _NODE_INSTALLS.items() if _holds(folders, name))
    return next(found, "npm install")


def _holds(folders: list[Path], name: str) -> bool:
    return any((folder / name).exists() for folder in folders)


def _lacks_node_modules(folders: list[Path], output: str) -> bool:
    packages = {name for folder in folders for name in _list_packages(folder)}
    if not packages or _holds(folders, "node_modules"):
        return False
    missed = re.findall(r"""Cannot find (?:module|package) ['"]((?:@[\w.-]+/)?[\w.-]+)""", output)
    is_offline = re.search(rf"(?m)^npm (?:error|ERR!) .*(?:{_OFFLINE})", output)
    return bool(packages.intersection(missed) or is_offline or re.search(_NOT_FOUND, output))


def _list_packages(folder: Path) -> list[str]:
    with suppress(ValueError, TypeError, AttributeError):
        manifest = json.loads(read_foreign_text(folder / "package.json"))
        return [*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())]
    return []


def _list_requirements(root: Path, command: str) -> Iterator[str]:
    if _holds([root], "pyproject.toml") or _holds([root], "setup.py"):
        yield "-e ."
    for name in ("requirements.txt", "requirements-dev.txt"):
        if _holds([root], name):
            yield f"-r {name}"
    if "pytest" in command:
        yield "pytest"
