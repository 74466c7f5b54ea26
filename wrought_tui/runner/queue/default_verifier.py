"""The project's own test command, for a task that names no verifier."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wrought_tui.loop.commands import fails_fast
from wrought_tui.runner.missing_setup import choose_node_install
from wrought_tui.system.files import read_foreign_text

_PYTEST_SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "requirements-dev.txt")
_PYTEST_FILES = ("pytest.ini", "conftest.py", "test*/conftest.py", "test*/test_*.py", "test_*.py")
_SCRIPT_RUNNER = r"(?<![\w:-])(?:jest|vitest|mocha|ava|node .*--test)(?!\S)"
# Cargo would stop at a known failure.
_BY_MANIFEST = {"go.mod": "go test ./...", "Cargo.toml": "cargo test --no-fail-fast"}


class TestCommand(NamedTuple):
    verifier: str
    setup: str = ""
    """What a new worktree needs before it can run that."""
    runs_to_end: bool = True
    """Only then can a failure be set aside, and hide no other."""


def list_test_commands(project: Path) -> list[TestCommand]:
    """Return one for each language that has tests here. Only a single one is plain."""
    found = [_find_pytest(project), _find_script(project)]
    for manifest, verifier in _BY_MANIFEST.items():
        found.append(TestCommand(verifier) if os.path.isfile(project / manifest) else None)
    return list(filter(None, found))


def _find_pytest(project: Path) -> TestCommand | None:
    is_named = any("pytest" in read_foreign_text(project / name) for name in _PYTEST_SETTINGS)
    if not (is_named or any(any(project.glob(pattern)) for pattern in _PYTEST_FILES)):
        return None
    if os.path.isfile(project / "uv.lock"):
        return TestCommand("uv run pytest -q", "uv sync")
    if os.path.isfile(project / "poetry.lock"):
        return TestCommand("poetry run pytest -q", "poetry install")
    return TestCommand("pytest -q")


def _find_script(project: Path) -> TestCommand | None:
    with suppress(ValueError, LookupError, TypeError):
        manifest = json.loads(read_foreign_text(project / "package.json"))
        if not re.search(r"^\s*$|no test specified", manifest["scripts"]["test"]):
            install = choose_node_install([project])
            needs_packages = manifest.get("dependencies") or manifest.get("devDependencies")
            tool = install.split()[0]
            # `bun test` is its own runner, and not the script.
            verifier = "bun run test" if tool == "bun" else f"{tool} test"
            setup = install if needs_packages else ""
            return TestCommand(verifier, setup, _is_one_runner(manifest["scripts"]))
    return None


def _is_one_runner(scripts: dict[str, str]) -> bool:
    script = scripts["test"]
    has_steps = re.search(r"[&|;\n]", script) or {"pretest", "posttest"} & {*scripts}
    return bool(re.search(_SCRIPT_RUNNER, script)) and not (has_steps or fails_fast(script))
